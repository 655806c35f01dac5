"""The verdict in an export's description. It names the files that it is about by checksum."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from evolith.errors import InputError
from evolith.flows.export import export_folder
from evolith.hw.interface import checksum, interface_markdown
from evolith.hw.verilog import Rtl
from evolith.proof.verdict import Proof
from evolith.tools.files import read_bytes


def record(
    folder: Path, emitted: Rtl, checked: Mapping[str, bytes], proof: Proof, simulation_passed: bool
) -> bool:
    """Whether the description now has the verdict on the files `checked`.

    It is left alone if the user has edited it, or if the export is of some other circuit.
    """
    result, name = export_folder(folder, emitted.name), f"{emitted.name}_interface.json"
    with suppress(InputError, ValueError, KeyError):
        description = json.loads(read_bytes(folder / name, limit_mb=64))
        hardening = description.get("hardening")
        plain = hardening["plain_sha256"] if hardening else description["exported_sha256"]
        if plain != checksum(emitted.verilog.encode()):
            return False
        description["proof"] = {
            "verdict": proof.verdict,
            "claims": [claim.in_words() for claim in proof.claims],
            "simulation_passed": simulation_passed,
            "sha256": {file: checksum(content) for file, content in checked.items()},
        }
        text = json.dumps(description, indent=1, ensure_ascii=False) + "\n"
        return result.amend({name: text, f"{emitted.name}.md": interface_markdown(description)})
    return False
