"""The window buffer that a framed design needs, and what it costs."""

from evolith.cost.blocks import counter_cost, register_cost
from evolith.cost.cost import Cost, activity
from evolith.cost.energy_table import EnergyTable
from evolith.cost.stages import bits_read
from evolith.data.dataset import Dataset
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.window_buffer import WindowBuffer

_BYTE = 8


def window_buffer(design: Design, hop: float | None) -> WindowBuffer:
    """As in `evolith windows`, the hop is rounded to whole samples; without one, windows abut."""
    window, word = design.takes.samples, design.scaling.word
    assert window
    stored = []
    for channel, mask in enumerate(bits_read(design.stages[0], design.form)):
        if word.signed and mask >> word.bits:  # a wider stage reads copies of the sign
            mask |= 1 << word.bits - 1
        stored += [channel * word.bits + bit for bit in range(word.bits) if mask >> bit & 1]
    return WindowBuffer(window=window, hop=max(1, round(hop or window)), stored=tuple(stored))


def buffer_needed(design: Design, data: Dataset) -> WindowBuffer | None:
    """None unless the design takes windows, and those of `data` slide and overlap."""
    if not design.takes.is_stream or data.beat_at is not None:
        return None
    buffer = window_buffer(design, data.hop)
    return buffer if buffer.bits else None


def buffer_cost(buffer: WindowBuffer, design: Design, table: EnergyTable, codes: Integers) -> Cost:
    """For one window, of which `codes` are typical."""
    width = len(buffer.stored)
    wires = design.takes.to_bits(codes)[:, :, buffer.stored]
    busy = activity(wires.transpose(2, 0, 1).astype(int), 1)
    ring = register_cost(buffer.bits, 0, table)
    read = table.cost("selector", buffer.depth, busy) * (width / _BYTE)
    counters = counter_cost(buffer.window, table) + counter_cost(buffer.depth, table)
    return ring + read.used(buffer.window / 4) + counters.used(buffer.window)


def buffer_gates(buffer: WindowBuffer) -> int:
    return 3 * buffer.bits
