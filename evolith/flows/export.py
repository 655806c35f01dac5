"""Writing a design's Verilog, its bench and its description."""

import json
from pathlib import Path

import numpy as np

from evolith.boards.protocol import Layout
from evolith.errors import InputError
from evolith.evo.boost.low_memory import Budget
from evolith.flows.export_c import c_files
from evolith.flows.faults.subject import Subject
from evolith.flows.vectors import boundary_vectors, random_vectors
from evolith.hw.axi import AxiWrapper
from evolith.hw.fault_muxes import FaultMuxes
from evolith.hw.interface import interface, interface_markdown
from evolith.hw.testbench import testbench
from evolith.hw.verilog import DEFAULT_NAME, emit
from evolith.model.design import Design
from evolith.model.faults import GateLibrary
from evolith.model.stage import Form
from evolith.tools.files import AnyPath, write_files


def export(
    design: Design,
    folder: AnyPath,
    *,
    name: str = DEFAULT_NAME,
    form: Form | None = None,
    axi: bool = False,
    c: bool = False,
    trainer: Budget | None = None,
    fault_muxes: bool | int = False,
    library: GateLibrary = "simple",
    seed: int = 0,
) -> list[Path]:
    """The files hold none of the user's rows. Only `fault_muxes` needs a native tool: it adds
    the gate netlist, with a multiplexer on every net, or on that many of the exposed ones.

    `c` adds the design in C, and for programmable boosted trees their trainer, whose size
    `trainer` sets."""
    if trainer and not c:
        raise InputError("the trainer's size applies only with --c")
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
    if axi:
        wrapper = AxiWrapper(design, name, int.from_bytes(Layout(design).circuit[:4]))
        texts |= {f"{name}_axi.v": wrapper.verilog(), f"{name}_axi.h": wrapper.header()}
    if c:
        texts |= c_files(design, name, vectors, trainer)
    if fault_muxes is not False:
        texts |= _fault_files(design, f"{name}_faults", fault_muxes, library, seed)
    files = {Path(folder, file): text for file, text in texts.items()}
    write_files(files)
    return list(files)


def _fault_files(
    design: Design, name: str, count: bool | int, library: GateLibrary, seed: int
) -> dict[str, str]:
    subject = Subject.of(design, library)
    netlist = subject.netlist
    muxed = np.ones_like(subject.exposed) if count is True else subject.drawn(count, seed)
    muxes = FaultMuxes(netlist, muxed)
    rows = (
        f"{netlist.name(site)},{address},{bit},{subject.exposed[site]:d}\n"
        for site, (address, bit) in muxes.places.items()
    )
    return {
        f"{name}.v": muxes.verilog(name),
        f"{name}.csv": "net,address,bit,exposed\n" + "".join(rows),
    }
