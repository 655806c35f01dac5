"""Growing or shrinking a saved FUR array, and letting it recover."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.inputs import Data, data_for
from evolith.data.objective import Measure, Objective
from evolith.data.split import Split, validation_splits
from evolith.data.unseen import Novelty, training_record, training_split
from evolith.errors import InputError
from evolith.evo.fur.resize import Scheme, resized
from evolith.evo.fur.search import FurTask
from evolith.families.fur import MAX_ROWS
from evolith.families.option import option
from evolith.families.retraining import objective_of
from evolith.families.settings import Settings
from evolith.families.training import fur as family
from evolith.flows import board
from evolith.flows.score import Score, score
from evolith.model.design import Design
from evolith.model.stages.fur import Fur
from evolith.model.stages.fur_switched import SwitchedFur, Write
from evolith.model.training import Checkpoint, Learning, Training


class _Resize(Settings):
    rows: int = option(1, "Rows for each class.", least=1, most=MAX_ROWS)
    capacity: int | None = option(None, "Rows that are built.", least=1, most=MAX_ROWS)
    scheme: Scheme = option("joint", "Which rows go or come.")
    generations: int | None = option(None, "The most to run.", least=0)


@dataclass(frozen=True, kw_only=True)
class Resizing:
    design: Design
    before: Score
    at_once: Score  # with the new rows, before any evolution
    after: Score
    writes: list[Write] | None  # from the old circuit to the new, if it is the same hardware
    while_running: bool  # whether inputs may flow during those writes


def resize(
    design: Design,
    data: Data,
    rows: int,
    *,
    scheme: str = "joint",
    generations: int | None = None,
    capacity: int | None = None,
    paper: bool = False,
    port: str | None = None,
    seed: int = 0,
    jobs: int = 1,
) -> Resizing:
    """Remove or add rows, and evolve on from there. `generations=0` only removes or adds.

    Given the data of the fit, its held-out part stays held out. Other data is all trained on.
    With `capacity` the result is hardware of that many rows a class, of which `rows` are on.
    A board on the serial port `port` that holds such hardware is left running the result.
    """
    asked = _Resize(rows=rows, capacity=capacity, generations=generations, paper=paper)
    options = asked.replace(scheme=scheme, seed=seed, jobs=jobs)
    old = design.classifier
    if not isinstance(old, Fur | SwitchedFur):
        raise InputError(f"only a FUR array can be resized, and this is {old.summary()}")
    fur = old.running() if isinstance(old, SwitchedFur) else old
    built = old if isinstance(old, SwitchedFur) and capacity in (None, old.array.rows) else None
    capacity = built.array.rows if built else capacity
    if capacity and rows > capacity:
        raise InputError(
            f"--rows: the hardware has {capacity} a class; build new with --capacity {rows} or more"
        )
    if port and not (built and design.form == "programmable"):
        raise InputError(
            "--port: only an array with row switches can be resized on a board, within its "
            "capacity; make one with --capacity, and build that"
        )

    dataset = data_for(design, data, labelled=True)
    train = Novelty.of(design, dataset).for_training
    x, y = design.features(design.scaling.codes(train.x)), train.class_indices(design.labels)
    if len(missing := np.setdiff1d(np.arange(fur.classes), y)):
        raise InputError(f"{train.source}: it has no example of {design.labels[missing[0]]!r}")
    if port:  # before the search, so that a wrong board costs no time
        board.load(port, design, design.scaling.codes(dataset.x))
    objective: Objective = "accuracy" if paper else objective_of(design)
    measure = Measure.of(y, fur.classes, objective)
    weights = None if paper else np.array(measure.weights)
    start = resized(fur, rows, options.scheme, x, y, np.random.default_rng(seed), weights)

    curve = (Checkpoint(step=0, training=measure.score(y, start.run(x)[:, 0])),)
    stage = start
    learning = Learning(method="no evolution", measure=measure.name, curve=curve, stopped_at=0)
    if generations != 0:
        shape: dict[str, Any] = {"classes": fur.classes, "rows": rows, "units": fur.units}
        task = FurTask(
            x=x, y=y, word=fur.word, seed=seed, objective=objective, start=start, **shape
        )
        splits = [] if paper else validation_splits(train, family.split_count(task), seed)
        stage, learning = family.evolved(task, splits, generations, paper=paper, jobs=jobs)
    method = f"{fur.rows} to {rows} rows by the {scheme} scheme, then {learning.method}"
    record = _record(design, dataset, learning.replace(method=method), seed)
    # The classes may be weighed anew, and all three scores must be by the same measure.
    named = objective if isinstance(objective, str) else None
    weighing = {"objective": named, "class_weights": measure.weights}
    record = record.replace(**weighing)
    old_record = design.training and design.training.replace(**weighing)

    def design_of(array: Fur) -> Design:
        last: Fur | SwitchedFur = array
        if capacity:
            last = built.loaded(array) if built else SwitchedFur.holding(array, capacity)
        form = "programmable" if capacity else design.form
        return design.replace(stages=(*design.stages[:-1], last), form=form, training=record)

    new = design_of(stage)
    if port:
        board.load(port, new, design.scaling.codes(dataset.x))
    writes, while_running = None, False
    if built and design.form == "programmable":
        own, while_running = built.writes_to(built.loaded(stage))
        first = len(design.registers()) - len(built.registers())
        writes = [(first + address, value) for address, value in own]
    return Resizing(
        design=new,
        before=score(design.replace(training=old_record), dataset),
        at_once=score(design_of(start), dataset),
        after=score(new, dataset),
        writes=writes,
        while_running=while_running,
    )


def _record(design: Design, data: Dataset, learning: Learning, seed: int) -> Training:
    """A front, folds and a confirmed budget were the old array's, so they go."""
    earlier = design.training
    if earlier and training_split(design, data):
        return earlier.replace(learning=learning, front=None, confirmed=None, folds=())
    rows = np.arange(len(data))
    record = training_record(data, Split(rows, rows[:0], "no held-out part"), learning, seed)
    # What it kept of the old array has seen the old examples.
    return record.replace(witnesses=record.witnesses + (earlier.witnesses if earlier else ()))
