"""From toggles to energy, by the library's tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from evolith.sim.activity import Activity
from evolith.synth.library import InternalEnergy, Pin
from evolith.synth.logic import sensitive_to
from evolith.synth.mapping import CellInstance, Mapped
from evolith.synth.timing import Timing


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
    cells = mapped.instances if cells is None else cells
    busy = _power_of(mapped, timing, activity, cells)
    if not activity.idle:
        return busy
    idle = _power_of(mapped, timing, activity.idle, cells)
    share = activity.idle.cycles / (activity.idle.cycles + activity.cycles)
    return replace(
        busy,
        clock_pj=busy.clock_pj + idle.clock_pj,
        idle_pj=idle.clock_pj,
        leakage_nw=busy.leakage_nw + share * (idle.leakage_nw - busy.leakage_nw),
    )


def _power_of(
    mapped: Mapped, timing: Timing, activity: Activity, cells: Sequence[CellInstance]
) -> Power:
    toggles, high = activity.toggles.tolist(), activity.high.tolist()
    clocks = {*mapped.root_clock, *mapped.gated_clocks}

    def charging_pj(net: int) -> float:
        return float(toggles[net] * timing.load_pf[net] * mapped.library.voltage_v**2 / 2)

    switching = internal = leakage = clock = 0.0
    fanout = Counter(instance.clock for instance in mapped.instances)
    for instance in cells:
        if instance.clock is not None:
            clock += charging_pj(instance.clock) / fanout[instance.clock]
        levels = _levels(instance, high)
        leakage += _leakage_nw(instance, levels)
        for name, net in instance.inputs().items():
            if not toggles[net]:
                continue
            each = sum(
                share * _per_toggle(energy, timing.slew_ns[net], 0.0)
                for energy, share in _shares(instance.cell.pins[name], levels)
            )
            if net in clocks:
                clock += toggles[net] * each
            else:
                internal += toggles[net] * each
        for name, net in instance.outputs().items():
            if net in clocks:
                clock += toggles[net] * _output_pj(instance, name, levels, toggles, timing)
            elif toggles[net]:
                switching += charging_pj(net)
                internal += toggles[net] * _output_pj(instance, name, levels, toggles, timing)
    inputs = [int(net) for nets in mapped.netlist.inputs.values() for net in nets]
    return Power(
        switching_pj=switching,
        internal_pj=internal,
        clock_pj=clock,
        input_pj=sum(charging_pj(net) for net in inputs if net not in clocks),
        leakage_nw=leakage,
    )


def _levels(instance: CellInstance, high: list[float]) -> Mapping[str, float]:
    """The share of time that each pin is at 1, and one half for an inner node with no function."""
    levels = {pin: high[net] for pin, net in instance.nets.items()}
    if (flop := instance.cell.flip_flop) and (connected := next(iter(instance.outputs()), None)):
        # A condition may name the output that is left open.
        functions = {name: pin.function for name, pin in instance.cell.pins.items() if pin.function}
        when_set = defaultdict(bool, {flop.state: True})
        for name, function in functions.items():
            agrees = function.evaluate(when_set) == functions[connected].evaluate(when_set)
            levels.setdefault(name, levels[connected] if agrees else 1 - levels[connected])
    return defaultdict(lambda: 0.5, levels)


def _output_pj(
    instance: CellInstance,
    name: str,
    levels: Mapping[str, float],
    toggles: list[float],
    timing: Timing,
) -> float:
    """An output toggle's energy: each input's table, weighted by how often it is the cause."""
    net = instance.nets[name]
    total = weights = 0.0
    for energy, share in _shares(instance.cell.pins[name], levels):
        source = instance.nets.get(energy.related_pin or name, net)
        weight = toggles[source] * share + 1e-12  # equal weights if no input seems to be the cause
        total += weight * _per_toggle(energy, timing.slew_ns[source], timing.load_pf[net])
        weights += weight
    return total / weights if weights else 0.0


def _shares(pin: Pin, levels: Mapping[str, float]) -> Iterator[tuple[InternalEnergy, float]]:
    """For each table, the share of its related pin's toggles to which it applies.

    A table without a condition covers what the conditional ones of that pin leave.
    """
    covered: dict[str | None, float] = defaultdict(float)
    for energy in sorted(pin.energies, key=lambda energy: energy.when is None):
        related = energy.related_pin
        if energy.when:
            share = energy.when.probability(levels)
            covered[related] += share
        elif pin.function and related and related in pin.function.pins:
            share = sensitive_to(pin.function, related).probability(levels) - covered[related]
        else:
            share = 1 - covered[related]
        yield energy, max(share, 0.0)


def _per_toggle(energy: InternalEnergy, slews_ns: list[float], load_pf: float) -> float:
    """Half of a net's toggles rise, and half fall."""
    slew = sum(slews_ns) / 2
    return sum(table(slew, load_pf) for table in (*energy.rise_pj, *energy.fall_pj)) / 2


def _leakage_nw(instance: CellInstance, levels: Mapping[str, float]) -> float:
    states = [(when.probability(levels), nw) for when, nw in instance.cell.leakage_when]
    unlisted = max(0.0, 1 - sum(chance for chance, _ in states))
    return sum(chance * nw for chance, nw in states) + unlisted * instance.cell.leakage_nw
