"""The description that goes with an export, for programs (JSON) and for people (Markdown)."""

import re
from typing import Any

from evolith.hw.testbench import TEMPLATES, port_widths
from evolith.hw.verilog import Rtl
from evolith.model.design import Design


def interface(design: Design, rtl: Rtl) -> dict[str, Any]:
    word, stand_ins = design.scaling.word, design.stand_ins()
    return {
        "format": "evolith-interface",
        "module": rtl.name,
        "core_module": f"{rtl.name}_core" if rtl.has_core else None,
        "design": design.summary(),
        "form": design.form,
        "latency_cycles": rtl.latency,
        "samples_per_example": design.takes.samples,
        "ports": [
            {"name": name, "direction": direction, "bits": bits}
            for name, (direction, bits) in port_widths(design).items()
        ],
        "code": {"bits": word.bits, "signed": word.signed, "low": word.low, "high": word.high},
        "inputs": [
            {
                "lsb": number * word.bits,
                **column.model_dump(),
                "missing": stand_ins.get(column.name),
            }
            for number, column in enumerate(design.scaling.columns)
        ],
        "framing": design.framing and design.framing.model_dump(),
        "labels": list(design.labels),
        "register_layout": [s.register_layout() for s in design.stages if design.registers()],
        "registers": [
            {"address": address, **register._asdict()}
            for address, register in enumerate(design.registers())
        ],
        "outside_the_circuit": design.excluded(),
    }


def interface_markdown(description: dict[str, Any]) -> str:
    return TEMPLATES.get_template("interface.md.jinja").render(description, plain=_plain)


def _plain(text: str) -> str:
    """Users' text with everything that Markdown or HTML would act on escaped."""
    return re.sub(r"[^\w .,:/+%=-]|_", lambda mark: f"&#{ord(mark[0])};", text)
