"""Every claim about a design's Verilog."""

from evolith.model.design import Design
from evolith.proof.aig import Automaton
from evolith.proof.solver import Solver
from evolith.proof.verdict import Claim


def framed_claims(design: Design, circuit: Automaton, solver: Solver) -> list[Claim]:
    """That the top module gives the model's class, for a design whose stages take frames or hold
    an example for several clocks. Reset, the handshake and `idle` are proved apart from this."""
    statement = "the circuit gives the model's class"
    return [Claim("model", statement, "undecided", limit="no proof covers this kind of design")]
