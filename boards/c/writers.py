"""Which C a stage gets: its own if it has a writer here, and otherwise its graph's."""

from collections.abc import Callable
from typing import Any

from evolith.boards.c.bands import write_bands
from evolith.boards.c.cgp import write_accumulate, write_window
from evolith.boards.c.function import Function
from evolith.boards.c.gp import write_gp
from evolith.boards.c.graph import write_graph
from evolith.boards.c.logic import write_logic
from evolith.boards.c.lut import write_lut
from evolith.boards.c.projection import write_projection
from evolith.boards.c.svm import write_linear, write_polynomial, write_rbf
from evolith.errors import InputError
from evolith.model.graph.graph import Graph
from evolith.model.port import Port
from evolith.model.stage import Stage
from evolith.model.stages import alarm, bands, cgp, events, gp, levels, logic, lut, projection, svm


def _write_bank(stage: levels.ClassifierBank, f: Function) -> None:
    *features, level = f.given.words
    with f.block(f"switch (x[{len(features)}])"):
        for number, member in enumerate(stage.members):
            own = function_of(
                f"{f.name}_level{number}", member, Port(words=tuple(features)), f.x_type
            )
            f.include(own)
            if number == len(stage.members) - 1:
                f.add(f"default: {own.name}(x, y);")
            elif number <= level.high:
                f.add(f"case {number}: {own.name}(x, y); break;")


def _write_events(stage: events.EventClassifier, f: Function) -> None:
    """The scorer runs only at an event."""
    f.add(f"y[0] = ({f.y_type})x[0];")
    if stage.scorer:
        own = function_of(f"{f.name}_scorer", stage.scorer, Port(words=f.given.words[1:]), f.x_type)
        f.include(own)
        with f.block("if (x[0])"):
            f.add(f"{own.y_type} best;", f"{own.name}(x + 1, &best);")
            f.add(f"y[0] = ({f.y_type})(best + 1);")


# Each takes frames, or is faster or far shorter than the stage's graph.
WRITERS: dict[type[Stage], Callable[[Any, Function], None]] = {
    bands.BandSums: write_bands,
    cgp.Accumulate: write_accumulate,
    cgp.SlidingWindow: write_window,
    events.EventClassifier: _write_events,
    gp.GpFeatures: write_gp,
    levels.ClassifierBank: _write_bank,
    logic.Logic: write_logic,
    lut.LutNetwork: write_lut,
    projection.Projection: write_projection,
    svm.LinearSvm: write_linear,
    svm.PolynomialSvm: write_polynomial,
    svm.RbfSvm: write_rbf,
}


def function_of(name: str, stage: Stage, given: Port, x_type: str) -> Function:
    if isinstance(stage, alarm.Alarm):  # so that an SVM keeps its loops
        stage = stage.plain() or stage
    on_frames = stage.takes.is_stream or stage.gives.is_stream
    if on_frames and type(stage) not in WRITERS and not isinstance(stage, Graph):
        raise InputError(f"the stage {stage.kind!r} works on frames, so it needs its own C")
    function = Function(name, stage, given, x_type)
    WRITERS.get(type(stage), write_graph)(stage, function)
    return function
