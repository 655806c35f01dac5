"""Which circuit a stage gets: its own if it has one here, and otherwise its graph."""

from collections.abc import Callable
from typing import Any

from evolith.errors import InputError
from evolith.hw.alarm import AlarmCircuit, AlarmLogic
from evolith.hw.bands import BandCircuit
from evolith.hw.boost import TreeArray
from evolith.hw.cgp import AccumulateCircuit, WindowCircuit
from evolith.hw.circuit import AnyCircuit, Combinational
from evolith.hw.events import EventLogic
from evolith.hw.fur import FurArray, SwitchedFurArray
from evolith.hw.gp_datapath import GpDatapath
from evolith.hw.gp_engine import GpEngine
from evolith.hw.graph import GraphLogic, GraphPipeline, VotingLogic
from evolith.hw.levels import BankCircuit
from evolith.hw.logic import LogicCircuit
from evolith.hw.lut import lut_circuit
from evolith.hw.projection import ProjectionCircuit
from evolith.hw.stream import StateMachineCircuit
from evolith.hw.svm import LinearCircuit, PolynomialCircuit, RbfCircuit
from evolith.hw.tally import TallyCircuit
from evolith.model.bounds import Form
from evolith.model.graph.graph import Graph
from evolith.model.graph_builder import Builder
from evolith.model.stage import Stage, Voting
from evolith.model.stages import (
    alarm,
    bands,
    boost,
    cgp,
    events,
    fur,
    fur_switched,
    gp,
    levels,
    logic,
    lut,
    projection,
    stream,
    svm,
    tally,
)

_GIVE_MARGIN = lut.LutNetwork | svm.Svm | tally.Tally


def _bank(stage: levels.ClassifierBank, form: Form) -> AnyCircuit:
    return BankCircuit(stage, form, [circuit_of(member, form) for member in stage.members])


def _alarm(stage: alarm.Alarm, form: Form) -> AnyCircuit:
    if form == "fixed" and (plain := stage.plain()):
        return circuit_of(plain, form)
    own_form = stage.scorer_form(form)
    is_array = own_form == "programmable" and bool(stage.scorer.registers())
    if is_array or isinstance(stage.scorer, _GIVE_MARGIN):
        scorer = circuit_of(stage.scorer, own_form)
    else:
        builder = Builder(stage.takes, is_saved=False)
        margin = stage.lower_margin(builder, builder.all_inputs())
        scorer = circuit_of(builder.graph([margin], pipeline=stage.latency(form)), "fixed")
    if isinstance(scorer, Combinational) and not stage.hysteresis:
        return AlarmLogic(stage, form, scorer)
    return AlarmCircuit(stage, form, scorer)


def _events(stage: events.EventClassifier, form: Form) -> AnyCircuit:
    scorer = circuit_of(stage.scorer, form) if stage.scorer else None
    assert scorer is None or isinstance(scorer, Combinational)  # it keeps no state, takes no clock
    return EventLogic(stage, form, scorer)


Circuits = dict[type[Stage], Callable[[Any, Form], AnyCircuit]]

# Each takes frames, or is smaller than the stage's graph.
FIXED: Circuits = {
    alarm.Alarm: _alarm,
    bands.BandSums: BandCircuit,
    cgp.Accumulate: AccumulateCircuit,
    cgp.SlidingWindow: WindowCircuit,
    events.EventClassifier: _events,
    gp.GpFeatures: GpDatapath,
    levels.ClassifierBank: _bank,
    logic.Logic: LogicCircuit,  # the search synthesizes it again and again, gate for gate
    lut.LutNetwork: lut_circuit,
    projection.Projection: ProjectionCircuit,
    stream.StateMachine: StateMachineCircuit,
    svm.LinearSvm: LinearCircuit,
    svm.PolynomialSvm: PolynomialCircuit,
    svm.RbfSvm: RbfCircuit,
    tally.Tally: TallyCircuit,
}
PROGRAMMABLE: Circuits = {
    alarm.Alarm: _alarm,
    boost.Boost: TreeArray,
    events.EventClassifier: _events,
    fur.Fur: FurArray,
    fur_switched.SwitchedFur: SwitchedFurArray,
    gp.GpFeatures: GpEngine,
    levels.ClassifierBank: _bank,
    lut.LutNetwork: lut_circuit,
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
