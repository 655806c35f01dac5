"""What any stage costs: by its own estimate if it is listed here, or else as its graph does."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from evolith.cost import (
    alarm,
    boost,
    cgp,
    fur,
    gp,
    logic,
    lut,
    reference_features,
    stream,
    svm,
    tally,
)
from evolith.cost.cost import Cost
from evolith.cost.energy_table import EnergyTable
from evolith.cost.graph import classifier_cost, graph_cost, node_activities
from evolith.model.bounds import Form
from evolith.model.graph.bits import input_masks
from evolith.model.graph.graph import Graph
from evolith.model.port import Integers
from evolith.model.stage import Classifier, Stage
from evolith.model.stages.alarm import Alarm
from evolith.model.stages.bands import BandSums
from evolith.model.stages.boost import Boost
from evolith.model.stages.cgp import Accumulate, SlidingWindow
from evolith.model.stages.events import EventClassifier
from evolith.model.stages.fur import Fur
from evolith.model.stages.fur_switched import SwitchedFur
from evolith.model.stages.gp import GpFeatures
from evolith.model.stages.levels import ClassifierBank
from evolith.model.stages.logic import Logic
from evolith.model.stages.lut import LutNetwork
from evolith.model.stages.projection import Projection
from evolith.model.stages.svm import LinearSvm, PolynomialSvm, RbfSvm
from evolith.model.stages.tally import Tally


class Estimate(NamedTuple):
    """How one kind of stage is priced.

    `cost(stage, form, table, x)` is for one decision, given typical inputs `x`.
    `bits_read(stage, form)` gives a mask of the bits that matter in each input word; only those
    get a register. `is_prunable` says that each output has logic of its own, which synthesis
    removes if the next stage does not read it. `has_parent_gates` says that it has enough clock
    gates for synthesis to put parents above them.
    """

    cost: Callable[[Any, Form, EnergyTable, Integers], Cost]
    bits_read: Callable[[Any, Form], list[int]] = lambda stage, form: [-1] * len(stage.takes.words)
    is_prunable: bool = False
    has_parent_gates: bool = False


def estimate_for(stage: Stage) -> Estimate:
    return _ESTIMATES.get(type(stage), _BY_STEP if stage.kept() else _BY_GRAPH)


def stage_cost(stage: Stage, form: Form, table: EnergyTable, x: Integers) -> Cost:
    return estimate_for(stage).cost(stage, form, table, x)


def bits_read(stage: Stage, form: Form) -> list[int]:
    return estimate_for(stage).bits_read(stage, form)


def _lowered_cost(stage: Stage, form: Form, table: EnergyTable, x: Integers) -> Cost:
    graph, price = stage.lowered(), classifier_cost if isinstance(stage, Classifier) else graph_cost
    return price(graph, table, node_activities(graph, x.reshape(len(x), -1)))


def _lowered_bits_read(stage: Stage, form: Form) -> list[int]:
    masks = input_masks(stage.lowered(), votes=isinstance(stage, Classifier))
    by_word = np.array(masks, object).reshape(len(stage.takes.words), -1)  # × the frame's samples
    return list(np.bitwise_or.reduce(by_word, axis=1))


def _step_bits_read(stage: Stage, form: Form) -> list[int]:
    return input_masks(stage.lowered(), votes=False)[: len(stage.takes.words)]


def _graph_cost(graph: Graph, form: Form, table: EnergyTable, x: Integers) -> Cost:
    """On a stream, one copy serves every sample; its lowering has a copy for each."""
    return graph_cost(graph, table, node_activities(graph, x))


def _bank_cost(bank: ClassifierBank, form: Form, table: EnergyTable, x: Integers) -> Cost:
    level, total = min(int(x[0, -1]), len(bank.members) - 1), Cost()
    for number, member in enumerate(bank.members):
        if number == level or form == "programmable":
            total += stage_cost(member, form, table, x[:, :-1]).used(number == level)
    return total


def _alarm_cost(stage: Alarm, form: Form, table: EnergyTable, x: Integers) -> Cost:
    scorer = stage_cost(stage.plain() or stage.scorer, stage.scorer_form(form), table, x)
    return scorer + alarm.added_cost(stage, form, table)


def _alarm_bits_read(stage: Alarm, form: Form) -> list[int]:
    return bits_read(stage.plain() or stage.scorer, stage.scorer_form(form))


def _events_cost(stage: EventClassifier, form: Form, table: EnergyTable, x: Integers) -> Cost:
    """The gate or two on the scorer's result are left out."""
    return stage_cost(stage.scorer, form, table, x[:, 1:]) if stage.scorer else Cost()


def _events_bits_read(stage: EventClassifier, form: Form) -> list[int]:
    return [-1, *(bits_read(stage.scorer, form) if stage.scorer else ())]


_BY_GRAPH = Estimate(_lowered_cost, _lowered_bits_read)
_BY_STEP = Estimate(stream.stateful_cost, _step_bits_read)
_ESTIMATES: dict[type[Stage], Estimate] = {
    Accumulate: Estimate(cgp.accumulate_cost),
    Alarm: Estimate(_alarm_cost, _alarm_bits_read),
    BandSums: Estimate(reference_features.bands_cost, is_prunable=True, has_parent_gates=True),
    Boost: Estimate(boost.array_cost, boost.bits_read),
    ClassifierBank: Estimate(_bank_cost),
    EventClassifier: Estimate(_events_cost, _events_bits_read),
    Fur: Estimate(fur.array_cost, fur.bits_read),
    GpFeatures: Estimate(gp.features_cost, gp.bits_read, has_parent_gates=True),
    Graph: Estimate(_graph_cost, lambda graph, form: input_masks(graph, votes=False)),
    LinearSvm: Estimate(svm.linear_cost),
    Logic: Estimate(logic.logic_cost, logic.bits_read),
    LutNetwork: Estimate(lut.network_cost, lut.bits_read),
    PolynomialSvm: Estimate(svm.polynomial_cost),
    Projection: Estimate(
        reference_features.projection_cost, is_prunable=True, has_parent_gates=True
    ),
    RbfSvm: Estimate(svm.rbf_cost),
    SlidingWindow: Estimate(cgp.window_cost, cgp.window_bits_read),
    SwitchedFur: Estimate(fur.switched_cost, fur.switched_bits_read),
    Tally: Estimate(tally.tally_cost, tally.bits_read),
}
