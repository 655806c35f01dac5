"""Writing a design's Verilog, its bench and its description."""

import json
from pathlib import Path

import numpy as np

from evolith.flows.vectors import boundary_vectors, random_vectors
from evolith.hw.interface import interface, interface_markdown
from evolith.hw.testbench import testbench
from evolith.hw.verilog import DEFAULT_NAME, emit
from evolith.model.design import Design
from evolith.model.stage import Form
from evolith.tools.files import AnyPath, write_files


def export(
    design: Design, folder: AnyPath, *, name: str = DEFAULT_NAME, form: Form | None = None
) -> list[Path]:
    """Needs no native tool. The files hold none of the user's rows."""
    design = design.in_form(form)
    rtl = emit(design, name)
    rng = np.random.default_rng(0)
    typical = random_vectors(design, rng)
    vectors = np.concatenate([boundary_vectors(design, typical, rng), typical])
    description = interface(design, rtl)
    texts = {
        f"{name}.v": rtl.verilog,
        f"{name}_tb.v": testbench(design, rtl, vectors),
        f"{name}.md": interface_markdown(description),
        f"{name}_interface.json": json.dumps(description, indent=1, ensure_ascii=False) + "\n",
    }
    files = {Path(folder, file): text for file, text in texts.items()}
    write_files(files)
    return list(files)
