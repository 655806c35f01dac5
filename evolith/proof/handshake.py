"""The rules of the two streams, watched at the ports of any design."""

from collections.abc import Sequence
from dataclasses import replace

from evolith.model.design import Design
from evolith.proof.aig import FALSE, TRUE, Aig, Automaton, Latch, bits_of
from evolith.proof.safety import RESET, at_ports, checked, cleared
from evolith.proof.solver import Clocks, Solver, UndecidedError
from evolith.proof.verdict import Claim, CounterExample


def holding_claim(
    design: Design, circuit: Automaton, solver: Solver, decision_clocks: int
) -> Claim:
    """It is enough that nothing changes which the result is computed from."""
    unless = ", unless a register is written" * ("config__write" in circuit.inputs)
    claim = Claim("holding", f"a result that waits holds still{unless}", "proved")
    monitor = Monitor(design, circuit)
    try:
        if solver.reach(monitor.watching({"": monitor.dropped(), " ": monitor.stirred()})) is None:
            return claim
    except UndecidedError:
        pass
    symptoms = {
        "o__valid fell while the result waited": monitor.dropped(),
        "o__payload changed while the result waited": monitor.changed(),
    }
    return monitor.checked(claim, symptoms, solver, decision_clocks)


def delivery_claim(
    design: Design, circuit: Automaton, solver: Solver, decision_clocks: int
) -> Claim:
    example = "frame of the right length" if design.takes.is_stream else "input"
    statement = f"each {example} is taken and gives one result, and no other result comes"
    monitor = Monitor(design, circuit)
    symptoms = monitor.miscounts(patience=2 * decision_clocks + 2)
    return monitor.checked(
        Claim("delivery", statement, "proved"), symptoms, solver, decision_clocks
    )


class Monitor:
    """A cleared circuit behind a source that keeps the rules, and the flip-flops that watch it.

    Each assumption is built into the source, so none can contradict another. Without an input
    register the source holds a beat until it is taken. It ends each frame at the right length.
    """

    def __init__(self, design: Design, circuit: Automaton) -> None:
        self.aig = aig = Aig()
        self.circuit, self.latches = cleared(circuit), list[Latch]()
        self.most_held = design.latency + 2 * len(design.stages) + 4
        self.free = circuit.free_inputs(aig)
        (self.reset,), (self.ready,) = self.free["rst"], self.free["o__ready"]
        (valid,), payload = self.free["i__valid"], self.free["i__payload"]
        waited, before = aig.free(1)[0], aig.free(len(payload))
        if not design.has_input_register:
            valid = aig.either(waited, valid)
            payload = [aig.mux(waited, *pair) for pair in zip(before, payload, strict=True)]
        beats = design.takes.samples or 1
        position = aig.free((beats - 1).bit_length())
        self.ends = aig.differ(position, bits_of(beats - 1, len(position))) ^ 1
        if design.takes.is_stream:
            payload = [*payload[:-1], self.ends]
        self.offered, self.state = valid, aig.free(len(circuit.latches))
        self.inputs = self.free | {"i__valid": [valid], "i__payload": payload}
        self.outputs, self.after = circuit.step(aig, self.inputs, self.state)
        (self.valid,) = self.outputs["o__valid"]
        self.takes = aig.both(valid, *self.outputs["i__ready"])
        self.holds_beat = FALSE if design.has_input_register else aig.both(valid, self.takes ^ 1)
        self.latches += [*map(Latch, self.state, self.after, self.circuit.start)]
        self.latches += [*map(Latch, before, payload)]
        self._keep([waited], [self.holds_beat])
        self._keep(position, self._counted(position, self.takes), aig.both(self.takes, self.ends))
        (writes,) = self.free.get("config__write", [FALSE])
        self.waits = aig.every([self.valid, self.ready ^ 1, self.reset ^ 1, writes ^ 1])

    def dropped(self) -> int:
        return self.aig.every([self._last(self.waits), self.valid ^ 1, self.reset ^ 1])

    def changed(self) -> int:
        payload = self.outputs["o__payload"]
        differs = self.aig.differ(payload, list(map(self._last, payload)))
        return self.aig.every([self._last(self.waits), differs, self.reset ^ 1])

    def stirred(self) -> int:
        """Something that a waiting result is computed from may change at this edge."""
        aig, circuit = self.aig, self.circuit
        read = circuit.aig.cone(circuit.outputs["o__payload"])
        moves = [
            aig.xor(literal, after)
            for latch, literal, after in zip(circuit.latches, self.state, self.after, strict=True)
            if latch.literal in read
        ]
        for name, bits in circuit.inputs.items():
            if read.intersection(bits):
                moves.append(self.holds_beat ^ 1 if name == "i__payload" else TRUE)
        return aig.both(self.waits, aig.some(moves))

    def miscounts(self, patience: int) -> dict[str, int]:
        """One count is of the results that are owed, and one of the clocks in which the sink was
        ready and yet nothing moved."""
        aig, gives = self.aig, self.aig.both(self.valid, self.ready)
        owed, stalled = (aig.free(most.bit_length() + 1) for most in (self.most_held, patience))
        entered = self._counted(owed, aig.both(self.takes, self.ends))
        self._keep(owed, [bit ^ 1 for bit in self._counted([bit ^ 1 for bit in entered], gives)])
        has_work = aig.either(aig.some(owed), self.offered)
        is_stuck = aig.every([has_work, self.ready, self.takes ^ 1, gives ^ 1])
        self._keep(stalled, self._counted(stalled, TRUE), is_stuck ^ 1)
        # With no register at all, a result is offered together with its input.
        is_due = aig.either(aig.some(owed), aig.both(self.offered, self.ends))
        symptoms = {
            "a result came that no input asked for": aig.either(
                aig.both(self.valid, is_due ^ 1), aig.both(gives, aig.some(entered) ^ 1)
            ),
            "more inputs were taken than it can hold, so a result was lost": owed[-1],
            "it hangs: the sink is ready, and nothing moves": stalled[-1],
            "frame_error rose for a frame of the right length": aig.some(
                self.outputs.get("frame_error", ())
            ),
        }
        return {symptom: aig.both(bad, self.reset ^ 1) for symptom, bad in symptoms.items()}

    def watching(self, symptoms: dict[str, int]) -> Automaton:
        outputs = {symptom: [literal] for symptom, literal in symptoms.items()}
        return Automaton(self.aig, self.free, outputs, self.latches).giving(outputs)

    def checked(
        self, claim: Claim, symptoms: dict[str, int], solver: Solver, decision_clocks: int
    ) -> Claim:
        watched = self.watching(symptoms)

        def explained(clocks: Clocks) -> CounterExample:
            raised = watched.run(clocks)[0][-1]
            driven = replace(watched, outputs=self.inputs, latches=self.latches).run(clocks)[0]
            return CounterExample(at_ports([RESET, *driven]), max(raised, key=raised.__getitem__))

        return checked(claim, watched, solver, decision_clocks, explained)

    def _keep(self, held: Sequence[int], after: Sequence[int], clears: int = FALSE) -> None:
        stays = self.aig.either(clears, self.reset) ^ 1
        self.latches += [
            Latch(n, self.aig.both(stays, a)) for n, a in zip(held, after, strict=True)
        ]

    def _last(self, literal: int) -> int:
        self.latches.append(Latch(self.aig.free(1)[0], literal))
        return self.latches[-1].literal

    def _counted(self, bits: Sequence[int], carry: int) -> list[int]:
        """The number plus `carry`."""
        after = []
        for bit in bits:
            after.append(self.aig.xor(bit, carry))
            carry = self.aig.both(bit, carry)
        return after
