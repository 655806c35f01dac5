"""From toggles to energy, by the library's tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from evolith.model.port import Integers
from evolith.sim.activity import Activity
from evolith.synth.library import Cell, Floats, InternalEnergy, Pin
from evolith.synth.logic import sensitive_to
from evolith.synth.mapping import CellInstance, Mapped
from evolith.synth.timing import Timing

Levels = Mapping[str, Any]  # by pin: an array over instances, or one number for all


@dataclass(frozen=True, kw_only=True)
class Power:
    """Dynamic energy for one decision, and the leakage that flows all the time."""

    switching_pj: float
    internal_pj: float
    clock_pj: float
    idle_pj: float = 0.0  # the part of `clock_pj` that idle clocks take
    input_pj: float  # to charge the input pins; whatever drives them pays it
    leakage_nw: float

    @property
    def dynamic_pj(self) -> float:
        return self.switching_pj + self.internal_pj + self.clock_pj

    def times(self, results: float) -> "Power":
        """For a decision that takes so many of what was measured."""
        return replace(
            self,
            switching_pj=self.switching_pj * results,
            internal_pj=self.internal_pj * results,
            clock_pj=self.clock_pj * results,
            idle_pj=self.idle_pj * results,
            input_pj=self.input_pj * results,
        )


def with_clocks(mapped: Mapped, simulated: Activity) -> Activity:
    """The simulator has no pulses. Here each clock gets two toggles for each that it gives."""
    toggles, high = simulated.toggles.copy(), simulated.high.copy()
    root = mapped.root_clock
    high[root] = 1
    clocks = [*root, *mapped.gated_clocks]
    toggles[clocks] = 2 * simulated.cycles * high[clocks]
    high[clocks] /= 2
    idle = simulated.idle and with_clocks(mapped, simulated.idle)
    return replace(simulated, toggles=toggles, high=high, idle=idle)


def power_of(
    mapped: Mapped, timing: Timing, activity: Activity, cells: Sequence[CellInstance] | None = None
) -> Power:
    """Of some `cells`, or of all, on a clock that runs on. `activity` is `with_clocks`.

    A gate's clock pin and output are clock energy. A clock's wire is shared by the cells on it.
    """
    kinds = _by_kind(mapped.instances if cells is None else cells)
    busy = _power_of(mapped, timing, activity, kinds)
    if not activity.idle:
        return busy
    idle = _power_of(mapped, timing, activity.idle, kinds)
    share = activity.idle.cycles / (activity.idle.cycles + activity.cycles)
    return replace(
        busy,
        clock_pj=busy.clock_pj + idle.clock_pj,
        idle_pj=idle.clock_pj,
        leakage_nw=busy.leakage_nw + share * (idle.leakage_nw - busy.leakage_nw),
    )


class _Alike(NamedTuple):
    """Instances of one cell with the same pins in use, which are priced all at once."""

    first: CellInstance
    nets: dict[str, Integers]  # by pin, for each instance


def _by_kind(cells: Sequence[CellInstance]) -> list[_Alike]:
    kinds = defaultdict(list)
    for instance in cells:
        kinds[instance.cell.name, *instance.nets].append(instance)
    return [
        _Alike(alike[0], {pin: np.array([each.nets[pin] for each in alike]) for pin in pins})
        for (_, *pins), alike in kinds.items()
    ]


def _power_of(mapped: Mapped, timing: Timing, activity: Activity, kinds: list[_Alike]) -> Power:
    toggles, nets = activity.toggles, mapped.netlist.nets
    load_pf, slew_ns = np.array(timing.load_pf), timing.slew_ns
    charging_pj = toggles * load_pf * mapped.library.voltage_v**2 / 2
    is_clock = np.isin(np.arange(nets), [*mapped.root_clock, *mapped.gated_clocks])
    fanout = np.bincount(mapped.clocks, minlength=nets)

    switching = leakage = clock = 0.0
    inside_pj = np.zeros(nets)  # in the cells, by the net that toggles
    for kind in kinds:
        cell, levels = kind.first.cell, _levels(kind, activity.high)
        if clocked := cell.flip_flop or cell.clock_gate:
            net = kind.nets[clocked.clock_pin]
            clock += np.sum(charging_pj[net] / fanout[net])
        for name, net in kind.nets.items():
            if cell.pins[name].function:
                each_pj = _output_pj(kind, name, levels, toggles, slew_ns, load_pf[net])
                switching += charging_pj[net][~is_clock[net]].sum()
            else:
                each_pj = sum(
                    share * _per_toggle(energy, slew_ns[net], np.zeros(len(net)))
                    for energy, share in _shares(cell.pins[name], levels)
                )
            np.add.at(inside_pj, net, toggles[net] * each_pj)
        leakage += np.sum(np.broadcast_to(_leakage_nw(cell, levels), net.shape))
    inputs = [net for nets in mapped.netlist.inputs.values() for net in nets if not is_clock[net]]
    return Power(
        switching_pj=float(switching),
        internal_pj=float(inside_pj[~is_clock].sum()),
        clock_pj=float(clock + inside_pj[is_clock].sum()),
        input_pj=float(charging_pj[inputs].sum()),
        leakage_nw=float(leakage),
    )


def _levels(kind: _Alike, high: Floats) -> Levels:
    """The share of time that each pin is at 1, and one half for an inner node with no function."""
    instance, levels = kind.first, {pin: high[nets] for pin, nets in kind.nets.items()}
    if (flop := instance.cell.flip_flop) and (connected := next(iter(instance.outputs()), None)):
        # A condition may name the output that is left open.
        functions = {name: pin.function for name, pin in instance.cell.pins.items() if pin.function}
        when_set = defaultdict(bool, {flop.state: True})
        for name, function in functions.items():
            agrees = function.evaluate(when_set) == functions[connected].evaluate(when_set)
            levels.setdefault(name, levels[connected] if agrees else 1 - levels[connected])
    return defaultdict[str, Any](lambda: 0.5, levels)


def _output_pj(
    kind: _Alike, name: str, levels: Levels, toggles: Floats, slew_ns: Floats, load_pf: Floats
) -> Any:
    """An output toggle's energy: each input's table, weighted by how often it is the cause."""
    total, weights = [], []
    for energy, share in _shares(kind.first.cell.pins[name], levels):
        source = kind.nets.get(energy.related_pin or name, kind.nets[name])
        weights.append(toggles[source] * share + 1e-12)  # equal if no input seems to be the cause
        total.append(weights[-1] * _per_toggle(energy, slew_ns[source], load_pf))
    return sum(total) / sum(weights) if weights else 0.0


def _shares(pin: Pin, levels: Levels) -> Iterator[tuple[InternalEnergy, Any]]:
    """For each table, the share of its related pin's toggles to which it applies.

    A table without a condition covers what the conditional ones of that pin leave.
    """
    covered: dict[str | None, Any] = defaultdict(float)
    for energy in sorted(pin.energies, key=lambda energy: energy.when is None):
        related = energy.related_pin
        if energy.when:
            share = energy.when.probability(levels)
            covered[related] = covered[related] + share
        elif pin.function and related and related in pin.function.pins:
            share = sensitive_to(pin.function, related).probability(levels) - covered[related]
        else:
            share = 1 - covered[related]
        yield energy, np.maximum(share, 0.0)


def _per_toggle(energy: InternalEnergy, slew_ns: Floats, load_pf: Floats) -> Any:
    """Half of a net's toggles rise, and half fall."""
    return sum(table.each(slew_ns, load_pf) for table in (*energy.rise_pj, *energy.fall_pj)) / 2


def _leakage_nw(cell: Cell, levels: Levels) -> Any:
    states = [(when.probability(levels), nw) for when, nw in cell.leakage_when]
    unlisted = np.maximum(0.0, 1 - sum(chance for chance, _ in states))
    return sum(chance * nw for chance, nw in states) + unlisted * cell.leakage_nw
