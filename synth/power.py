"""From toggles to energy, by the library's tables."""

from collections.abc import Mapping
from dataclasses import dataclass

from evolith.sim.activity import Activity
from evolith.synth.library import InternalEnergy
from evolith.synth.logic import sensitive_to
from evolith.synth.mapping import Instance, Mapped
from evolith.synth.timing import FALL, RISE, Timing


@dataclass(frozen=True, kw_only=True)
class Power:
    """Dynamic energy for one decision, and the leakage that flows all the time."""

    switching_pj: float
    internal_pj: float
    clock_pj: float
    leakage_nw: float


def power_of(mapped: Mapped, timing: Timing, activity: Activity) -> Power:
    toggles, high = activity.toggles.tolist(), activity.high.tolist()
    pj_per_pf = mapped.library.voltage_v**2 / 2
    switching = internal = clock = leakage = 0.0
    for net in mapped.netlist.inputs.get("clk", []):
        toggles[net], high[net] = 2 * activity.cycles, 0.5
        clock += toggles[net] * timing.load_pf[net] * pj_per_pf

    for instance in mapped.instances:
        levels = {pin: high[net] for pin, net in instance.nets.items()}
        leakage += _leakage_nw(instance, levels)
        flop = instance.cell.flip_flop
        for pin, net in instance.inputs().items():
            each = sum(
                _chance(energy, levels) * _per_toggle(energy, timing.slew_ns[net], 0.0)
                for energy in instance.cell.pins[pin].energies
            )
            if flop and pin == flop.clock_pin:
                clock += toggles[net] * each
            else:
                internal += toggles[net] * each
        for pin, net in instance.outputs().items():
            switching += toggles[net] * timing.load_pf[net] * pj_per_pf
            if toggles[net]:
                internal += toggles[net] * _output_pj(instance, pin, levels, toggles, timing)
    return Power(switching_pj=switching, internal_pj=internal, clock_pj=clock, leakage_nw=leakage)


def _output_pj(
    instance: Instance, pin: str, levels: Mapping[str, float], toggles: list[float], timing: Timing
) -> float:
    """An output toggle's energy: each input's table, weighted by how often it is the cause."""
    output = instance.cell.pins[pin]
    assert output.function
    weights, costs = [], []
    for energy in output.energies:
        source = instance.nets[energy.related_pin or pin]
        if energy.when is None and energy.related_pin in output.function.pins:
            passes = sensitive_to(output.function, energy.related_pin).probability(levels)
        else:
            passes = _chance(energy, levels)
        weights.append(toggles[source] * passes + 1e-12)
        costs.append(
            _per_toggle(energy, timing.slew_ns[source], timing.load_pf[instance.nets[pin]])
        )
    return sum(w * cost for w, cost in zip(weights, costs, strict=True)) / (sum(weights) or 1)


def _per_toggle(energy: InternalEnergy, slew_ns: list[float], load_pf: float) -> float:
    slew = (slew_ns[RISE] + slew_ns[FALL]) / 2
    return sum(table(slew, load_pf) for table in (energy.rise_pj, energy.fall_pj) if table) / 2


def _chance(energy: InternalEnergy, levels: Mapping[str, float]) -> float:
    return energy.when.probability(levels) if energy.when else 1.0


def _leakage_nw(instance: Instance, levels: Mapping[str, float]) -> float:
    states = [(when.probability(levels), nw) for when, nw in instance.cell.leakage_when]
    unlisted = max(0.0, 1 - sum(chance for chance, _ in states))
    return sum(chance * nw for chance, nw in states) + unlisted * instance.cell.leakage_nw
