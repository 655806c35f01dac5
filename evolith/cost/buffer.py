"""The window buffer that a framed design needs, and what it costs."""

from dataclasses import replace

from evolith.cost.blocks import counter_cost, flag_cost, gate_cost, register_cost
from evolith.cost.cost import Cost
from evolith.cost.energy_table import EnergyTable
from evolith.cost.stages import bits_read
from evolith.data.dataset import Dataset
from evolith.model.design import Design
from evolith.model.lean import TrimmedPort
from evolith.model.triggered import Triggered
from evolith.model.window_buffer import WindowBuffer

_BYTE = 8
# Set from eight synthesized buffers of 256 to 5,376 bits.
_STIRRED = 0.75  # of a multiplexer's energy on random inputs, for each bit of the ring
_GATES_PULSED, _WORD_GATES = 2, 1.1  # for the root of the depth; for a word, with the parents
_MUX_GATES, _DECODER_GATES, _CONTROL_GATES = 3, 1.4, 60  # for each bit, for each sample, and once


def window_buffer(design: Design, hop: float | None) -> WindowBuffer:
    """As in `evolith windows`, the hop is rounded to whole samples; without one, windows abut."""
    window = design.takes.samples
    assert window
    return WindowBuffer(window=window, hop=max(1, round(hop or window)), stored=stored_bits(design))


def stored_bits(design: Design) -> tuple[int, ...]:
    """The places, in a sample's payload, of the bits that the design reads."""
    if isinstance(design.takes, TrimmedPort):  # it has no others
        return tuple(range(design.takes.data_bits))
    stored, first, word = [], design.stages[0], design.scaling.word
    can_change = design.form == "programmable" and first.registers()
    masks = [-1] * len(design.columns) if can_change else bits_read(first, design.form)
    for channel, mask in enumerate(masks):
        if word.signed and mask >> word.bits:  # a wider stage reads copies of the sign
            mask |= 1 << word.bits - 1
        stored += [channel * word.bits + bit for bit in range(word.bits) if mask >> bit & 1]
    return tuple(stored)


def buffer_needed(design: Design, data: Dataset) -> WindowBuffer | None:
    """None unless the design takes windows, and those of `data` slide and overlap.

    The ring behind a detector works as that of sliding windows which share all that it holds.
    """
    if design.detector:
        hop = max(1, round(data.hop or data.samples))
        window = Triggered(design).depth + hop
        return WindowBuffer(window=window, hop=hop, stored=stored_bits(design))
    if not design.takes.is_stream or data.beat_at is not None:
        return None
    buffer = window_buffer(design, data.hop)
    return buffer if buffer.bits else None


def buffer_cost(buffer: WindowBuffer, table: EnergyTable) -> Cost:
    """For one window. The pointer stirs the read multiplexers at every clock, whatever the data."""
    ring = register_cost(buffer.bits, 0, table).used(buffer.hop / max(buffer.depth, 1))
    if table.is_gated:  # each word has a gate, of which a write reaches only a few
        gate = gate_cost(table)
        writing = Cost(data_pj=gate.clock_pj * _GATES_PULSED * buffer.depth**0.5).used(buffer.hop)
        words = replace(gate * _WORD_GATES * buffer.depth, clock_pj=gate.clock_pj)
        copy = flag_cost(buffer.depth.bit_length() + 1, 0, table)  # Yosys's, of the pointer
        ring += writing + words + copy
    read = table.cost("selector", buffer.depth, 0) * (len(buffer.stored) / _BYTE)
    stirring = Cost(data_pj=table.cost("mux", _BYTE).data_pj * _STIRRED * buffer.bits / _BYTE)
    counters = counter_cost(buffer.window, table) + counter_cost(buffer.depth, table)
    return ring + read + (stirring + counters).used(buffer.window)


def buffer_flip_flops(buffer: WindowBuffer) -> int:
    """Beside the ring: the position, a flag, and the pointer, of which Yosys makes two."""
    counts = buffer.window, buffer.depth, buffer.depth
    return buffer.bits + 1 + sum(max(count - 1, 1).bit_length() for count in counts)


def buffer_gates(buffer: WindowBuffer) -> int:
    return _MUX_GATES * buffer.bits + round(_DECODER_GATES * buffer.depth) + _CONTROL_GATES
