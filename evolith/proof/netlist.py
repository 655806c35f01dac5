"""That an exported netlist, with its clock gates, equals the Verilog that it was mapped from."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from evolith.proof.aig import FALSE, TRUE, UNDEFINED, Aig, Automaton, Latch
from evolith.proof.safety import outputs_differ
from evolith.proof.solver import Solver, UndecidedError
from evolith.proof.verdict import Claim, CounterExample
from evolith.synth.yosys import UNKEEP
from evolith.tools import programs

_STATEMENT = "the mapped netlist equals the Verilog, clock for clock"
_CLOCKS = 64  # that are searched for a difference, if the induction fails

# SAT cannot compare multipliers of two shapes, so the Verilog gets the word-level synthesis that
# the netlist had. What is proved is all that follows: logic optimisation, gating and mapping.
WORD_LEVEL = f"{UNKEEP}; synth -flatten -noabc; setundef -zero"
# A clock net becomes "a pulse comes in this cycle": a flip-flop takes it as its enable, and the
# latch of a clock gate has its enable's value during the pulse.
_PULSES = r"""proc; simplemap t:$dlatch; chtype -map $_DLATCH_N_ evolith$latch
async2sync; dffunmap; simplemap t:$dff; chtype -map $_DFF_P_ evolith$flop
rename -enumerate -pattern state% t:evolith$flop
read_verilog -icells <<END
module evolith$latch(input E, D, output Q); assign Q = E & D; endmodule
module evolith$flop(input C, D, output Q); \$_FF_ held(.D(C ? D : Q), .Q(Q)); endmodule
END
opt_clean -purge; flatten -noscopeinfo; rename -hide w:* w:*.state*.Q %d"""


class _Holder(NamedTuple):
    """The netlist's flip-flop for one of the Verilog's."""

    number: int
    inverts: bool


def netlist_claim(verilog: str, netlist: str, top: str, solver: Solver) -> Claim:
    """`netlist` is the text of `NAME_netlist.v` and `NAME_cells.v` together."""
    try:
        with programs.beside(lambda: solver.read(verilog, top, WORD_LEVEL)) as reading:
            mapped = solver.read(netlist, top, _PULSES)
        source = reading.result()
        _require_one_clock(mapped, solver)
        if _is_inductive(source, mapped, _holders(netlist, source, mapped), solver):
            return Claim("netlist", _STATEMENT, "proved")
        found = solver.search(_miter(source, mapped), _CLOCKS)
    except UndecidedError as error:
        return Claim("netlist", _STATEMENT, "undecided", limit=str(error))
    if isinstance(found, int):
        limit = "its flip-flops do not follow the registers that they name"
        return Claim("netlist", _STATEMENT, "bounded" if found else "undecided", found, limit)
    found[0]["rst"] = 1
    clocks = tuple({pin: each[pin] for pin in each.keys() - {"clk", UNDEFINED}} for each in found)
    example = CounterExample(
        clocks, "the netlist differs from the Verilog", source.run(clocks)[0][-1]
    )
    return Claim("netlist", _STATEMENT, "refuted", counter_example=example)


def _require_one_clock(mapped: Automaton, solver: Solver) -> None:
    """No state may change without a pulse of `clk`, and no output may follow it."""
    aig = Aig()
    inputs, held = mapped.free_inputs(aig), aig.free(len(mapped.latches))
    during, _ = mapped.step(aig, inputs | {"clk": [TRUE]}, held)
    between, after = mapped.step(aig, inputs | {"clk": [FALSE]}, held)
    changes = [aig.differ(held, after), *(aig.differ(during[p], between[p]) for p in during)]
    if solver.satisfy(aig, changes) is not None:
        raise UndecidedError("it has a clock that is neither clk nor gated from it")


def _holders(netlist: str, source: Automaton, mapped: Automaton) -> dict[int, _Holder]:
    """By the number of each of the Verilog's flip-flops that a comment in the netlist names.

    The comments are only hints: a wrong one makes the induction fail.
    """
    instances = {
        found[1]: number
        for number, latch in enumerate(mapped.latches)
        for name in latch.names
        if (found := re.fullmatch(r"(\w+)\.state\d+\.Q", name))
    }
    named = {
        name: _Holder(instances[instance], bool(inverse))
        for instance, inverse, names in re.findall(
            r"(?m) (_u\d+) \(.*// holds (the inverse of )?(.*)$", netlist
        )
        for name in names.split()
        if instance in instances
    }
    return {
        number: named[name]
        for number, latch in enumerate(source.latches)
        for name in latch.names
        if name in named
    }


def _is_inductive(
    source: Automaton, mapped: Automaton, holders: Mapping[int, _Holder], solver: Solver
) -> bool:
    """From any state of the netlist, with the Verilog in the same, outputs and next states agree.

    A register that has no flip-flop is either constant or of no account.
    """
    constant = set(range(len(source.latches))) - holders.keys()
    while True:
        aig = Aig()
        inputs, held = _shared_inputs(source, aig), aig.free(len(mapped.latches))
        state = aig.free(len(source.latches))
        for number in constant:
            state[number] = source.start[number]
        for number, holder in holders.items():
            state[number] = held[holder.number] ^ holder.inverts
        wanted, after = source.step(aig, inputs, state)
        moves = {number: after[number] ^ state[number] for number in constant}
        if (found := solver.satisfy(aig, list(moves.values()))) is None:
            break
        values = aig.simulate(found)
        constant = {number for number, moved in moves.items() if not values[moved]}
    given, pulsed = mapped.step(aig, inputs | {"clk": [TRUE]}, held)
    pairs = [(after[n], pulsed[each.number] ^ each.inverts) for n, each in holders.items()]
    for port, bits in wanted.items():
        pairs += zip(bits, given[port], strict=True)
    return solver.satisfy(aig, [aig.xor(*pair) for pair in pairs]) is None


def _shared_inputs(circuit: Automaton, aig: Aig) -> dict[str, list[int]]:
    return {name: bits for name, bits in circuit.free_inputs(aig).items() if name != UNDEFINED}


def _miter(source: Automaton, mapped: Automaton) -> Automaton:
    """Both circuits from one clock of reset. Its output rises where theirs differ."""
    aig = Aig()
    ports, (started,) = _shared_inputs(source, aig), aig.free(1)
    unknown = aig.free(len(mapped.inputs[UNDEFINED]))  # the synthesized Verilog has none
    inputs = ports | {"rst": [aig.either(started ^ 1, *ports["rst"])], "clk": [TRUE]}
    latches, seen = [Latch(started, TRUE)], []
    for circuit, own in ((source, {}), (mapped, {UNDEFINED: unknown})):
        state = aig.free(len(circuit.latches))
        outputs, after = circuit.step(aig, inputs | own, state)
        latches += map(Latch, state, after, circuit.start)
        seen.append(outputs)
    differs = aig.both(started, aig.some(outputs_differ(aig, *seen).values()))
    return Automaton(aig, ports | {UNDEFINED: unknown}, {"differs": [differs]}, latches)
