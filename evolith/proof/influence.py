"""Showing that some flip-flops may hold anything, by following where their values could go.

Think of two copies of a circuit. A signal is tainted if the copies might differ in it. Taint
spreads through a gate unless a clean control signal shuts that gate, so the datapath's own values
drop out, and what is left is a small problem about the control.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache

from evolith.proof.aig import FALSE, TRUE, Aig, Automaton, Latch
from evolith.proof.solver import Solver, UndecidedError

_MUX_DEPTH = 10  # in gates, of the logic that holds or loads a flip-flop
_ROUNDS = 24  # of finding more flip-flops that taint reaches


def handshake_of(circuit: Automaton) -> Automaton:
    return circuit.giving({n: bits for n, bits in circuit.outputs.items() if n != "o__payload"})


def never_shows(
    circuit: Automaton,
    solver: Solver,
    *,
    at_start: Collection[int] = (),
    upsets: Mapping[int, int] | None = None,
) -> bool:
    """Whether it was proved that no output depends on the start of the flip-flops `at_start`, nor
    on what one of `upsets` takes at a clock edge where its literal there is true."""
    reached = set(at_start)
    try:
        for _ in range(_ROUNDS):
            taint = _Taint(circuit, reached, at_start, upsets or {})
            watched = taint.automaton()
            if (clocks := solver.reach(watched)) is None:
                return True
            raised = watched.run(clocks)[0][-1]
            if raised["shows"]:
                return False
            reached |= {each for n, each in enumerate(taint.clean) if raised["spreads"] >> n & 1}
    except UndecidedError:
        pass
    return False


def changes_of(circuit: Automaton) -> tuple[Automaton, dict[int, int]]:
    """For each flip-flop, a literal that is true if it may change; and the circuit that has them.

    The datapath's flip-flops, and what lies deep in it, are replaced by new inputs. So a load
    counts as a change, and the solver never meets the arithmetic.
    """
    aig, control = circuit.aig.clone(), _control(circuit)
    stand_ins: dict[int, int] = defaultdict(lambda: aig.free(1)[0])

    @cache
    def shallow(literal: int, depth: int) -> int:
        node = literal & ~1
        if node in control:
            return literal
        if not depth or node not in aig.gates:
            return stand_ins[node] ^ literal & 1
        return aig.both(*(shallow(each, depth - 1) for each in aig.gates[node])) ^ literal & 1

    changes = {
        n: aig.xor(shallow(n, 0), shallow(after, _MUX_DEPTH)) for n, after, *_ in circuit.latches
    }
    inputs = {**circuit.inputs, "$deep": list(stand_ins.values())}
    return replace(circuit, aig=aig, inputs=inputs), changes


class _Taint:
    """Only the flip-flops `reached` may be tainted. Those that are so together share one flag."""

    def __init__(
        self,
        circuit: Automaton,
        reached: Collection[int],
        at_start: Collection[int],
        upsets: Mapping[int, int],
    ) -> None:
        self.circuit, self.upsets, self.aig = circuit, upsets, circuit.aig.clone()
        self.at_start, self.control = at_start, _control(circuit)
        self.reached = [latch for latch in circuit.latches if latch.literal in reached]
        self.clean = [each.literal for each in circuit.latches if each.literal not in reached]

    def automaton(self) -> Automaton:
        """Its output `shows` rises with a tainted output, and `spreads` with a clean flip-flop."""
        aig, circuit = self.aig, self.circuit
        groups = {each.literal: int(each.literal in self.at_start) for each in self.reached}
        while True:
            flags = {group: aig.free(1)[0] for group in sorted(set(groups.values()))}
            taint = self._spread({literal: flags[group] for literal, group in groups.items()})
            after = {
                literal: aig.either(taint[next_ & ~1], self.upsets.get(literal, FALSE))
                for literal, next_, *_ in circuit.latches
            }
            numbers: dict[tuple[int, int], int] = {}
            finer = {n: numbers.setdefault((g, after[n]), len(numbers)) for n, g in groups.items()}
            if len(numbers) == len(flags):
                break
            groups = finer
        latches = {
            group: Latch(flags[group], after[literal], int(literal in self.at_start))
            for literal, group in groups.items()
        }
        (valid,) = circuit.outputs["o__valid"]
        shows = [
            aig.both(taint[bit & ~1], valid if name == "o__payload" else TRUE)
            for name, bits in circuit.outputs.items()
            for bit in bits
        ]
        outputs = {"shows": shows, "spreads": [after[literal] for literal in self.clean]}
        whole = Automaton(aig, circuit.inputs, outputs, [*circuit.latches, *latches.values()])
        return whole.giving(outputs)

    def _spread(self, sources: Mapping[int, int]) -> Mapping[int, int]:
        aig, control, taint = self.aig, self.control, defaultdict(int, sources)
        for node, (a, b) in self.circuit.aig.gates.items():
            first, second = taint.get(a & ~1, FALSE), taint.get(b & ~1, FALSE)
            if first or second:
                lets_b = aig.either(a, first) if a & ~1 in control else TRUE
                lets_a = aig.either(b, second) if b & ~1 in control else TRUE
                taint[node] = aig.either(aig.both(first, lets_a), aig.both(second, lets_b))
        return taint


def _control(circuit: Automaton) -> set[int]:
    """The nodes that follow only what the handshake depends on, or else no data."""
    aig, after = circuit.aig, {latch.literal: latch.next for latch in circuit.latches}
    timing = aig.cone((b for bits in handshake_of(circuit).outputs.values() for b in bits), after)
    ports = "i__payload", "config__data"
    data = {bit for port in ports for bit in circuit.inputs.get(port, ())} - timing
    return set(range(0, 2 * aig.size, 2)) - _downstream(aig, data, after)


def _downstream(aig: Aig, sources: Collection[int], after: Mapping[int, int]) -> set[int]:
    """The nodes that depend on `sources`, also through latches with the next values `after`."""
    readers = defaultdict(list)
    for node, (a, b) in aig.gates.items():
        readers[a & ~1].append(node)
        readers[b & ~1].append(node)
    for latch, literal in after.items():
        readers[literal & ~1].append(latch)
    seen, left = set[int](), list(sources)
    while left:
        if (node := left.pop()) not in seen:
            seen.add(node)
            left += readers.get(node, ())
    return seen
