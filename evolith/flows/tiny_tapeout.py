"""A design as a Tiny Tapeout project, with the tiles that synthesis says it needs."""

import json
from importlib.metadata import version
from math import prod
from typing import Any

from evolith.errors import BudgetError, InputError
from evolith.flows.clock import clock_for_layout
from evolith.hw.interface import plain_markdown
from evolith.hw.testbench import TEMPLATES
from evolith.hw.tiny_tapeout.loader import Loader
from evolith.hw.tiny_tapeout.vectors import loader_vectors
from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import map_to_library
from evolith.synth.timing import analyse
from evolith.tools import progress

TILE_UM2 = 10_800  # of cells: 60 % of 161 × 111.52 µm, the density to which the flow places
_SIZES = ((1, 1), (1, 2), (2, 2), (3, 2), (4, 2), (6, 2), (8, 2))
_TEMPLATE_CLOCK_HZ = 50e6
_RENDERED = ("info.yaml", "docs/info.md", "test/Makefile", "test/tb.v", "test/test.py")


def project_paths(name: str) -> list[str]:
    others = ("src/project.v", f"src/{name}.v", "test/vectors.json", "test/requirements.txt")
    return [*_RENDERED, *others]


def project_files(
    design: Design,
    rtl: Rtl,
    description: dict[str, Any],
    codes: Integers,
    *,
    clock_hz: float | None,
    author: str | None,
) -> dict[str, str]:
    """`description` is the export's interface, and the test sends some of the `codes`."""
    if rtl.name in ("project", "tb"):
        raise InputError(f"Tiny Tapeout's template has its own use for the name {rtl.name!r}")
    loader = Loader(design, rtl.name)
    if loader.bits["o__payload"] > 8:
        raise InputError(
            f"Tiny Tapeout has 8 output pins, and a result has {loader.bits['o__payload']} bits"
        )
    top = loader.verilog()
    with progress.task("Synthesizing the Tiny Tapeout project"):
        # Its flow starts from the Verilog, and gates no clock.
        mapped = map_to_library(top + rtl.verilog, loader.module, read_liberty(), gating=False)
    size = tiles_for(mapped.area_um2)
    path_ns, streaming = analyse(mapped).critical_path_ns, description["streaming"]
    facts = description | {
        "loader": loader,
        "author": (author or "").strip() or "Anonymous",
        "clock_hz": max(round(clock_for_layout(path_ns, clock_hz, _TEMPLATE_CLOCK_HZ)), 1),
        "tiles": "x".join(map(str, size)),
        "area_um2": mapped.area_um2,
        "capacity_um2": prod(size) * TILE_UM2,
        "critical_path_ns": path_ns,
        "latency": rtl.longest_latency,
        "clocks_per_sample": streaming and loader.beat_bytes + streaming["clocks_per_sample"],
        "plain": plain_markdown,
        "quoted": _yaml_string,
    }
    vectors = loader_vectors(loader, rtl.longest_latency, codes)
    return {
        path: TEMPLATES.get_template(f"tiny_tapeout/{path.split('/')[-1]}.jinja").render(facts)
        for path in _RENDERED
    } | {
        "src/project.v": top,
        f"src/{rtl.name}.v": rtl.verilog,
        "test/vectors.json": json.dumps(vectors) + "\n",
        "test/requirements.txt": f"cocotb=={version('cocotb')}\npytest\n",
    }


def tiles_for(area_um2: float) -> tuple[int, int]:
    """The smallest size on offer that holds so many cells."""
    for size in _SIZES:
        if area_um2 <= prod(size) * TILE_UM2:
            return size
    across, down = _SIZES[-1]
    raise BudgetError(
        f"with its loader the circuit has {area_um2:,.0f} µm² of cells, and Tiny Tapeout's largest "
        f"size, {across}x{down} tiles, holds about {across * down * TILE_UM2:,} µm²"
    )


def _yaml_string(text: str) -> str:
    """Not JSON's form, since YAML has no pairs of surrogates."""
    escaped = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in text)
    return f'"{"".join(escaped)}"'
