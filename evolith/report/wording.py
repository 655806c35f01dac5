"""Figures in words, the same on the terminal and on a page."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from evolith.model.wording import class_name

if TYPE_CHECKING:  # so that `score` does not load the hardware tools
    from evolith.data.events import EventMetrics
    from evolith.flows.circuit_energy import CircuitEnergy
    from evolith.flows.energy import Energy
    from evolith.flows.energy_figures import EnergyFigures
    from evolith.flows.measure import Figures
    from evolith.flows.score import Caveats
    from evolith.flows.verify import Verification
    from evolith.model.training import Confirmation
    from evolith.synth.luts import LutSize

PLAIN_MEASURES = ("AUC", "F1", "mean F1")  # which are not given in per cent
_PREFIXES = ("a", "f", "p", "n", "µ", "m", "", "k", "M", "G")


def quantity(value: float, unit: str) -> str:
    """Three digits and an SI prefix, such as `4.21 pJ`."""
    value = float(f"{value:.3g}")
    step = min(max(math.floor(math.log10(abs(value) or 1) / 3), -6), 3)
    return f"{value / 1000**step:.3g} {_PREFIXES[step + 6]}{unit}"


def joules(picojoules: float) -> str:
    return quantity(picojoules * 1e-12, "J")


def duration(nanoseconds: float) -> str:
    return f"{nanoseconds:.2f} ns" if nanoseconds < 1e3 else quantity(nanoseconds * 1e-9, "s")


def hours(length: float) -> str:
    return f"{length:.3g} hours" if length >= 1 else f"{60 * length:.3g} minutes"


def percent(fraction: float | None) -> str:
    return "–" if fraction is None else f"{100 * fraction:.1f} %"


def figure(value: float | None, measure: str) -> str:
    return f"{value:.3f}" if value is not None and measure in PLAIN_MEASURES else percent(value)


def against_trivial(figures: "Figures") -> str:
    trivial = figure(figures.trivial, figures.measure)
    return f"always giving {figures.trivial_label!r} scores {trivial}"


def class_weights(figures: "Figures", labels: Sequence[str]) -> str:
    pairs = zip(labels, figures.class_weights, strict=False)
    lifted = [f"{weight:.3g} for {label!r}" for label, weight in pairs if weight > 1]
    return f"{', '.join(lifted)}, and otherwise 1"


def metric_lines(figures: "Figures", positive: str) -> dict[str, str]:
    """The measure that the fit optimised comes first."""
    low, high = figures.accuracy_interval
    return {figures.measure: figure(figures.figure, figures.measure)} | {
        "accuracy": percent(figures.accuracy),
        "95 % interval of accuracy": f"{100 * low:.1f}–{percent(high)}",
        "balanced accuracy": percent(figures.balanced_accuracy),
        f"sensitivity ({class_name(positive)})": percent(figures.sensitivity),
        "specificity": percent(figures.specificity),
        "AUC": figure(figures.auc, "AUC"),
    }


def trivial_lines(figures: "Figures") -> dict[str, str]:
    """For some of the `metric_lines`, the best that a circuit scores by ignoring its inputs."""
    return {
        "accuracy": percent(figures.trivial_accuracy),
        figures.measure: figure(figures.trivial, figures.measure),
    }


def caveat_lines(caveats: "Caveats") -> list[str]:
    lines = [caveats.note] if caveats.note else []
    if caveats.clipped:
        lines.append(
            f"{caveats.clipped:,} values lay outside the input range and were clipped."
            if caveats.clipped > 1
            else "1 value lay outside the input range and was clipped."
        )
    if caveats.unsettled:
        lines.append(
            f"The circuit had not yet settled, after its reset, at {caveats.unsettled:,} "
            "of the decisions. They are included."
        )
    return lines


def circuit_size(gates: int | None, flip_flops: int | None) -> str:
    counted = "" if flip_flops is None else f" and {flip_flops:,} flip-flops"
    return "–" if gates is None else f"{gates:,} gates{counted}"


def confirmation(found: "Confirmation", samples: int | None) -> str:
    cost = ""
    if found.energy_pj is not None:
        each = f" ({joules(found.energy_pj / samples)} a sample)" if samples else ""
        clock = f" at {quantity(found.clock_hz, 'Hz')}" if found.clock_hz else ""
        cost = f"{joules(found.energy_pj)} a decision{each}{clock}, "
    if found.power_nw:
        cost += f"{quantity(found.power_nw * 1e-9, 'W')} in all, "
    if found.area_um2:
        cost += f"{found.area_um2:,.0f} µm², "
    sizes = luts(found), circuit_size(found.gates, found.flip_flops)
    return f"Within the budget, by synthesis: {cost}{', '.join(s for s in sizes if s != '–')}."


def luts(found: "Confirmation | LutSize", unit: str = " LUTs") -> str:
    if found.luts is None:
        return "–"
    blocks = "".join(f" + {number:,} {kind}" for kind, number in (found.blocks or {}).items())
    without = f" (or {found.luts_without_blocks:,}{unit} alone)" if blocks else ""
    return f"{found.luts:,}{unit}{blocks}{without}"


def event_lines(events: "EventMetrics") -> dict[str, str]:
    return {
        "detected": f"{events.detected} of {events.events} ({percent(events.sensitivity)})",
        "mean delay": "–" if events.latency_s is None else f"{events.latency_s:.2f} s",
        "false alarms": f"{events.false_alarms}, or {events.false_alarms_per_hour:.2f} an hour",
    }


def energy_parts(energy: "EnergyFigures") -> dict[str, float]:
    return {
        "switching energy": energy.switching_pj,
        "internal energy": energy.internal_pj,
        "clock energy": energy.clock_pj,
        "leakage": energy.leakage_pj,
    }


def footprint(power_nw: float, gates: int, flip_flops: int, area_um2: float) -> str:
    power = quantity(power_nw * 1e-9, "W")
    return f"{power}, {circuit_size(gates, flip_flops)}, {area_um2:,.0f} µm²"


def totals(energy: "Energy") -> str:
    """Of everything that runs at the sensor's rate."""
    return footprint(
        energy.power_nw, energy.total_gates, energy.total_flip_flops, energy.total_area_um2
    )


