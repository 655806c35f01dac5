"""Static timing before layout: each net's load, slew and latest arrival."""

from collections import Counter
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context

import numpy as np

from evolith.synth.library import Arc, Floats
from evolith.synth.mapping import MOST_FANOUT, Mapped

INPUT_SLEW_NS = 0.1  # of the clock and the input ports
RISE, FALL = 0, 1
_EDGES = ("rise", "fall")


@dataclass(frozen=True, kw_only=True)
class Timing:
    load_pf: list[float]
    slew_ns: Floats  # for each net, the mean of rising and falling
    delay_ns: list[float]  # of the cell that drives each net: the mean over its arcs
    critical_path_ns: float  # with a flip-flop's clock-to-output delay, and the next one's setup


def round_clock_hz(critical_path_ns: float) -> float:
    """The fastest clock of two significant digits that the path meets."""
    return float(Context(prec=2, rounding=ROUND_FLOOR).create_decimal(1e9 / critical_path_ns))


def analyse(mapped: Mapped) -> Timing:
    load = _loads(mapped)
    slew = [[INPUT_SLEW_NS] * 2 for _ in load]
    arrival = [[0.0, 0.0] for _ in load]
    mean_delay = [0.0] * len(load)
    for instance in mapped.instances:
        if instance.cell.clock_gate:  # every clock is ideal: on time, and with the same slew
            continue
        for pin, net in instance.outputs().items():
            delays = []
            for edge, name in enumerate(_EDGES):
                paths = [
                    (arc.tables, instance.nets[arc.related_pin], cause)
                    for arc in instance.cell.pins[pin].arcs
                    for cause in _causes(arc, edge)
                    if {f"cell_{name}", f"{name}_transition"} <= set(arc.tables)
                    and arc.related_pin in instance.nets
                ]
                for tables, source, cause in paths:
                    delay = tables[f"cell_{name}"](slew[source][cause], load[net])
                    delays.append(delay)
                    arrival[net][edge] = max(arrival[net][edge], arrival[source][cause] + delay)
                slew[net][edge] = max(
                    (t[f"{name}_transition"](slew[s][c], load[net]) for t, s, c in paths), default=0
                )
            mean_delay[net] = sum(delays) / max(len(delays), 1)

    ends = [max(arrival[net]) for nets in mapped.netlist.outputs.values() for net in nets]
    leads = _leads_ns(mapped, load)
    for instance in mapped.instances:
        gate = instance.cell.clock_gate
        lead = leads[instance.nets[gate.output_pin]] if gate else 0
        ends += [max(arrival[instance.nets[gate.enable_pin]]) + lead] if gate else []
        for pin, net in instance.inputs().items():
            for arc in instance.cell.pins[pin].arcs:
                for edge, name in enumerate(_EDGES):
                    setup = arc.tables.get(f"{name}_constraint")
                    margin = setup(slew[net][edge], INPUT_SLEW_NS) if setup else 0
                    ends.append(arrival[net][edge] + margin + lead)
    return Timing(
        load_pf=load, slew_ns=np.mean(slew, axis=1), delay_ns=mean_delay, critical_path_ns=max(ends)
    )


def _leads_ns(mapped: Mapped, load_pf: list[float]) -> dict[int, float]:
    """By its output, how much earlier than the flip-flops a clock gate must get its edge: its own
    delay, and that of the gates below. Beyond `MOST_FANOUT` pins, buffers would take the load."""
    fanout = Counter(mapped.clocks)
    leads: dict[int, float] = {}
    below: dict[int | None, float] = {}
    for net, gate in reversed(mapped.gated_clocks.items()):
        driven_pf = load_pf[net] * min(1, MOST_FANOUT / max(fanout[net], 1))
        rises = (arc.tables.get("cell_rise") for pin in gate.cell.outputs() for arc in pin.arcs)
        own = max(rise(INPUT_SLEW_NS, driven_pf) for rise in rises if rise)
        leads[net] = own + below.get(net, 0)
        below[gate.clock] = max(below.get(gate.clock, 0), leads[net])
    return leads


def _causes(arc: Arc, edge: int) -> tuple[int, ...]:
    """The input edges that can give this output edge."""
    if arc.kind == "rising_edge":
        return (RISE,)
    return {"positive_unate": (edge,), "negative_unate": (1 - edge,)}.get(arc.sense, (RISE, FALL))


def _loads(mapped: Mapped) -> list[float]:
    load = [0.0] * mapped.netlist.nets
    fanout = Counter(int(net) for nets in mapped.netlist.outputs.values() for net in nets)
    for instance in mapped.instances:
        for pin, net in instance.nets.items():
            load[net] += instance.cell.pins[pin].capacitance_pf
        fanout.update(instance.inputs().values())
    area_um2 = mapped.area_um2
    for net, count in fanout.items():
        load[net] += mapped.library.wire_pf(count, area_um2)
    return load
