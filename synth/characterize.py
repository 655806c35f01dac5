"""Measuring the parts of the energy table on a cell library."""

import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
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
from evolith.hw.part import Modules
from evolith.hw.unedited import unedited
from evolith.model.design import Design
from evolith.model.graph.graph import Graph, GraphClassifier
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
from evolith.synth.parts.graph import component_part
from evolith.synth.parts.part import TablePart
from evolith.tools import cache
from evolith.tools.files import AnyPaths
from evolith.tools.parallel import parallel_map

VECTORS = 4096
_DIGITS = 5


def characterize(library_path: AnyPaths | None, clock_hz: float, *, jobs: int) -> EnergyTable:
    """Every part. Each is cached on its own."""
    conditions = conditions_of(liberty.read_liberty(library_path), clock_hz)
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
    return EnergyTable(rows, conditions_of(liberty.read_liberty(library_path), clock_hz))


def reclocked(table: EnergyTable, conditions: Conditions) -> EnergyTable | None:
    """The same rows at another clock; or None if the conditions differ in more than that."""
    if table.conditions == conditions:
        return table
    if replace(table.conditions, clock_hz=conditions.clock_hz) != conditions:
        return None
    rows = {
        name: {bits: row_of(row._asdict(), conditions.clock_hz) for bits, row in sizes.items()}
        for name, sizes in table.rows.items()
    }
    return EnergyTable(rows, conditions)


def with_components(
    table: EnergyTable, design: Design, library_path: AnyPaths | None
) -> EnergyTable:
    """With a row for each component of the user's in the design's graphs."""
    graphs = (s.graph if isinstance(s, GraphClassifier) else s for s in design.stages)
    rows: dict[str, dict[int, Row]] = {}
    for each in (own for graph in graphs if isinstance(graph, Graph) for own in graph.components):
        row = _measured(component_part(each), library_path, table.conditions.clock_hz)
        rows.setdefault(each.name, {})[each.bits] = row
    return EnergyTable({**rows, **table.rows}, table.conditions) if rows else table


class _Lazy(Mapping[int, Row]):
    def __init__(self, component: str, work: partial[Row]) -> None:
        self.component, self.work = component, remembered(work)

    def __getitem__(self, bits: int) -> Row:
        return self.work((self.component, bits))

    def __iter__(self) -> Iterator[int]:
        return iter(all_parts()[self.component])

    def __len__(self) -> int:
        return len(all_parts()[self.component])


def conditions_of(library: Library, clock_hz: float) -> Conditions:
    return Conditions(
        library=library.name,
        corner=library.corner,
        clock_hz=clock_hz,
        stimulus=f"{VECTORS} uniform random vectors with glitches",
        tools=f"Yosys {yosys.version()} and Amaranth {version('amaranth')}",
    )


def measure_part(key: tuple[str, int], *, library_path: AnyPaths | None, clock_hz: float) -> Row:
    return _measured(all_parts()[key[0]][key[1]], library_path, clock_hz)


def _measured(part: TablePart, library_path: AnyPaths | None, clock_hz: float) -> Row:
    library = liberty.read_liberty(library_path)
    busy, calm = _stimulus(part, 1), _stimulus(part, CALM)

    def run(folder: Path) -> None:
        mapped = mapping.map_to_library(unedited(Modules("part", _Harness(part))), "part", library)
        given = partial(measure.measure_vectors, mapped, warm_up=part.warm_up)
        (folder / "row.json").write_text(json.dumps(figures_of(given, {"x": busy}, {"x": calm})))

    circuit = rtlil.convert(_Harness(part), emit_src=False)
    inputs = circuit, busy.tobytes(), calm.tobytes(), str(part.warm_up)
    entry = cache.entry_path("parts", *inputs, library.digest, yosys.version(), _method())
    return row_of(json.loads((cache.ensure(entry, run) / "row.json").read_bytes()), clock_hz)


def figures_of(
    given: Callable[..., measure.Measurement], busy: Mapping[str, Bits], calm: Mapping[str, Bits]
) -> dict[str, float]:
    """Those that do not depend on the clock. `given` measures the circuit under a stimulus."""
    full = given(busy)
    return {
        "dynamic_pj": _dynamic_pj(full),
        "clock_pj": full.power.clock_pj,
        "glitch_pj": max(0, _dynamic_pj(full) - _dynamic_pj(given(busy, glitches=False))),
        "calm_pj": _dynamic_pj(given(calm)),
        "leakage_nw": full.power.leakage_nw,
        "area_um2": full.area_um2,
        "delay_ns": full.critical_path_ns,
    }


def row_of(figures: Mapping[str, float], clock_hz: float) -> Row:
    period_ns = max(1e9 / clock_hz, figures["delay_ns"])  # no part runs faster than it can
    energy_pj = figures["dynamic_pj"] + figures["leakage_nw"] * period_ns * 1e-6
    every = {**figures, "energy_pj": energy_pj}
    return Row(**{name: float(f"{value:.{_DIGITS}g}") for name, value in every.items()})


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


def random_bits(widths: Iterable[int], activity: float) -> list[Bits]:
    """For each word, the bits of its distance from its lowest value. Each flips with a chance of
    `activity` / 2."""
    rng = np.random.default_rng(0)
    flips = [rng.random((VECTORS, bits)) < activity / 2 for bits in widths]
    return [np.logical_xor.accumulate(each).astype(np.uint8) for each in flips]


def _stimulus(part: TablePart, activity: float) -> Bits:
    drawn = zip(part.inputs, random_bits((w.bits for w in part.inputs), activity), strict=True)
    x = np.column_stack([word.low + bits @ (1 << np.arange(word.bits)) for word, bits in drawn])
    return Port(words=tuple(part.inputs)).to_bits(part.stimulus(x))[:, 0]


def _dynamic_pj(measured: measure.Measurement) -> float:
    """With the load on whatever drives the part, so that the parts of a circuit add up."""
    return measured.power.dynamic_pj + measured.power.input_pj


@remembered
def _method() -> str:
    """The code that measures, so that no cached row outlives a change to it."""
    reading = liberty, liberty_group, liberty_syntax, liberty_writer, inspect.getmodule(Library)
    gating_code = buffers, enables, gate_tree, gating, lowering
    measuring = *gating_code, activity, gates, glitches, mapping, measure, power, timing, yosys
    code: list[Any] = [*reading, logic, *measuring, _measured, figures_of, _dynamic_pj]
    return "".join(map(inspect.getsource, code))
