"""Claims that an output never rises, about a circuit that has just been reset."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from evolith.proof.aig import FALSE, TRUE, UNDEFINED, Aig, Automaton
from evolith.proof.solver import Clocks, Solver, UndecidedError
from evolith.proof.verdict import Claim, CounterExample

RESET = {"rst": 1}
_SPARE_CLOCKS = 24  # of a bounded search, beyond one decision
_MOST_TRIES = 100  # to simplify a counter-example


def cleared(circuit: Automaton) -> Automaton:
    """After one clock of reset from power-up."""
    return circuit.starting_in(circuit.run([RESET])[1])


def reset_literals(circuit: Automaton) -> set[int]:
    """The flip-flops that reset sets, whatever else happens."""
    aig = Aig()
    _, after = circuit.step(aig, {"rst": [TRUE]}, aig.free(len(circuit.latches)))
    return {each.literal for each, n in zip(circuit.latches, after, strict=True) if n <= TRUE}


def configuration_of(circuit: Automaton) -> set[int]:
    """The flip-flops that only reset and the write port can change."""
    aig = Aig()
    state = aig.free(len(circuit.latches))
    _, after = circuit.step(aig, {"rst": [FALSE], "config__write": [FALSE]}, state)
    held = (each for each, s, n in zip(circuit.latches, state, after, strict=True) if s == n)
    return {latch.literal for latch in held} & reset_literals(circuit)


def unwritten(circuit: Automaton) -> Automaton:
    """A cleared circuit whose write port is never used, with its registers as constants."""
    aig, fixed = Aig(), configuration_of(circuit)
    inputs = {n: aig.free(len(bits)) for n, bits in circuit.inputs.items() if "config__" not in n}
    tied = {n: [FALSE] * len(bits) for n, bits in circuit.inputs.items() if "config__" in n}
    state = [each.start if each.literal in fixed else aig.free(1)[0] for each in circuit.latches]
    outputs, after = circuit.step(aig, inputs | tied, state)
    latches = [
        latch._replace(literal=literal, next=next_)
        for latch, literal, next_ in zip(circuit.latches, state, after, strict=True)
        if latch.literal not in fixed
    ]
    return Automaton(aig, inputs, outputs, latches)


def outputs_differ(
    aig: Aig, first: Mapping[str, Sequence[int]], second: Mapping[str, Sequence[int]]
) -> dict[str, int]:
    """For each port that both have. A payload counts only while it is valid."""
    differ = {
        name: aig.differ(bits, second[name]) for name, bits in first.items() if name in second
    }
    differ["o__payload"] = aig.both(differ["o__payload"], *second["o__valid"])
    return differ


def first_difference(seen: Mapping[str, int], wanted: Mapping[str, int]) -> str | None:
    """The port that differs, of those that both have. A payload counts only while it is valid."""
    ports = "o__valid", *["o__payload"] * wanted["o__valid"], "i__ready", "frame_error", "idle"
    return next((p for p in ports if p in seen and p in wanted and seen[p] != wanted[p]), None)


def nearest(
    values: Sequence[int], usual: Sequence[int], fails: Callable[[Sequence[int]], bool]
) -> list[int]:
    """`values`, with many of them put back to the usual ones, so that it still `fails`."""
    values = list(values)
    spans = deque([[n for n, value in enumerate(values) if value != usual[n]]])
    for _ in range(_MOST_TRIES):
        if not spans:
            break
        span, tried = spans.popleft(), list(values)
        for place in span:
            tried[place] = usual[place]
        if fails(tried):
            values = tried
        elif half := len(span) // 2:
            spans += span[:half], span[half:]
    return values


def checked(
    claim: Claim,
    watched: Automaton,
    solver: Solver,
    decision_clocks: int,
    explained: Callable[[Clocks], CounterExample],
) -> Claim:
    """How far the solver gets with the claim that no output of `watched` rises.

    A search that ends within the clocks of one decision shows nothing, so it is no bound."""
    try:
        try:
            found: Clocks | int | None = solver.reach(watched)
        except UndecidedError:
            found = solver.search(watched, decision_clocks + _SPARE_CLOCKS)
            if isinstance(found, int) and found < decision_clocks:
                raise
        if isinstance(found, list):
            return refuted(claim, watched, found, explained)
    except UndecidedError as stopped:
        return replace(claim, verdict="undecided", limit=str(stopped))
    return replace(claim, verdict="bounded", depth=found) if found else claim


def refuted(
    claim: Claim, watched: Automaton, clocks: Clocks, explained: Callable[[Clocks], CounterExample]
) -> Claim:
    """The solver's inputs are run here, cut at the first failure, and tried without any X."""
    for tried in ([{**clock, UNDEFINED: 0} for clock in clocks], clocks):
        raised = [any(outputs.values()) for outputs in watched.run(tried)[0]]
        if any(raised):
            example = explained(tried[: raised.index(True) + 1])
            example = replace(example, needs_undefined=tried is clocks)
            return replace(claim, verdict="refuted", counter_example=example)
    raise UndecidedError("the solver's counter-example does not fail")


def at_ports(clocks: Sequence[Mapping[str, int]]) -> tuple[dict[str, int], ...]:
    """Without the clock, and without the inputs that only a proof has."""
    return tuple(
        {name: value for name, value in clock.items() if name != "clk" and name[0] != "$"}
        for clock in clocks
    )