def split_lines(energy: "Energy") -> dict[str, str]:
    """How the `totals` divide, if there is a window buffer."""
    if not (buffer := energy.buffer):
        return {}
    own = footprint(energy.power_uw * 1e3, energy.gates, energy.flip_flops, energy.area_um2)
    ring = footprint(buffer.power_nw, buffer.gates, buffer.flip_flops, buffer.area_um2)
    lines = {"classifier": own, "window buffer": ring}
    if front := energy.detector:
        lines["detector"] = footprint(front.power_nw, front.gates, front.flip_flops, front.area_um2)
    return lines


def circuit_lines(energy: "Energy") -> dict[str, str]:
    each = {"for each sample": joules(energy.sample_energy_pj)} if energy.sample_energy_pj else {}
    if energy.idle_cycles:
        power = quantity(energy.stopped_energy_pj * 1e-12 * energy.rate_hz, "W")
        each["if `idle` stops the clock"] = f"{joules(energy.stopped_energy_pj)}, or {power}"
    return each | {
        "dynamic energy": joules(energy.dynamic_pj),
        "in the classifying logic": joules(energy.logic_pj),
        "in the wrapper": joules(energy.wrapper_pj),
        "by the energy table": joules(energy.table_energy_pj) if energy.table_energy_pj else "–",
        **size_lines(energy),
    }


def size_lines(energy: "EnergyFigures") -> dict[str, str]:
    return {
        "power": quantity(energy.power_uw * 1e-6, "W"),
        "area": f"{energy.area_um2:,.0f} µm²",
        "gates": f"{energy.gates:,}",
        "flip-flops": f"{energy.flip_flops:,}",
        "clock gates": f"{energy.clock_gates:,}",
        "critical path": duration(energy.critical_path_ns),
    }


