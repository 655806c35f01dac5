"""Which circuit a stage gets: its own if it has one here, and otherwise its graph."""

from collections.abc import Callable
from typing import Any

from evolith.errors import InputError
from evolith.hw.bands import BandCircuit
from evolith.hw.boost import TreeArray
from evolith.hw.cgp import AccumulateCircuit, WindowCircuit
from evolith.hw.circuit import AnyCircuit
from evolith.hw.fur import FurArray, SwitchedFurArray
from evolith.hw.gp_datapath import GpDatapath
from evolith.hw.gp_engine import GpEngine
from evolith.hw.graph import GraphLogic, GraphPipeline, VotingLogic
from evolith.hw.levels import BankCircuit
from evolith.hw.logic import LogicCircuit
from evolith.hw.projection import ProjectionCircuit
from evolith.hw.stream import StateMachineCircuit
from evolith.hw.svm import LinearCircuit, PolynomialCircuit, RbfCircuit
from evolith.hw.tally import TallyCircuit
from evolith.model.bounds import Form
from evolith.model.graph.graph import Graph
from evolith.model.stage import Stage, Voting
from evolith.model.stages import (
    bands,
    boost,
    cgp,
    fur,
    fur_switched,
    gp,
    levels,
    logic,
    projection,
    stream,
    svm,
    tally,
)


def _bank(stage: levels.ClassifierBank, form: Form) -> AnyCircuit:
    return BankCircuit(stage, form, [circuit_of(member, form) for member in stage.members])


Circuits = dict[type[Stage], Callable[[Any, Form], AnyCircuit]]

# Each takes frames, or is smaller than the stage's graph.
FIXED: Circuits = {
    bands.BandSums: BandCircuit,
    cgp.Accumulate: AccumulateCircuit,
    cgp.SlidingWindow: WindowCircuit,
    gp.GpFeatures: GpDatapath,
    levels.ClassifierBank: _bank,
    logic.Logic: LogicCircuit,  # the search synthesizes it again and again, gate for gate
    projection.Projection: ProjectionCircuit,
    stream.StateMachine: StateMachineCircuit,
    svm.LinearSvm: LinearCircuit,
    svm.PolynomialSvm: PolynomialCircuit,
    svm.RbfSvm: RbfCircuit,
    tally.Tally: TallyCircuit,
}
PROGRAMMABLE: Circuits = {
    boost.Boost: TreeArray,
    fur.Fur: FurArray,
    fur_switched.SwitchedFur: SwitchedFurArray,
    gp.GpFeatures: GpEngine,
    levels.ClassifierBank: _bank,
}


def circuit_of(stage: Stage, form: Form) -> AnyCircuit:
    """A stage without registers is fixed in either form."""
    is_programmable = form == "programmable" and bool(stage.registers())
    if own := (PROGRAMMABLE if is_programmable else FIXED).get(type(stage)):
        return own(stage, form)
    if is_programmable:
        raise InputError(f"the stage {stage.kind!r} has registers, but no programmable circuit")
    if isinstance(stage, Graph):
        return (GraphPipeline if stage.is_clocked else GraphLogic)(stage, form)
    if stage.takes.is_stream or stage.gives.is_stream:
        raise InputError(f"the stage {stage.kind!r} works on frames, so it needs its own circuit")
    if stage.latency(form):
        return GraphPipeline(stage, form)
    return VotingLogic(stage, form) if isinstance(stage, Voting) else GraphLogic(stage, form)
