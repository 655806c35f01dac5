"""That a circuit which takes a vector every clock equals its reference, for all time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from evolith.model.design import Design
from evolith.proof import reference
from evolith.proof.aig import FALSE, UNDEFINED, Aig, Automaton, Latch, Ports, number_of
from evolith.proof.correspondence import Correspondence
from evolith.proof.influence import handshake_of, never_shows
from evolith.proof.ranks import without_ranks
from evolith.proof.safety import (
    RESET,
    at_ports,
    checked,
    cleared,
    configuration_of,
    first_difference,
    nearest,
    outputs_differ,
    refuted,
    reset_literals,
)
from evolith.proof.solver import Clocks, Solver, UndecidedError, port_values
from evolith.proof.sums import MarkedSum, satisfy_by_parts
from evolith.proof.verdict import Claim, CounterExample

_FLOWING = {"rst": 0, "i__valid": 1, "o__ready": 1, "config__write": 0}
_FLOWING_SAMPLES = 8  # of a streaming design, in the first search for a difference


def model_claim(design: Design, circuit: Automaton, solver: Solver, decision_clocks: int) -> Claim:
    """By induction if that closes. If it does not, a difference must be reached from reset."""
    comparison = _Comparison(design, circuit, solver, decision_clocks)
    claim = Claim("model", comparison.statement(), "proved")
    try:
        if comparison.is_inductive():
            return claim
    except UndecidedError as stopped:
        return replace(claim, verdict="undecided", limit=str(stopped))
    with suppress(UndecidedError):
        if found := comparison.flowing_difference():
            return refuted(claim, comparison.watched, found, comparison.explained)
    return checked(claim, comparison.watched, solver, decision_clocks, comparison.explained)


class _Comparison:
    def __init__(
        self, design: Design, circuit: Automaton, solver: Solver, decision_clocks: int
    ) -> None:
        self.design, self.circuit, self.solver = design, circuit, solver
        self.decision_clocks = decision_clocks
        # Which of its ranks would see a write depends on where a pipeline is cut.
        self.writes_wait = bool(design.registers()) and reference.is_pipelined(design)

    def statement(self) -> str:
        inputs = "every sequence of samples" if self.design.has_state else "every input"
        written = ", written while it is empty" * self.writes_wait
        registers = f", for all values of the registers{written}" * bool(self.design.registers())
        return f"it equals the model on {inputs}{registers}"

    @cached_property
    def reference(self) -> Automaton:
        model = self.solver.read(reference.reference_verilog(self.design), reference.TOP)
        assert not model.inputs[UNDEFINED]
        return replace(model, inputs={n: bits for n, bits in model.inputs.items() if bits})

    @cached_property
    def watched(self) -> Automaton:
        miter = self._miter(cleared(self.circuit), cleared(self.reference))
        return miter.giving({"bad": miter.outputs["bad"]})

    def is_inductive(self) -> bool:
        """It starts from a reset that follows some work, so that every register has been loaded.
        The claim about reset says that any other reset is as good."""
        work = [RESET, *[_FLOWING] * self.decision_clocks, RESET]
        circuit, model = (a.starting_in(a.run(work)[1]) for a in (self.circuit, self.reference))
        if reference.is_pipelined(self.design):
            steady = configuration_of(circuit)
            if self.writes_wait and not self._forgets_when_empty():
                return False
            circuit = without_ranks(circuit, steady, work) or circuit
        return Correspondence(self._miter(circuit, model)).holds(self.satisfy)

    def satisfy(self, aig: Aig, literals: Sequence[int], outputs: Ports) -> dict[int, int] | None:
        """`outputs` are the miter's, among which are the sums that the reference marks."""
        parts = (
            [outputs[n] for n in sorted(outputs) if n.startswith(p)] for p in reference.SUM_PARTS
        )
        return satisfy_by_parts(aig, literals, list(map(MarkedSum, *parts)), self.solver)

    def _forgets_when_empty(self) -> bool:
        """Then it does not matter that the ranks hold results from before a write."""
        circuit = cleared(self.circuit)
        circuit = replace(circuit, aig=circuit.aig.clone())
        control, kept = handshake_of(circuit).latches, reset_literals(circuit)
        (write,), (valid,) = circuit.inputs["config__write"], circuit.inputs["i__valid"]
        when = circuit.aig.every([write, valid ^ 1, *(n ^ start ^ 1 for n, _, start, _ in control)])
        upsets = {each.literal: when for each in circuit.latches if each.literal not in kept}
        return never_shows(circuit, self.solver, upsets=upsets)

    def _miter(self, circuit: Automaton, model: Automaton) -> Automaton:
        """Its output `bad` has a bit for each port. Nothing is asked of a clock with `rst` high."""
        aig = Aig()
        inputs = model.free_inputs(aig) | circuit.free_inputs(aig)
        own, models = aig.free(len(circuit.latches)), aig.free(len(model.latches))
        given = dict(inputs)
        if self.writes_wait:
            (empty,) = aig.copy(model.aig, model.bound(inputs, models), model.outputs["empty"])
            given["config__write"] = [aig.both(inputs["config__write"][0], empty)]
        (seen, after), (wanted, later) = (
            circuit.step(aig, given, own),
            model.step(aig, given, models),
        )
        differ = outputs_differ(aig, seen, wanted)
        bad = [aig.both(each, inputs["rst"][0] ^ 1) for each in differ.values()]
        names = (latch.names for latch in model.latches)
        latches = [*map(Latch, own, after, circuit.start)]
        latches += map(Latch, models, later, model.start, names)
        sums = {name: bits for name, bits in wanted.items() if name.startswith(reference.SUM_PARTS)}
        return Automaton(aig, inputs, {}, latches).giving({"bad": bad, **sums})

    def flowing_difference(self) -> Clocks | None:
        """Writes, and then samples that nothing stalls, on which the outputs differ.

        The flip-flops that were found to hold the registers start with any values, so the solver
        need not find its way to those one write at a time.
        """
        aig, registers = Aig(), self.design.registers()
        free = [aig.free(register.bits) for register in registers]
        miter = self._miter(cleared(self.circuit), cleared(self.reference))
        state, found = self._holding(miter, free), None
        payloads = list[list[int]]()
        samples = _FLOWING_SAMPLES if self.design.has_state else 1
        flow = [_FLOWING] * samples + [_FLOWING | {"i__valid": 0}] * (self.decision_clocks - 1)
        for levels in flow:
            payloads.append(aig.free(len(miter.inputs["i__payload"])))
            inputs = {name: [level] for name, level in levels.items()}
            outputs, state = miter.step(aig, inputs | {"i__payload": payloads[-1]}, state)
            bad = aig.some(outputs["bad"])
            if (found := self.satisfy(aig, [bad], outputs)) is not None:
                break
        if found is None:
            return None

        def fails(values: Sequence[int]) -> bool:
            pairs = zip(free, values, strict=True)
            bits = {n: v >> place & 1 for own, v in pairs for place, n in enumerate(own)}
            return bool(aig.simulate(found | bits)[bad])

        trained = [register.value for register in registers]
        values = nearest([number_of(found.get(n, 0) for n in own) for own in free], trained, fails)
        writes = [
            {"config__write": 1, "config__address": address, "config__data": value}
            for address, value in enumerate(values)
            if value != trained[address]
        ]
        rows = (port_values({"i__payload": payload}, found) for payload in payloads)
        return writes + [levels | row for levels, row in zip(flow, rows, strict=False)]

    def _holding(self, miter: Automaton, values: Sequence[Sequence[int]]) -> list[int]:
        """The state after reset, but with these values in the registers of both circuits."""
        named = {
            f"{reference.register_name(address)}{f'[{place}]' * (len(bits) > 1)}": literal
            for address, bits in enumerate(values)
            for place, literal in enumerate(bits)
        }
        groups = Correspondence(miter).guessed() if named else [0] * len(miter.latches)
        changes = {
            group: named[name] ^ latch.start
            for group, latch in zip(groups, miter.latches, strict=True)
            for name in latch.names
            if name in named and group != Correspondence.CONSTANT
        }
        return [changes.get(g, FALSE) ^ s for g, s in zip(groups, miter.start, strict=True)]

    def explained(self, clocks: Clocks) -> CounterExample:
        clocks = [RESET, *clocks]
        if self.writes_wait:
            empty = [each["empty"] for each in self.reference.run(clocks)[0]]
            clocks = [
                {**c, "config__write": c.get("config__write", 0) & e}
                for c, e in zip(clocks, empty, strict=True)
            ]
        seen, wanted = (each.run(clocks)[0][-1] for each in (self.circuit, self.reference))
        port = first_difference(seen, wanted)
        assert port
        symptom = f"{port} is {seen[port]} and should be {wanted[port]}"
        return CounterExample(at_ports(clocks), symptom, {port: wanted[port]})
