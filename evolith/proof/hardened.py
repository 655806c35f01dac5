"""That hardened Verilog equals the plain Verilog, of which all the other claims are made."""

from dataclasses import replace

from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.proof.aig import UNDEFINED, Aig, Automaton, Latch
from evolith.proof.correspondence import Correspondence
from evolith.proof.netlist import WORD_LEVEL
from evolith.proof.safety import (
    RESET,
    at_ports,
    checked,
    cleared,
    first_difference,
    outputs_differ,
)
from evolith.proof.solver import Clocks, Solver, UndecidedError
from evolith.proof.verdict import Claim, CounterExample
from evolith.tools import programs

_CLAIM = Claim("hardened", "the hardened Verilog equals the plain one, clock for clock", "proved")
_FLOWING = {"i__valid": 1, "o__ready": 1}


def hardened_claim(design: Design, plain: Rtl, hardened: str, solver: Solver) -> Claim:
    """By induction, with the flip-flops that always agree found by their behaviour."""
    decision_clocks = plain.latency + (design.takes.samples or 1)
    try:
        with programs.beside(lambda: solver.read(plain.verilog, plain.name, WORD_LEVEL)) as reading:
            copied = solver.read(hardened, plain.name)
        pair = reading.result(), copied
        # Registers that no reset reaches agree only once they have been loaded.
        work = [RESET, *[_FLOWING] * decision_clocks, RESET]
        loaded = _miter(*(each.starting_in(each.run(work)[1]) for each in pair))
        if Correspondence(loaded).holds(lambda aig, literals, _: solver.satisfy(aig, literals)):
            return _CLAIM
    except UndecidedError as stopped:
        return replace(_CLAIM, verdict="undecided", limit=str(stopped))

    def explained(clocks: Clocks) -> CounterExample:
        wanted, seen = (each.run([RESET, *clocks])[0][-1] for each in pair)
        symptom = f"{first_difference(seen, wanted)} differs from the plain Verilog's"
        return CounterExample(at_ports([RESET, *clocks]), symptom, wanted)

    return checked(_CLAIM, _miter(*map(cleared, pair)), solver, decision_clocks, explained)


def _miter(plain: Automaton, hardened: Automaton) -> Automaton:
    aig, latches, seen = Aig(), list[Latch](), []
    inputs = hardened.free_inputs(aig)
    for circuit in (hardened, plain):
        state = aig.free(len(circuit.latches))
        given = inputs if circuit is hardened else inputs | {UNDEFINED: []}
        outputs, after = circuit.step(aig, given, state)
        latches += map(Latch, state, after, circuit.start)
        seen.append(outputs)
    return Automaton(aig, inputs, {"bad": list(outputs_differ(aig, *seen).values())}, latches)
