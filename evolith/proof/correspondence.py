"""Induction over the state, for two circuits whose flip-flops hold the same values.

Which flip-flops belong together is found without their names, by van Eijk's method: all are
supposed equal, and a group is split whenever one clock from such a state tells its members apart.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from evolith.proof.aig import FALSE, TRUE, Aig, Automaton

Satisfy = Callable[[Aig, Sequence[int], Mapping[str, Sequence[int]]], dict[int, int] | None]

_LANES = 1536
_ONES = (1 << _LANES) - 1
_QUIET_ROUNDS = 3  # of simulation that split nothing, before the solver is asked
_MOSTLY = {"rst": 0, "i__valid": 1, "o__ready": 1}  # so that the state usually moves


class Correspondence:
    """Groups of flip-flops that are equal, or opposite, in every state that `miter` reaches.

    The group `CONSTANT` keeps its values from the start. Until `holds` has returned, the groups
    are only a guess.
    """

    CONSTANT = 0

    def __init__(self, miter: Automaton) -> None:
        self.miter = miter
        self.groups = [self.CONSTANT] * len(miter.latches)
        self._has_failed = False  # `bad` rose in a state that the groups allow
        self._random = random.Random(0)

    def holds(self, satisfy: Satisfy) -> bool:
        """Whether the groups show that the output `bad` never rises. If not, it still may not."""
        while True:
            self.guessed()
            if self._has_failed:
                return False
            aig = Aig()
            inputs, shared = self.miter.free_inputs(aig), [FALSE, *aig.free(max([0, *self.groups]))]
            outputs, after = self.miter.step(aig, inputs, self.state(shared, TRUE))
            leaders, broken = {self.CONSTANT: FALSE}, list(outputs["bad"])
            for group, literal, start in zip(self.groups, after, self.miter.start, strict=True):
                broken.append(aig.xor(literal ^ start, leaders.setdefault(group, literal ^ start)))
            if (found := satisfy(aig, broken, outputs)) is None:
                return True
            values = [found.get(literal, 0) for literal in shared]
            given = {name: [found.get(bit, 0) for bit in bits] for name, bits in inputs.items()}
            self._split_near(given, values)

    def state(self, shared: Sequence[int], ones: int) -> list[int]:
        """Each flip-flop's value, given one for each group. `ones` inverts a value."""
        pairs = zip(self.groups, self.miter.start, strict=True)
        return [shared[group] ^ ones * start for group, start in pairs]

    def guessed(self) -> list[int]:
        """The groups, as far as simulation splits them."""
        quiet = 0
        while quiet < _QUIET_ROUNDS:
            inputs = {
                name: [self._noise(_MOSTLY.get(name)) for _ in bits]
                for name, bits in self.miter.inputs.items()
            }
            count = max([0, *self.groups])
            self._split(inputs, [0, *(self._noise(None) for _ in range(count))])
            quiet = quiet + 1 if max([0, *self.groups]) == count else 0
        return self.groups

    def _noise(self, mostly: int | None) -> int:
        """Otherwise a sixth of the lanes is mostly 0 and a sixth mostly 1, for long carries."""
        a, b, c = (self._random.getrandbits(_LANES) for _ in range(3))
        if mostly is not None:
            return a | b | c if mostly else a & b & c
        sixth = (1 << _LANES // 6) - 1
        return a & ~(sixth & (b | c)) | sixth << _LANES // 6 & (b | c)

    def _split_near(self, inputs: Mapping[str, Sequence[int]], shared: Sequence[int]) -> None:
        """The first lane is the solver's own case, and the others have a few bits flipped."""

        def near(bit: int) -> int:
            return bit * _ONES ^ self._noise(0) & self._noise(0) & ~1

        varied = {name: list(map(near, bits)) for name, bits in inputs.items()}
        self._split(varied, [0, *map(near, shared[1:])])

    def _split(self, inputs: Mapping[str, Sequence[int]], shared: Sequence[int]) -> None:
        """By the next state."""
        miter = self.miter
        values = miter.aig.simulate(miter.bound(inputs, self.state(shared, _ONES)), _LANES)
        numbers: dict[tuple[int, int], int] = defaultdict(lambda: len(numbers))
        numbers[self.CONSTANT, 0] = self.CONSTANT
        self.groups = [
            numbers[group, values[latch.next ^ latch.start]]
            for group, latch in zip(self.groups, miter.latches, strict=True)
        ]
        self._has_failed |= any(values[literal] for literal in miter.outputs["bad"])
