"""Every kind of stage: its data, its exact behaviour and its graph."""

from evolith.model.graph.graph import Graph, GraphClassifier
from evolith.model.stage import Stage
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

# What a saved design may hold.
KINDS: list[type[Stage]] = [
    Graph,
    GraphClassifier,
    alarm.Alarm,
    bands.BandSums,
    boost.Boost,
    cgp.Accumulate,
    cgp.SlidingWindow,
    events.EventClassifier,
    fur.Fur,
    fur_switched.SwitchedFur,
    gp.GpFeatures,
    levels.ClassifierBank,
    logic.Logic,
    lut.LutNetwork,
    projection.Projection,
    stream.StateMachine,
    svm.LinearSvm,
    svm.PolynomialSvm,
    svm.RbfSvm,
    tally.Tally,
]
