"""And-inverter graphs: circuits as ABC takes them, to be joined, unrolled and simulated.

A literal is twice a node's number, plus 1 if it is inverted. `literal ^ 1` is its negation.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple, Self

FALSE, TRUE = 0, 1
UNDEFINED = "$undefined"  # the input that stands for every X and every undriven wire
_LANE_BITS = 16  # so many variables take all their values in one simulation

Ports = Mapping[str, Sequence[int]]  # each port's bits, the lowest first


class Aig:
    """Combinational logic that grows a node at a time. Constants fold, and equal gates merge."""

    def __init__(self) -> None:
        self.gates: dict[int, tuple[int, int]] = {}  # by literal, in topological order
        self.size = 1
        self._known: dict[tuple[int, int], int] = {}

    def clone(self) -> "Aig":
        """One with the same literals, to add to."""
        twin = Aig()
        twin.gates, twin.size, twin._known = dict(self.gates), self.size, dict(self._known)
        return twin

    def free(self, bits: int) -> list[int]:
        """New variables."""
        self.size += bits
        return list(range(2 * (self.size - bits), 2 * self.size, 2))

    def both(self, a: int, b: int) -> int:
        if a < b:
            a, b = b, a
        if b == TRUE or a == b:
            return a
        if b == FALSE or a == b ^ 1:
            return FALSE
        if (literal := self._known.get((a, b))) is None:
            literal = self._known[a, b] = 2 * self.size
            self.gates[literal] = a, b
            self.size += 1
        return literal

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def mux(self, test: int, a: int, b: int) -> int:
        return a if a == b else self.either(self.both(test, a), self.both(test ^ 1, b))

    def xor(self, a: int, b: int) -> int:
        return self.mux(a, b ^ 1, b)

    def every(self, literals: Iterable[int]) -> int:
        left = list(literals) or [TRUE]
        while len(left) > 1:
            left = [*map(self.both, left[::2], left[1::2]), *left[len(left) & ~1 :]]
        return left[0]

    def some(self, literals: Iterable[int]) -> int:
        return self.every(literal ^ 1 for literal in literals) ^ 1

    def differ(self, a: Sequence[int], b: Sequence[int]) -> int:
        return self.some(self.xor(*pair) for pair in zip(a, b, strict=True))

    def cone(self, literals: Iterable[int], through: Mapping[int, int] | None = None) -> set[int]:
        """The nodes that these depend on. `through` leads on from a variable, as a latch does."""
        seen, left, through = set[int](), list(literals), through or {}
        while left:
            if (node := left.pop() & ~1) not in seen:
                seen.add(node)
                left += self.gates.get(node) or ([through[node]] if node in through else [])
        return seen

    def variables(self, literals: Iterable[int]) -> list[int]:
        return sorted(self.cone(literals) - self.gates.keys() - {FALSE})

    def copy(self, other: "Aig", given: Mapping[int, int], wanted: Sequence[int]) -> list[int]:
        """The `wanted` literals of `other`, built here. `given` has a literal for each of its
        variables, and may have one in place of a gate."""
        new, both = {FALSE: FALSE, **given}, self.both
        needed, left = set[int](), list(wanted)
        while left:
            if (node := left.pop() & ~1) not in needed and node not in new:
                needed.add(node)
                left += other.gates[node]
        for node in sorted(needed):
            a, b = other.gates[node]
            new[node] = both(new[a & ~1] ^ a & 1, new[b & ~1] ^ b & 1)
        return [new[literal & ~1] ^ literal & 1 for literal in wanted]

    def simulate(self, given: Mapping[int, int], lanes: int = 1) -> list[int]:
        """Each literal's value, with a bit for each lane. A variable that is not given is 0, and
        a gate that is given keeps that value."""
        ones = (1 << lanes) - 1
        values = [0, ones] * self.size
        for node, value in given.items():
            values[node], values[node + 1] = value, value ^ ones
        for node, (a, b) in self.gates.items():
            if node not in given:
                values[node] = value = values[a] & values[b]
                values[node + 1] = value ^ ones
        return values

    def exhausted(self, literals: Sequence[int]) -> dict[int, int] | None:
        """Values of the variables that make one of `literals` true, by trying them all."""
        small, variables = Aig(), self.variables(literals)
        own = small.free(len(variables))
        goal = small.some(small.copy(self, dict(zip(variables, own, strict=True)), literals))
        inner, lanes, patterns = own[:_LANE_BITS], 1, list[int]()
        for _ in inner:
            patterns = [*(each << lanes | each for each in patterns), (1 << lanes) - 1 << lanes]
            lanes *= 2
        for outer in product((0, (1 << lanes) - 1), repeat=len(own) - len(inner)):
            values = small.simulate(dict(zip(own, [*patterns, *outer], strict=True)), lanes)
            if lane := values[goal].bit_length():
                return {v: values[n] >> lane - 1 & 1 for v, n in zip(variables, own, strict=True)}
        return None

    def to_aiger(
        self, inputs: Sequence[int], latches: Mapping[int, int], outputs: Sequence[int]
    ) -> bytes:
        """A binary AIGER file. `latches` has the next value of each, and all start at 0."""
        gates = sorted(self.cone([*outputs, *latches.values()]) & self.gates.keys())
        place = {node: 2 * n for n, node in enumerate([FALSE, *inputs, *latches, *gates])}
        counts = len(place) - 1, len(inputs), len(latches), len(outputs), len(gates)
        lines = ["aig " + " ".join(map(str, counts))]
        lines += [str(place[each & ~1] | each & 1) for each in (*latches.values(), *outputs)]
        content = bytearray("\n".join([*lines, ""]), "ascii")
        for node in gates:
            low, high = sorted(place[each & ~1] | each & 1 for each in self.gates[node])
            for delta in (place[node] - high, high - low):
                while delta > 127:
                    content.append(delta & 127 | 128)
                    delta >>= 7
                content.append(delta)
        return bytes(content)

    def from_aiger(self, content: bytes, inputs: Sequence[int]) -> list[int]:
        """Build a binary AIGER file without latches on these inputs, and give its outputs."""
        header, rest = content.split(b"\n", 1)
        *_, count, gates = map(int, header.split()[1:6])
        *outputs, packed = rest.split(b"\n", count)
        new, deltas = [FALSE, *inputs], _unpacked(packed)
        for _ in range(gates):
            a = 2 * len(new) - next(deltas)
            b = a - next(deltas)
            new.append(self.both(new[a >> 1] ^ a & 1, new[b >> 1] ^ b & 1))
        return [new[literal >> 1] ^ literal & 1 for literal in map(int, outputs)]


def _unpacked(content: bytes) -> Iterator[int]:
    """Numbers of seven bits a byte, lowest first."""
    value = shift = 0
    for byte in content:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value
            value = shift = 0


class Latch(NamedTuple):
    """A flip-flop. `start` is its value at power-up, which is 0 if the Verilog gives none."""

    literal: int
    next: int
    start: int = 0
    names: tuple[str, ...] = ()  # of each wire that it drives, as `path.name[bit]`


@dataclass(frozen=True)
class Automaton:
    """A circuit with one clock, flattened: `aig` gives its outputs and its next state.

    `step` builds one clock of it into another graph, from which miters and unrollings are made.
    `run` simulates it.
    """

    aig: Aig
    inputs: Ports
    outputs: Ports
    latches: Sequence[Latch]

    @cached_property
    def start(self) -> list[int]:
        return [latch.start for latch in self.latches]

    def free_inputs(self, aig: Aig) -> dict[str, list[int]]:
        return {name: aig.free(len(bits)) for name, bits in self.inputs.items()}

    def bound(self, inputs: Ports, state: Sequence[int]) -> dict[int, int]:
        """What each variable stands for, if `inputs` has its port."""
        given = {latch.literal: value for latch, value in zip(self.latches, state, strict=True)}
        for name in self.inputs.keys() & inputs.keys():
            given.update(zip(self.inputs[name], inputs[name], strict=True))
        return given

    def step(
        self, aig: Aig, inputs: Ports, state: Sequence[int]
    ) -> tuple[dict[str, list[int]], list[int]]:
        """Its outputs and its next state, as literals of `aig`. Inputs not given are free."""
        missing = {n: aig.free(len(bits)) for n, bits in self.inputs.items() if n not in inputs}
        wanted = [bit for bits in self.outputs.values() for bit in bits]
        wanted += [latch.next for latch in self.latches]
        built = iter(aig.copy(self.aig, self.bound({**inputs, **missing}, state), wanted))
        outputs = {name: [next(built) for _ in bits] for name, bits in self.outputs.items()}
        return outputs, list(built)

    def run(
        self, clocks: Iterable[Mapping[str, int]], state: Sequence[int] | None = None
    ) -> tuple[list[dict[str, int]], list[int]]:
        """The outputs in each clock, and the state after the last. Inputs not given are 0."""
        seen, state = [], list(self.start if state is None else state)
        for clock in clocks:
            inputs = {n: bits_of(clock.get(n, 0), len(bits)) for n, bits in self.inputs.items()}
            values = self.aig.simulate(self.bound(inputs, state))
            seen.append({n: number_of(values[b] for b in bits) for n, bits in self.outputs.items()})
            state = [values[latch.next] for latch in self.latches]
        return seen, state

    def starting_in(self, state: Sequence[int]) -> Self:
        latches = [each._replace(start=s) for each, s in zip(self.latches, state, strict=True)]
        return type(self)(self.aig, self.inputs, self.outputs, latches)

    def giving(self, outputs: Ports) -> Self:
        """With these outputs, and only the latches that they depend on."""
        through = {latch.literal: latch.next for latch in self.latches}
        cone = self.aig.cone((bit for bits in outputs.values() for bit in bits), through)
        latches = [latch for latch in self.latches if latch.literal in cone]
        return type(self)(self.aig, self.inputs, outputs, latches)


def bits_of(number: int, bits: int) -> list[int]:
    """Lowest first. They are also the literals of that constant."""
    return [number >> place & 1 for place in range(bits)]


def number_of(bits: Iterable[int]) -> int:
    return sum(bit << place for place, bit in enumerate(bits))
