"""A mapped circuit's switching activity as SAIF, under the names of its exported netlist."""

import re
from collections.abc import Iterable, Iterator

from evolith.model.netlist.gates import ONE
from evolith.sim.activity import Activity
from evolith.synth.mapping import Mapped
from evolith.synth.netlist_names import SCOPE, instance_name, wire_bits

_CLOCKS = 10**6  # to which the averages are scaled, since SAIF counts in whole numbers


def saif_lines(mapped: Mapped, activity: Activity, clock_hz: float) -> Iterator[str]:
    """Every net, and every pin of every cell, since some tools read only the one or the other."""
    duration_ns = round(_CLOCKS * 1e9 / clock_hz)

    def nets(named: Iterable[tuple[str, int]]) -> Iterator[str]:
        yield "(NET\n"
        for name, net in named:
            high_ns = duration_ns if net == ONE else round(activity.high[net] * duration_ns)
            toggles = round(activity.toggles[net] / activity.cycles * _CLOCKS)
            escaped = re.sub(r"\W", r"\\\g<0>", name)
            times = f"(T0 {duration_ns - high_ns}) (T1 {high_ns}) (TX 0)"
            yield f"  ({escaped} {times} (TC {toggles}))\n"
        yield ")\n"

    yield '(SAIFILE\n(SAIFVERSION "2.0")\n(DIRECTION "backward")\n(DESIGN )\n'
    yield '(PROGRAM_NAME "evolith")\n(DIVIDER / )\n(TIMESCALE 1 ns)\n'
    yield f"(DURATION {duration_ns})\n"
    yield from (f"(INSTANCE {level}\n" for level in SCOPE)
    yield from nets((each.wire + each.select, net) for each, net in wire_bits(mapped).items())
    for number, instance in enumerate(mapped.instances):
        yield f"(INSTANCE {instance_name(number)}\n"
        yield from nets(instance.nets.items())
        yield ")\n"
    yield ")\n" * (len(SCOPE) + 1)
