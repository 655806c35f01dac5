"""Writing a design's Verilog, its bench and its description."""

import json
from pathlib import Path

import numpy as np

from evolith.boards.c.source import CSource
from evolith.boards.c.trainer import TrainerSource, has_trainer
from evolith.boards.protocol import WordLayout
from evolith.data.inputs import Data, data_for
from evolith.errors import InputError
from evolith.evo.boost.low_memory import Budget
from evolith.flows.buffer import buffered, buffered_files
from evolith.flows.fault_files import fault_files
from evolith.flows.hardening import area_allowed, hardened
from evolith.flows.hardening_gain import hardening_description
from evolith.flows.lean import made_lean
from evolith.flows.netlist import netlist_files, netlist_proof
from evolith.flows.tiny_tapeout import project_files, project_paths
from evolith.flows.triggered import triggered, triggered_files
from evolith.flows.under_test import CircuitUnderTest
from evolith.flows.vectors import bench_vectors
from evolith.hw.axi import AxiWrapper
from evolith.hw.fusesoc import core_file
from evolith.hw.interface import interface, interface_markdown
from evolith.hw.scaling import scaling_files
from evolith.hw.testbench import testbench
from evolith.hw.verilog import DEFAULT_NAME, emit
from evolith.model.bounds import Form, Lean
from evolith.model.design import Design
from evolith.model.netlist.faults import GateLibrary
from evolith.synth.liberty import read_liberty
from evolith.tools.files import AnyPath, AnyPaths
from evolith.tools.result_folder import ResultFolder

# The SDC file and a Tiny Tapeout project are there to be edited, so they are not among these:
# without a manifest to show them unchanged, they count as the user's.
_ENDINGS = (
    *(".v", "_tb.v", ".md", "_axi.v", "_axi.h", "_faults.v", "_buffered.v", "_buffered_tb.v"),
    *("_triggered.v", "_triggered_tb.v"),
    *(".c", ".h", "_test.c", "_trainer.c", "_trainer.h"),
    *(".core", "_scaling.h", "_scaling.vh", "_netlist.v", "_cells.v"),
)


def export(
    design: Design,
    folder: AnyPath,
    data: Data | None = None,
    *,
    name: str = DEFAULT_NAME,
    form: Form | None = None,
    lean: Lean | None = None,
    harden: bool | float = False,
    axi: bool = False,
    buffer: bool = False,
    c: bool = False,
    trainer: Budget | None = None,
    netlist: bool = False,
    liberty: AnyPaths | None = None,
    clock_hz: float | None = None,
    gating: bool = True,
    tiny_tapeout: bool = False,
    author: str | None = None,
    fault_muxes: bool | int = False,
    library: GateLibrary = "simple",
    seed: int = 0,
) -> list[Path]:
    """The files hold none of the user's rows. Only `harden`, `netlist`, `tiny_tapeout` and
    `fault_muxes` need Yosys.

    `lean` leaves out the input "register", the input "bits" that nothing reads, or "both".

    `harden` triplicates the logic whose faults lose most decisions on `data`, within that multiple
    of the area; True means 1.5. Without data, the design makes vectors for itself.

    `netlist` adds the cells of `liberty` that `energy` prices, their models, and constraints for
    `clock_hz`; `gating=False` inserts no clock gates. `tiny_tapeout` adds a project in that
    template's layout, by `author`.

    `fault_muxes` adds the gate netlist, with a multiplexer on every net, or on that many of the
    exposed ones.

    `buffer` adds a wrapper that cuts a framed design's windows from a bare stream, and its bench.
    A design with a detector always gets such a wrapper.

    `c` adds the design in C, and for programmable boosted trees their trainer, whose size
    `trainer` sets.

    The files replace all of an earlier export of the same `name`."""
    area = area_allowed(harden)
    for option, value, needed, is_there in (
        ("the data", data, "--harden", area),
        ("the trainer's size", trainer, "--c", c),
        ("--liberty", liberty, "--netlist", netlist),
        ("--no-gating", None if gating else True, "--netlist", netlist),
        ("--clock", clock_hz, "--netlist or --tiny-tapeout", netlist or tiny_tapeout),
        ("--author", author, "--tiny-tapeout", tiny_tapeout),
    ):
        if value is not None and not is_there:
            raise InputError(f"{option} applies only with {needed}")
    if clock_hz is not None and not 0 < clock_hz < np.inf:
        raise InputError("the clock must be above 0 Hz")
    if lean and (area or fault_muxes is not False):
        option = "--harden" if area else "--fault-muxes"
        raise InputError(f"--lean does not go with {option}, which is of the whole circuit")
    whole = design.in_form(form)
    design = made_lean(whole, lean)
    rtl = emit(design, name)
    result = export_folder(folder, name)
    result.check([f"{name}.v", *(project_paths(name) if tiny_tapeout else ())])
    cells = read_liberty(liberty) if netlist else None
    hard, hardening, mapped = None, None, {}
    if area:
        dataset = None if data is None else data_for(design, data, labelled=True)
        hard = hardened(design, area, dataset, library)
        hardening, rtl = hardening_description(hard, rtl, dataset), hard.rtl(rtl)
    if cells:
        mapped = netlist_files(design, name, cells, clock_hz, hard, gating=gating)
    vectors = bench_vectors(design, np.random.default_rng(0))
    framed = buffered(design, rtl) if buffer else None
    description = interface(design, rtl) | {"buffer": framed and framed.description()}
    description["hardening"] = hardening
    behind = triggered(design, rtl) if design.detector else None
    description["triggered"] = behind and behind.description()
    description["netlist_proof"] = netlist_proof(rtl, mapped) if netlist else None
    texts = {
        f"{name}.v": rtl.verilog,
        f"{name}_tb.v": testbench(design, rtl, vectors),
        f"{name}.md": interface_markdown(description),
        f"{name}_interface.json": json.dumps(description, indent=1, ensure_ascii=False) + "\n",
    }
    texts |= scaling_files(design.scaling, name) | mapped
    if framed:
        texts |= buffered_files(framed)
    if behind:
        texts |= triggered_files(behind)
    if axi:
        wrapper = AxiWrapper(design, name, int.from_bytes(WordLayout(whole).circuit[:4]))
        texts |= {f"{name}_axi.v": wrapper.verilog(), f"{name}_axi.h": wrapper.header()}
    if c:
        source = CSource(whole, name)
        texts |= source.files() | {f"{name}_test.c": source.test(vectors)}
        if trainer or has_trainer(design):
            texts |= TrainerSource(whole, trainer).files(name)
    if fault_muxes is not False:
        result.check([*texts, f"{name}_faults.v", f"{name}_faults.csv"])
        circuit = hard.under_test() if hard else CircuitUnderTest.of(design, library)
        texts |= fault_files(circuit, f"{name}_faults", fault_muxes, seed)
    texts[f"{name}.core"] = core_file(name, texts)
    if tiny_tapeout:
        texts |= project_files(design, rtl, description, vectors, clock_hz=clock_hz, author=author)
    return result.write(texts)


def export_folder(folder: AnyPath, name: str = DEFAULT_NAME) -> ResultFolder:
    marks = {name + ending: b"Generated by evolith" for ending in _ENDINGS}
    marks[f"{name}_interface.json"] = b'"evolith-interface"'
    marks[f"{name}_faults.csv"] = b"^net,address,bit,exposed"
    return ResultFolder(Path(folder), f"export-{name}", marks)
