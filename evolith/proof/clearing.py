"""What reset and `idle` promise about a circuit's state. Each compares two copies of it."""

from collections.abc import Sequence
from contextlib import suppress

from evolith.model.design import Design
from evolith.proof.aig import FALSE, TRUE, Aig, Automaton, Latch, bits_of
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
from evolith.proof.solver import Clocks, Solver, UndecidedError, port_values
from evolith.proof.verdict import Claim, CounterExample

_START = "$start"  # the input from which the first copy takes its state
_MOST_NODES = 2**21  # of one decision, unrolled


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
    with suppress(UndecidedError):
        if found := _in_first_decision(design, watched, solver, decision_clocks):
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


def _in_first_decision(
    design: Design, watched: Automaton, solver: Solver, decision_clocks: int
) -> Clocks | None:
    """A difference in the decision after the reset, if nothing stalls it.

    The control is then constant, so this reaches across a frame, as a model checker cannot.
    """
    aig, state, beats = Aig(), watched.start, design.takes.samples or 1
    clocks, differences = [], []
    for clock in range(decision_clocks + 1):
        levels = {"rst": FALSE, "i__valid": int(0 < clock <= beats), "o__ready": TRUE}
        inputs = watched.free_inputs(aig) | {port: [level] for port, level in levels.items()}
        if design.registers():
            inputs["config__write"] = [FALSE]
        if design.takes.is_stream:
            inputs["i__payload"][-1] = int(clock == beats)
        outputs, state = watched.step(aig, inputs, state)
        clocks.append(inputs)
        differences += outputs["bad"]
        if aig.size > _MOST_NODES:
            return None
    if (found := solver.satisfy(aig, differences)) is None:
        return None
    return [port_values(inputs, found | {TRUE: 1}) for inputs in clocks]


def _with_stopped_clock(circuit: Automaton) -> Automaton:
    aig, count = Aig(), len(circuit.latches)
    inputs, stopped, running = circuit.free_inputs(aig), aig.free(count), aig.free(count)
    seen, after = circuit.step(aig, inputs, stopped)
    wanted, later = circuit.step(aig, inputs, running)
    after = [aig.mux(seen["idle"][0], *pair) for pair in zip(stopped, after, strict=True)]
    latches = list(map(Latch, stopped + running, after + later, circuit.start * 2))
    bad = aig.some(outputs_differ(aig, seen, wanted).values())
    return Automaton(aig, inputs, {"bad": [bad]}, latches)
