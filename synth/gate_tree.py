"""Which clock gates pay for themselves: one for a register, and parents above those that idle."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import mean

import numpy as np

from evolith.sim.gates import ALL, Words
from evolith.synth.enables import Condition, ConditionTrace, EnableLogic
from evolith.synth.library import Library, Pin

_PARENT_LEVELS = 2  # each takes a gate's delay from the time that the enables have
_SLEW_NS, _FANOUT = 0.1, 8  # at which a library's cells are compared
# A gate must also earn its area and leakage, which weigh most at slow clocks.
_RENT = 0.5  # of the energy of its clock pin, at every clock
# The multiplexer that a gate spares, against its flip-flop's area and clock energy.
_MUX_AREA, _MUX_ENERGY = 0.55, 0.25
_TERM = 0.25  # one more condition in a parent's enable, against a gate's rent and enable


@dataclass(frozen=True, kw_only=True, eq=False)
class Branch:
    """A part of the clock tree: a register of `flops`, or a parent of `children`.

    Its clock may stop whenever none of the conditions `opens` holds, outside reset. Each condition
    in `implies` would do so alone. A register that is not `gated` keeps its multiplexers.
    """

    opens: tuple[Condition, ...]
    implies: frozenset[Condition]
    trace: ConditionTrace
    flops: Sequence[str] = ()
    children: Sequence["Branch"] = ()
    gated: bool = True


@dataclass(frozen=True, kw_only=True)
class _Prices:
    """In pJ. The first three are for one pulse of the clock."""

    flop: float
    gate_input: float
    gate_output: float
    enable_toggle: float
    mux_rent: float

    @classmethod
    def of(cls, library: Library) -> "_Prices":
        flops = (cell for cell in library.cells.values() if cell.flip_flop)
        flop, gate = min(flops, key=lambda cell: cell.area_um2), library.gate_cell
        assert flop.flip_flop and gate and gate.clock_gate
        wire_pf = library.wire_pf(_FANOUT) / _FANOUT

        def pulse_pj(pin: Pin, load_pf: float = 0) -> float:
            inside = [
                sum(table(_SLEW_NS, load_pf) for table in (*energy.rise_pj, *energy.fall_pj))
                for energy in pin.energies
            ]
            return mean(inside or [0]) + (pin.capacitance_pf + wire_pf) * library.voltage_v**2

        clock, pins = flop.pins[flop.flip_flop.clock_pin], gate.clock_gate
        gate_input = pulse_pj(gate.pins[pins.clock_pin])
        return cls(
            flop=pulse_pj(clock),
            gate_input=gate_input,
            gate_output=pulse_pj(gate.pins[pins.output_pin], _FANOUT * clock.capacitance_pf),
            enable_toggle=pulse_pj(gate.pins[pins.enable_pin]) / 2,
            mux_rent=_RENT * gate_input * _MUX_AREA * flop.area_um2 / gate.area_um2,
        )

    def overhead(self, clocked: float, duty: float, toggles: float, terms: int) -> float:
        """Of a gate that gets a share `clocked` of the pulses, and passes a share `duty`."""
        fixed = (_RENT * self.gate_input + toggles * self.enable_toggle) * (1 + _TERM * terms)
        return fixed + clocked * self.gate_input + duty * self.gate_output

    def cheapest(self, branch: Branch, clock: Words) -> tuple[float, list[Branch]]:
        """Its energy a cycle on the pulses `clock`, and itself with only the gates that pay."""
        passed = clock & branch.trace.now
        clocked, duty = _share(clock), _share(passed)
        terms = len(branch.opens) * bool(branch.children)
        gate = self.overhead(clocked, duty, branch.trace.toggles, terms)
        if branch.flops:
            with_gate = gate + len(branch.flops) * duty * self.flop
            without = len(branch.flops) * (
                (clocked + duty * _MUX_ENERGY) * self.flop + self.mux_rent
            )
            return min(with_gate, without), [replace(branch, gated=with_gate < without)]
        below, children = self.cheapest_of(branch.children, passed)
        without, orphans = self.cheapest_of(branch.children, clock)
        if gate + below < without:
            return gate + below, [replace(branch, children=children)]
        return without, orphans

    def cheapest_of(self, branches: Sequence[Branch], clock: Words) -> tuple[float, list[Branch]]:
        each = [self.cheapest(branch, clock) for branch in branches]
        return sum(pj for pj, _ in each), [branch for _, kept in each for branch in kept]


def _share(words: Words) -> float:
    return float(np.bitwise_count(words).mean() / 64)


def gate_tree(logic: EnableLogic, library: Library, frame_beats: int | None) -> list[Branch]:
    """The branches at the root of the clock. Flip-flops without an enable stay there too."""
    implied = logic.implications()
    conditions = _worth_tracing(implied)
    rows = logic.traces(conditions, frame_beats)
    traces = dict(zip(conditions, map(ConditionTrace, *rows), strict=True))
    branches = [
        Branch(
            opens=(Condition(enable, True),),
            implies=implied[enable].intersection(traces),
            trace=traces[Condition(enable, True)],
            flops=flops,
        )
        for enable, flops in logic.registers.items()
    ]
    prices, always = _Prices.of(library), np.full(rows.now.shape[1], ALL)
    for _ in range(_PARENT_LEVELS):
        branches = list(_with_parents(branches, traces, prices, always))
    return prices.cheapest_of(branches, always)[1]


def _worth_tracing(implied: Mapping[int, frozenset[Condition]]) -> list[Condition]:
    """The enables themselves, and what several of them imply."""
    found, seen = {Condition(enable, True) for enable in implied}, set[Condition]()
    for conditions in implied.values():
        found |= conditions & seen
        seen |= conditions
    return sorted(found)


def _with_parents(
    branches: list[Branch],
    traces: Mapping[Condition, ConditionTrace],
    prices: _Prices,
    always: Words,
) -> Iterator[Branch]:
    """One more level. Each parent is the one that saves the largest share of what it covers,
    which gives a memory of n words about √n parents, and a resting configuration one."""
    covers: dict[tuple[Condition, ...], list[int]] = {}
    term_traces: dict[tuple[Condition, ...], ConditionTrace] = {}
    for number, branch in enumerate(branches):
        own = {(condition,): traces[condition] for condition in sorted(branch.implies)}
        for term, trace in (own | {branch.opens: branch.trace}).items():
            covers.setdefault(term, []).append(number)
            term_traces[term] = trace
    terms, rows = (
        list(covers),
        ConditionTrace(*map(np.array, zip(*term_traces.values(), strict=True))),
    )
    sizes = np.array([len(term) for term in terms])
    term_of, branch_of = np.array([(t, b) for t, term in enumerate(terms) for b in covers[term]]).T
    # What each branch would save for each share of the pulses that it is spared.
    loads = np.array([_load(branch, prices, always) for branch in branches])
    waiting = np.ones(len(branches), bool)

    while True:
        chosen: list[int] = []
        left, trace, best = waiting.copy(), ConditionTrace(~always, ~always), -np.inf
        while True:
            added = np.bincount(term_of, (loads * left)[branch_of], len(terms))
            if not len(useful := np.flatnonzero(added > 0)):
                break
            wider = trace.either(ConditionTrace(rows.now[useful], rows.before[useful]))
            overhead = prices.overhead(
                1, duty := wider.duty, wider.toggles, sizes[chosen].sum() + sizes[useful]
            )
            saved = 1 - duty - overhead / (added[useful] + loads[waiting & ~left].sum())
            if saved[pick := int(saved.argmax())] <= best:
                break
            chosen.append(int(useful[pick]))
            best, trace = saved[pick], ConditionTrace(wider.now[pick], wider.before[pick])
            left[covers[terms[chosen[-1]]]] = False
        if best <= 0:
            break
        children = [branches[number] for number in np.flatnonzero(waiting & ~left)]
        yield Branch(
            opens=tuple(condition for number in chosen for condition in terms[number]),
            implies=frozenset.intersection(*(child.implies for child in children)),
            trace=trace,
            children=children,
        )
        waiting = left
    yield from (branches[number] for number in np.flatnonzero(waiting))


def _load(branch: Branch, prices: _Prices, always: Words) -> float:
    free, spared = (prices.cheapest(branch, clock)[0] for clock in (always, branch.trace.now))
    return (free - spared) / max(1 - branch.trace.duty, 1e-9)
