"""Every claim about a design's Verilog."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.proof.aig import Automaton
from evolith.proof.clearing import idle_claim, reset_claim
from evolith.proof.equivalence import model_claim
from evolith.proof.frames.claim import framed_claim
from evolith.proof.frames.triggered import triggered_claim
from evolith.proof.handshake import delivery_claim, holding_claim
from evolith.proof.hardened import hardened_claim
from evolith.proof.influence import handshake_of
from evolith.proof.netlist import netlist_claim
from evolith.proof.reference import has_reference
from evolith.proof.safety import cleared, configuration_of, unwritten
from evolith.proof.solver import Solver, UndecidedError
from evolith.proof.verdict import Claim, Proof

Prover = Callable[[Automaton, Solver, int], Claim]


def prove(
    design: Design,
    rtl: Rtl,
    effort: float = 1,
    netlist: str | None = None,
    wrapped: Rtl | None = None,
    hardened: str | None = None,
) -> Proof:
    """Of Verilog that has the design's ports, and of any netlist of it with its cells' models.

    `wrapped` is the same behind its detector. `hardened` is Verilog that must equal `rtl`, and any
    netlist is then of that. It stops at the first claim that is refuted."""
    claims = []
    for claim in _claims(design, rtl, Solver(effort)):
        claims.append(claim)
        if claim.verdict == "refuted":
            break
    else:
        if wrapped:
            claims.append(triggered_claim(design, wrapped.verilog, wrapped.name, Solver(effort)))
        if hardened:
            claims.append(hardened_claim(design, rtl, hardened, Solver(effort)))
        if netlist:
            claims.append(netlist_claim(hardened or rtl.verilog, netlist, rtl.name, Solver(effort)))
    return Proof(tuple(claims))


def _claims(design: Design, rtl: Rtl, solver: Solver) -> Iterator[Claim]:
    try:
        circuit = solver.read(rtl.verilog, rtl.name)
    except UndecidedError as stopped:
        yield Claim("model", "it equals the model", "undecided", limit=str(stopped))
        return
    decision_clocks = rtl.latency + (design.takes.samples or 1)
    if has_reference(design):
        yield model_claim(design, circuit, solver, decision_clocks)
    else:
        yield framed_claim(design, rtl.verilog, rtl.name, solver)
    yield from port_claims(design, circuit, solver, decision_clocks)


def port_claims(
    design: Design, circuit: Automaton, solver: Solver, decision_clocks: int
) -> Iterator[Claim]:
    """Those about reset, the handshake and `idle`, which hold whatever the circuit computes."""
    yield holding_claim(design, circuit, solver, decision_clocks)
    timing = {latch.literal for latch in handshake_of(circuit).latches}
    # Registers that set the timing hold a program, and a write in mid-run can spoil any promise.
    proviso = ""
    if design.registers() and timing & configuration_of(circuit):
        circuit, proviso = unwritten(cleared(circuit)), ", with the trained program"
    provers: list[Prover] = [partial(delivery_claim, design), partial(reset_claim, design)]
    for prover in provers + [idle_claim] * ("idle" in circuit.outputs):
        claim = prover(circuit, solver, decision_clocks)
        yield replace(claim, statement=claim.statement + proviso)
