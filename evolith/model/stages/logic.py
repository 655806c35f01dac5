"""A classifier that is just gates, from the bits of its inputs to the bits of the class."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from evolith.model.graph.graph import MAX_NODES
from evolith.model.graph_builder import Builder
from evolith.model.netlist.gates import Op
from evolith.model.port import Bits, Integers, Port, Word
from evolith.model.quantity import Quantity, counts_in_words
from evolith.model.stage import Classifier
from evolith.model.stages.fur import MAX_INPUTS

FIRST_INPUT = 2  # after the constants
_FUNCTIONS = (np.bitwise_and, np.bitwise_or, np.bitwise_xor)


class Logic(Classifier):
    """Nets 0 and 1 are those constants. Then come the inputs' bits, lowest first, and the gates.

    A gate is an `Op` from AND to XNOR, and two earlier nets. `outputs` spell the class's index,
    lowest bit first; a bit is ignored if, with those above it, it would pass the last class.
    """

    kind: Literal["logic"] = "logic"
    inputs: int = Field(ge=1, le=MAX_INPUTS)
    word: Word
    class_count: int = Field(ge=2, le=256)
    gates: tuple[tuple[int, int, int], ...] = Field(max_length=MAX_NODES)
    outputs: tuple[int, ...]

    @model_validator(mode="after")
    def _check(self) -> Self:
        for net, (op, a, b) in enumerate(self.gates, self.first_gate):
            if not (Op.AND <= op <= Op.XNOR and 0 <= a < net and 0 <= b < net):
                raise ValueError(f"net {net} needs a known operation on two earlier nets")
        nets = range(self.first_gate + len(self.gates))
        if len(self.outputs) != self.gives.data_bits or not all(n in nets for n in self.outputs):
            raise ValueError("each bit of the class must be one of the nets")
        return self

    @property
    def classes(self) -> int:
        return self.class_count

    @property
    def takes(self) -> Port:
        return Port(words=(self.word,) * self.inputs)

    @property
    def first_gate(self) -> int:
        return FIRST_INPUT + self.inputs * self.word.bits

    def lower(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        """The class scores one, and the others zero."""
        one = builder.constant(1)
        nets = [builder.constant(0), one]
        nets += [builder.bit(word, place) for word in inputs for place in range(self.word.bits)]
        for op, a, b in self.gates:
            net = builder.apply(("and", "or", "xor")[op >> 1], nets[a], nets[b])
            nets.append(builder.apply("xor", net, one) if op & 1 else net)
        spelt = []  # the class, for each pattern of the outputs
        for pattern in range(1 << len(self.outputs)):
            index = 0
            for step in (1 << place for place in reversed(range(len(self.outputs)))):
                index += pattern & step if index + step < self.classes else 0
            spelt.append(index)
        address = [nets[output] for output in self.outputs]
        return [
            builder.lookup(address, [int(index == label) for index in spelt])
            for label in range(self.classes)
        ]

    def levels(self, x: Integers) -> Bits:
        """Nets × examples."""
        nets = np.zeros((self.first_gate + len(self.gates), len(x)), np.uint8)
        nets[1], nets[FIRST_INPUT : self.first_gate] = 1, self.takes.to_bits(x)[:, 0].T
        for net, (op, a, b) in enumerate(self.gates, self.first_gate):
            nets[net] = _FUNCTIONS[op >> 1](nets[a], nets[b]) ^ op & 1
        return nets

    def summary(self) -> str:
        return f"evolved logic gates, {self.classes} classes"

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        places = range(self.word.bits)
        names = ["0", "1", *(f"bit {place} of {each.name}" for each in inputs for place in places)]
        nets = {*self.outputs, *(net for _, *pair in self.gates for net in pair)}
        bits = (net - FIRST_INPUT for net in nets if FIRST_INPUT <= net < self.first_gate)
        lines = counts_in_words([inputs[n] for n in sorted({bit // len(places) for bit in bits})])
        for number, (op, a, b) in enumerate(self.gates):
            names.append(f"n{number}")
            lines.append(f"{names[-1]} = {Op(op).name}({names[a]}, {names[b]})")
        outputs = ", ".join(names[net] for net in self.outputs)
        meanings = ", ".join(f"{number} for {label}" for number, label in enumerate(labels))
        return [*lines, f"the output is ({outputs}), from its lowest bit: {meanings}"]
