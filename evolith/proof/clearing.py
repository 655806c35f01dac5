"""What reset and `idle` promise about a circuit's state. Each compares two copies of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolith.model.design import Design
from evolith.model.trials import close_calls, varied
from evolith.proof.aig import TRUE, Aig, Automaton, Latch, bits_of, number_of
from evolith.proof.influence import changes_of, never_shows
from evolith.proof.safety import (
    RESET,
    at_ports,
    checked,
    cleared,
    first_difference,
    nearest,
    outputs_differ,
    refuted,
    reset_literals,
)
from evolith.proof.solver import Clocks, Solver
from evolith.proof.verdict import Claim, CounterExample

_START = "$start"  # the input from which the first copy takes its state
_LANES = 1024


def reset_claim(design: Design, circuit: Automaton, solver: Solver, decision_clocks: int) -> Claim:
    """A flip-flop that reset leaves alone must not matter until it has been loaded."""
    claim = Claim("reset", "from any state, reset gives the cleared state", "proved")
    loose = {latch.literal for latch in circuit.latches} - reset_literals(circuit)
    if never_shows(cleared(circuit), solver, at_start=loose):
        return claim

    def explained(clocks: Clocks) -> CounterExample:
        start = bits_of(clocks[0][_START], len(circuit.latches))
        clocks = [clocks[0] | RESET, *clocks[1:]]
        wanted = cleared(circuit).run(clocks[1:])[0][-1]

        def shown(state: Sequence[int]) -> str | None:
            return first_difference(circuit.run(clocks, state)[0][-1], wanted)

        start = nearest(start, circuit.start, lambda state: shown(state) is not None)
        port, changed = shown(start), zip(circuit.latches, start, strict=True)
        assert port
        return CounterExample(
            at_ports(clocks),
            f"{port} still depends on the state before the reset",
            {port: wanted[port]},
            {name: bit for each, bit in changed if bit != each.start for name in each.names},
        )

    watched = _from_any_state(circuit)
    if design.takes.is_stream and (found := _in_first_decision(design, watched, decision_clocks)):
        return refuted(claim, watched, found, explained)
    return checked(claim, watched, solver, decision_clocks, explained)


def idle_claim(circuit: Automaton, solver: Solver, decision_clocks: int) -> Claim:
    claim = Claim("idle", "while idle is high, a clock edge changes nothing that shows", "proved")
    circuit, changes = changes_of(cleared(circuit))
    (idle,) = circuit.outputs["idle"]
    upsets = {literal: circuit.aig.both(idle, change) for literal, change in changes.items()}
    if never_shows(circuit, solver, upsets=upsets):
        return claim

    def explained(clocks: Clocks) -> CounterExample:
        wanted, state = circuit.run(clocks)[0][-1], circuit.start
        for clock in clocks:
            (seen,), after = circuit.run([clock], state)
            state = state if seen["idle"] else after
        port = first_difference(seen, wanted)
        assert port
        symptom = f"{port} is wrong if the clock stops while idle is high"
        return CounterExample(
            at_ports([RESET, *clocks]), symptom, {port: wanted[port]}, stops_clock=True
        )

    return checked(claim, _with_stopped_clock(circuit), solver, decision_clocks, explained)


def _from_any_state(circuit: Automaton) -> Automaton:
    """The first clock resets one copy from the state `_START`, while the other waits, cleared."""
    aig, count = Aig(), len(circuit.latches)
    inputs, start = circuit.free_inputs(aig), aig.free(count)
    (begun,), first, second = aig.free(1), aig.free(count), aig.free(count)
    resetting = {"rst": [aig.either(begun ^ 1, *inputs["rst"])]}
    state = [aig.mux(begun, *pair) for pair in zip(first, start, strict=True)]
    seen, after = circuit.step(aig, inputs | resetting, state)
    wanted, later = circuit.step(aig, inputs, second)
    latches = [Latch(begun, TRUE), *map(Latch, first, after)]
    for literal, next_, value in zip(second, later, cleared(circuit).start, strict=True):
        latches.append(Latch(literal, aig.mux(begun, next_, literal), value))
    bad = aig.both(begun, aig.some(outputs_differ(aig, seen, wanted).values()))
    return Automaton(aig, inputs | {_START: start}, {"bad": [bad]}, latches)


def _in_first_decision(design: Design, watched: Automaton, decision_clocks: int) -> Clocks | None:
    """Close calls after a reset from random states. A model checker cannot see across a frame."""
    rng = np.random.default_rng(0)
    examples = close_calls(design, varied(design.takes, rng), _LANES // 2, rng)
    beats = design.takes.to_bits(examples).transpose(1, 2, 0)
    lanes = len(examples)
    high = (1 << lanes) - 1

    def packed(bits: NDArray[Any]) -> list[int]:
        return [int.from_bytes(row, "little") for row in np.packbits(bits, 1, bitorder="little")]

    clocks = [{_START: packed(rng.integers(2, size=(len(watched.inputs[_START]), lanes)))}]
    clocks += [{"i__valid": [high], "i__payload": packed(beat)} for beat in beats]
    clocks += [{} for _ in range(decision_clocks - len(beats))]
    state = [bit * high for bit in watched.start]
    for inputs in clocks:
        values = watched.aig.simulate(watched.bound(inputs, state), lanes)
        state = [values[latch.next] for latch in watched.latches]
        if differing := values[watched.outputs["bad"][0]]:
            lane = differing.bit_length() - 1
            return [
                {port: number_of(bit >> lane & 1 for bit in bits) for port, bits in each.items()}
                for each in clocks
            ]
    return None


def _with_stopped_clock(circuit: Automaton) -> Automaton:
    aig, count = Aig(), len(circuit.latches)
    inputs, stopped, running = circuit.free_inputs(aig), aig.free(count), aig.free(count)
    seen, after = circuit.step(aig, inputs, stopped)
    wanted, later = circuit.step(aig, inputs, running)
    after = [aig.mux(seen["idle"][0], *pair) for pair in zip(stopped, after, strict=True)]
    latches = list(map(Latch, stopped + running, after + later, circuit.start * 2))
    bad = aig.some(outputs_differ(aig, seen, wanted).values())
    return Automaton(aig, inputs, {"bad": [bad]}, latches)
