"""A mapped circuit's waveforms as VCD, under the names of its exported netlist."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from evolith.model.netlist.gates import ONE, ZERO
from evolith.sim.gates import Words
from evolith.synth.mapping import Mapped
from evolith.synth.netlist_names import SCOPE, instance_name, wire_bits

_MOST_CYCLES, _MOST_CHANGES = 2**17, 10**7  # about 50 MB
_FIRST_CODE, _CODES = ord("%"), 90  # printable, and no code can begin like a keyword or a time


def vcd_lines(mapped: Mapped, cycles: Iterable[Words], clock_hz: float) -> Iterator[str]:
    """One run, from every net's settled value in each of its `cycles`. It has no gate delays."""
    nets = np.array(sorted({ZERO, ONE, *wire_bits(mapped).values()}))
    codes = {int(net): _code(number) for number, net in enumerate(nets)}
    yield from _declarations(mapped, codes)

    changes = np.array([[f"{level}{code}\n" for code in codes.values()] for level in "01"], object)
    is_root = np.isin(nets, mapped.root_clock)
    is_clock = is_root | np.isin(nets, list(mapped.gated_clocks))
    shown, pulses = np.full(len(nets), 2), np.zeros(len(nets), np.uint8)
    half_period_ps, halves, written = 0.5e12 / clock_hz, 0, 0
    for values in islice(cycles, _MOST_CYCLES):
        settled = (values[nets] & np.uint64(1)).astype(np.uint8)
        for clocks in (pulses, 0):
            levels = np.where(is_clock, clocks, settled)
            changed = np.flatnonzero(levels != shown)
            text = "".join(changes[levels[changed], changed])
            yield f"#{round(halves * half_period_ps)}\n"
            yield text if halves else f"$dumpvars\n{text}$end\n"
            shown, halves, written = levels, halves + 1, written + len(changed)
        # In the simulator, a gated clock is high in the cycle before each of its pulses.
        pulses = settled | is_root
        if written > _MOST_CHANGES:
            break
    yield f"#{round(halves * half_period_ps)}\n"


def _declarations(mapped: Mapped, codes: dict[int, str]) -> Iterator[str]:
    """Every net, and every pin of every cell, since some tools read only the one or the other."""
    yield "$version evolith $end\n$comment It holds samples of the data. $end\n"
    yield "$timescale 1ps $end\n"
    yield from (f"$scope module {level} $end\n" for level in SCOPE)
    for each, net in wire_bits(mapped).items():
        name = each.wire if each.wire.isidentifier() else f"\\{each.wire}"
        yield f"$var wire 1 {codes[net]} {f'{name} {each.select}'.strip()} $end\n"
    for number, instance in enumerate(mapped.instances):
        yield f"$scope module {instance_name(number)} $end\n"
        yield from (f"$var wire 1 {codes[net]} {pin} $end\n" for pin, net in instance.nets.items())
        yield "$upscope $end\n"
    yield "$upscope $end\n" * len(SCOPE) + "$enddefinitions $end\n"


def _code(number: int) -> str:
    rest, digit = divmod(number, _CODES)
    return chr(_FIRST_CODE + digit) + (_code(rest - 1) if rest else "")