def own_circuit_conditions(energy: "CircuitEnergy") -> str:
    made = "Its gates as they are" if energy.is_netlist else "Synthesized"
    clock = f"Clock {energy.clock_port} at" if energy.clock_port else "No clock port; timed for"
    slow = " (the circuit is too slow for the default)" * energy.clock_lowered
    level = "high" if energy.reset_level else "low"
    reset = f" Reset {energy.reset_port}, active {level}." if energy.reset_port else ""
    if energy.flip_flops and not reset:
        reset = " No reset: flip-flops start at their initial values, or at 0."
    return (
        f"{made}, {energy.basis}. {clock} {quantity(energy.clock_hz, 'Hz')}{slow}.{reset} "
        f"On {energy.stimulus}, at {quantity(energy.rate_hz, 'Hz')}, "
        f"{'with' if energy.glitches else 'without'} glitches. "
        f"Not included: {'; '.join(energy.excluded)}."
    )


def energy_conditions(energy: "Energy") -> str:
    clock = quantity(energy.clock_hz, "Hz")
    if energy.clock_lowered:
        clock += " (the circuit is too slow for the default)"
    elif energy.clock_hz == energy.least_clock_hz:
        clock += " (the slowest at which no sample waits)"
    gating = {
        "on": "",
        "off": " Clock gating is off.",
        "unavailable": " The library has no usable clock gate cell, so no clock is gated.",
    }[energy.clock_gating]
    if energy.idle_cycles:
        gating += " The clock runs on while the circuit is idle."
    if energy.least_clock_hz and energy.clock_hz < energy.least_clock_hz:
        gating += f" Below a clock of {quantity(energy.least_clock_hz, 'Hz')}, samples may wait."
    lean = f" with --lean {energy.lean}" if energy.lean else ""
    counted = "examples" if energy.sample_energy_pj is None else "samples"
    unknown = ""
    if energy.sample_energy_pj is not None and not energy.sample_rate_hz:
        unknown = " The data has no sampling rate, so samples come back to back; --rate sets one."
    return (
        f"These figures are for the {energy.form} form{lean}, {energy.basis}. "
        f"The clock is {clock}, and decisions come at {quantity(energy.rate_hz, 'Hz')}."
        f"{_per_decision(energy)} The gates were simulated on {energy.examples:,} {counted}, "
        f"{'with' if energy.glitches else 'without'} glitches.{unknown}{gating}"
        f"{_buffer_conditions(energy)} Not included: {'; '.join(energy.excluded)}."
    )


def _per_decision(energy: "Energy") -> str:
    if not energy.sample_energy_pj:
        return ""
    samples = energy.energy_pj / energy.sample_energy_pj
    return f" A decision's energy is that of the {samples:,.0f} samples since the last one scored."


def _buffer_conditions(energy: "Energy") -> str:
    if not (buffer := energy.buffer):
        return ""
    how = "synthesized" if buffer.synthesized else "priced from the energy table"
    command = "export" if energy.detector else "export --buffer"
    return (
        f" The window buffer, which `{command}` writes, holds {buffer.bits:,} bits in "
        f"flip-flops and is {how}."
    )


def _resets(check: "Verification") -> str:
    if not check.resets:
        return ""
    covered = "each" if check.reset_clocks == check.decision_clocks else f"{check.reset_clocks:,}"
    return (
        f" It was reset {check.resets:,} times: at {covered} of a decision's "
        f"{check.decision_clocks:,} clocks, and while results waited."
    )


def _runs_covered(check: "Verification") -> str:
    if not check.data_runs:
        return ""
    checked = check.vectors_by_kind["data"]
    part = "all" if checked == check.data_samples else f"the first {checked:,} of the"
    runs = f"{check.data_runs:,} unbroken run{'s' * (check.data_runs > 1)}"
    return f" They include {part} {check.data_samples:,} samples of the data's {runs}."


def _wrong_frames(check: "Verification") -> str:
    raised = f" {check.wrong_frames} frames of a wrong length raised frame_error and gave no class."
    return raised if check.wrong_frames else ""


def verdict(check: "Verification") -> str:
    circuit = f"The board on {check.port}" if check.port else "The Verilog"
    if not check.mismatches:
        how = f", by cocotb on {check.simulator}" if check.simulator else ""
        return (
            f"{circuit} ({check.form} form) equals the model on all {check.vectors:,} vectors{how}."
            f"{_runs_covered(check)}{_resets(check)}{_wrong_frames(check)}"
        )
    return (
        f"{circuit} differs from the model: {check.mismatches:,} mismatches in "
        f"{check.vectors:,} vectors. The first: {check.first_mismatch}."
    )
