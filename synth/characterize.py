"""Measuring the parts of the energy table on a cell library."""

import inspect
import json
from collections.abc import Iterator, Mapping
from functools import cache as remembered
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from amaranth import Module, Signal
from amaranth.back import rtlil  # type: ignore[attr-defined]
from amaranth.lib import wiring

from evolith.cost.energy_table import CALM, Conditions, EnergyTable, Row
from evolith.hw.arithmetic import unpack
from evolith.hw.verilog import convert
from evolith.model.port import Bits, Port
from evolith.sim import activity, gates, glitches
from evolith.synth import (
    buffers,
    enables,
    gate_tree,
    gating,
    liberty,
    liberty_group,
    liberty_syntax,
    liberty_writer,
    logic,
    lowering,
    mapping,
    measure,
    power,
    timing,
    yosys,
)
from evolith.synth.library import Library
from evolith.synth.parts import all_parts
from evolith.synth.parts.part import TablePart
from evolith.tools import cache
from evolith.tools.files import AnyPaths
from evolith.tools.parallel import parallel_map

VECTORS = 1024
_DIGITS = 5


def characterize(library_path: AnyPaths | None, clock_hz: float, *, jobs: int) -> EnergyTable:
    """Every part. Each is cached on its own."""
    conditions = _conditions(liberty.read_liberty(library_path), clock_hz)
    keys = [(name, bits) for name, sizes in all_parts().items() for bits in sizes]
    work = partial(measure_part, library_path=library_path, clock_hz=clock_hz)
    description = f"Measuring {len(keys)} components"
    rows = parallel_map(work, keys, jobs=jobs, description=description, local=True)
    table: dict[str, dict[int, Row]] = {}
    for (name, bits), row in zip(keys, rows, strict=True):
        table.setdefault(name, {})[bits] = row
    return EnergyTable(table, conditions)


def on_demand(library_path: AnyPaths | None, clock_hz: float) -> EnergyTable:
    """The same table, but a row is measured only when it is first looked up."""
    work = partial(measure_part, library_path=library_path, clock_hz=clock_hz)
    rows = {name: _Lazy(name, work) for name in all_parts()}
    return EnergyTable(rows, _conditions(liberty.read_liberty(library_path), clock_hz))


class _Lazy(Mapping[int, Row]):
    def __init__(self, component: str, work: partial[Row]) -> None:
        self.component, self.work = component, remembered(work)

    def __getitem__(self, bits: int) -> Row:
        return self.work((self.component, bits))

    def __iter__(self) -> Iterator[int]:
        return iter(all_parts()[self.component])

    def __len__(self) -> int:
        return len(all_parts()[self.component])


def _conditions(library: Library, clock_hz: float) -> Conditions:
    return Conditions(
        library=library.name,
        corner=library.corner,
        clock_hz=clock_hz,
        stimulus=f"{VECTORS} uniform random vectors with glitches",
        tools=f"Yosys {yosys.version()} and Amaranth {version('amaranth')}",
    )


def measure_part(key: tuple[str, int], *, library_path: AnyPaths | None, clock_hz: float) -> Row:
    part, library = all_parts()[key[0]][key[1]], liberty.read_liberty(library_path)
    busy, calm = _stimulus(part, 1), _stimulus(part, CALM)

    def run(folder: Path) -> None:
        mapped = mapping.map_to_library(convert(_Harness(part), "part"), "part", library)
        under = partial(measure.measure_vectors, mapped, warm_up=part.warm_up)
        full = under({"x": busy})
        figures = {
            "dynamic_pj": _dynamic_pj(full),
            "clock_pj": full.power.clock_pj,
            "glitch_pj": max(
                0, _dynamic_pj(full) - _dynamic_pj(under({"x": busy}, glitches=False))
            ),
            "calm_pj": _dynamic_pj(under({"x": calm})),
            "leakage_nw": full.power.leakage_nw,
            "area_um2": full.area_um2,
            "delay_ns": full.critical_path_ns,
        }
        (folder / "row.json").write_text(json.dumps(figures))

    circuit = rtlil.convert(_Harness(part), emit_src=False)
    inputs = circuit, busy.tobytes(), calm.tobytes(), str(part.warm_up)
    entry = cache.entry_path("parts", *inputs, library.digest, yosys.version(), _method())
    figures = json.loads((cache.ensure(entry, run) / "row.json").read_bytes())
    period_ns = max(1e9 / clock_hz, figures["delay_ns"])  # no part runs faster than it can
    figures["energy_pj"] = figures["dynamic_pj"] + figures["leakage_nw"] * period_ns * 1e-6
    return Row(**{name: float(f"{value:.{_DIGITS}g}") for name, value in figures.items()})


class _Harness(wiring.Component):  # type: ignore[type-arg]
    """A part between the ports `x` and `y`."""

    x: Signal
    y: Signal

    def __init__(self, part: TablePart) -> None:
        self.m, port = Module(), Port(words=tuple(part.inputs))
        self.given = Signal(port.data_bits, name="given")
        self.result = part.circuit(self.m, *unpack(self.given, port))
        super().__init__({"x": wiring.In(port.data_bits), "y": wiring.Out(len(self.result))})

    def elaborate(self, platform: Any) -> Module:
        self.m.d.comb += [self.given.eq(self.x), self.y.eq(self.result)]
        return self.m


def _stimulus(part: TablePart, activity: float) -> Bits:
    """Each bit of each input flips with a chance of `activity` / 2."""
    rng, words = np.random.default_rng(0), []
    for word in part.inputs:
        flips = rng.random((VECTORS, word.bits)) < activity / 2
        words.append(word.low + np.bitwise_xor.accumulate(flips @ (1 << np.arange(word.bits))))
    x = part.stimulus(np.column_stack(words))
    return Port(words=tuple(part.inputs)).to_bits(x)[:, 0]


def _dynamic_pj(measured: measure.Measurement) -> float:
    """With the load on whatever drives the part, so that the parts of a circuit add up."""
    return measured.power.dynamic_pj + measured.power.input_pj


@remembered
def _method() -> str:
    """The code that measures, so that no cached row outlives a change to it."""
    reading = liberty, liberty_group, liberty_syntax, liberty_writer, inspect.getmodule(Library)
    gating_code = buffers, enables, gate_tree, gating, lowering
    measuring = *gating_code, activity, gates, glitches, mapping, measure, power, timing, yosys
    code: list[Any] = [*reading, logic, *measuring, measure_part, _dynamic_pj]
    return "".join(map(inspect.getsource, code))
