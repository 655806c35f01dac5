"""A design whose circuit leaves out its input register, or the input bits that it never reads."""

from typing import NamedTuple

from pydantic import Field

from evolith.model.bounds import Lean
from evolith.model.design import Design
from evolith.model.port import Bits, Integers, Port


class BitSlice(NamedTuple):
    """Neighbouring bits of a word, and where they lie in the payload."""

    code_lsb: int
    bits: int
    payload_lsb: int


class TrimmedPort(Port):
    """Only some bits of its words are wires. They close up in their order, below any `last`."""

    kept: tuple[int, ...] = Field(min_length=1)  # their places in the whole payload

    @property
    def data_bits(self) -> int:
        return len(self.kept)

    @property
    def whole(self) -> Port:
        return Port(words=self.words, samples=self.samples)

    def to_bits(self, x: Integers) -> Bits:
        return self.whole.to_bits(x)[:, :, [*self.kept, *[-1] * self.is_stream]]


def slices_of(port: Port) -> list[list[BitSlice]]:
    """For each word, those of its bits that are wires."""
    every = [(number, bit) for number, word in enumerate(port.words) for bit in range(word.bits)]
    kept = port.kept if isinstance(port, TrimmedPort) else range(len(every))
    slices: list[list[BitSlice]] = [[] for _ in port.words]
    for wire, place in enumerate(kept):
        number, bit = every[place]
        own = slices[number]
        if own and own[-1].code_lsb + own[-1].bits == bit:
            own[-1] = own[-1]._replace(bits=own[-1].bits + 1)
        else:
            own.append(BitSlice(code_lsb=bit, bits=1, payload_lsb=wire))
    return slices


class LeanDesign(Design):
    """It decides as the design that it is made from, by `evolith.flows.lean.made_lean`.

    That happens for one job, and it is never saved. Whatever lays out `takes` on wires follows.
    """

    leaves_out: Lean = Field(exclude=True)
    trimmed: TrimmedPort | None = Field(exclude=True)

    @property
    def lean(self) -> Lean:
        return self.leaves_out

    @property
    def takes(self) -> Port:
        return self.trimmed or super().takes

    def excluded(self, *, buffered: bool = False) -> list[str]:
        moved_out = not (self.has_input_register or self.has_state or buffered)
        holding = "the flip-flops that hold the inputs, and their driving of the logic"
        return super().excluded(buffered=buffered) + [holding] * moved_out
