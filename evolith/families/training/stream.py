"""From a set's continuous runs to always-on circuits."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import starmap

import numpy as np

from evolith.data.comparison import ABOUT_AS_ACCURATE, CLEARLY, leads
from evolith.data.decisions import CodedRuns
from evolith.data.runs import converters_of
from evolith.errors import InputError
from evolith.evo.stream.search import StreamResult, recommended, search
from evolith.evo.stream.task import GENERATIONS, StreamBudget, StreamTask
from evolith.families.examples import Examples, Inputs, Trained
from evolith.families.stream import StreamFamily
from evolith.model.port import Word
from evolith.model.scaling import Column, Scaling
from evolith.model.training import Checkpoint, Learning
from evolith.tools import progress

_SENSOR_BITS = 16  # few have more
_FEATURES_SHARE = 0.4  # of a budget: they then get an integrator each, and a classifier follows


def finished(examples: Examples, options: StreamFamily) -> Trained:
    """Circuits of many sizes, each with the small classifier that the search gave it."""
    if options.form == "programmable":
        raise InputError("--form: a stream's own classifier is fixed; add --model fur or boost")
    scaling, results = _searched(examples, options, 1.0)
    method = f"each {'subject' if examples.data.subject_count > 1 else 'stretch of time'} held out"

    def trained(rank: int, result: StreamResult) -> Trained:
        decided = result.validation_scores.argmax(axis=1)
        return Trained(
            scaling=scaling,
            stages=(result.machine, result.classifier),
            form="fixed",
            learning=_learning(result, examples),
            merit=examples.merit(examples.measure.score(examples.y, decided), method),
            validation_scores=result.validation_scores,
            is_favourite=True,
            rank=rank,
        )

    best, *others = starmap(trained, enumerate(results))
    return replace(best, alternatives=tuple(others))


def features(examples: Examples, options: StreamFamily) -> Inputs:
    """The integrators of the best circuit, for the user's own `--model`."""
    scaling, results = _searched(examples, options, _FEATURES_SHARE)
    return Inputs(scaling, (results[0].features,))


def _searched(
    examples: Examples, options: StreamFamily, share: float
) -> tuple[Scaling, list[StreamResult]]:
    data = examples.data
    if data.x.ndim != 3:
        raise InputError(f"{data.source}: these features need windows of a recording, not a table")
    if options.paper:
        raise InputError("--paper: the stream search is our own, and has no published form")
    scaling = scaling_of(examples, options)
    runs, codes = CodedRuns.of(scaling, data)
    if runs.note:
        progress.announce(runs.note)
    if runs.beats:
        progress.announce(
            "The windows do not all have an annotated beat at one place, so the circuit will "
            "classify windows, and find no beats. To make it find them, save the set with beat_at."
        )
    task = StreamTask(
        runs=codes,
        word=scaling.word,
        run_of=runs.run,
        end_of=runs.last,
        y=examples.y,
        classes=examples.classes,
        window=data.samples,
        table=options.energy_table(),
        class_weights=examples.measure.weights,
        subjects=data.subject_indices() if data.subject_count else None,
        rate_hz=data.rate_hz,
        budget=budget_of(options, data.decisions_hz, share),
        generations=options.generations or GENERATIONS,
        seed=options.seed,
    )
    ranked = list(_ranked(search(task, options.jobs)))
    if not options.has_budget:
        ranked.sort(key=partial(_gates_if_as_accurate, ranked[0], examples))
    return scaling, ranked


def scaling_of(examples: Examples, options: StreamFamily) -> Scaling:
    """A converter's integers go in as they are, unless `--input-bits` is too few for them."""
    asked = Word(bits=options.input_bits, signed=True)
    if converters := converters_of(examples.data):
        word = Word.holding(min(c.low for c in converters), max(c.high for c in converters))
        if "input_bits" in options.given:
            word = word.replace(bits=asked.bits)
        elif word.bits < _SENSOR_BITS and not all(c.is_stated for c in converters):
            word = word.replace(
                bits=word.bits + 1
            )  # later data may pass a range that was only seen
        if all(word.low <= each.low and each.high <= word.high for each in converters):
            pairs = zip(examples.data.columns, converters, strict=True)
            columns = (Column(name=name, gain=c.gain, offset=c.offset) for name, c in pairs)
            return Scaling(columns=tuple(columns), word=word, is_as_recorded=True)
    return examples.scaled(asked).scaling.replace(samples=None)


def budget_of(options: StreamFamily, decisions_hz: float | None, share: float) -> StreamBudget:
    powers_nw = [options.max_power_nw]
    if options.max_energy_pj and decisions_hz:
        powers_nw.append(options.max_energy_pj * decisions_hz / 1e3)
    power_nw = min(filter(None, powers_nw), default=None)
    return StreamBudget(
        gates=options.gates_to_aim_for and int(np.ceil(share * options.gates_to_aim_for)),
        area_um2=options.max_area_um2 and share * options.max_area_um2,
        power_nw=power_nw and share * power_nw,
    )


def _ranked(results: list[StreamResult]) -> Iterator[StreamResult]:
    """The one to take, and then the one to take if synthesis finds that over the budget."""
    while results:
        yield (best := recommended(results))
        results = [each for each in results if each is not best]


def _gates_if_as_accurate(best: StreamResult, examples: Examples, result: StreamResult) -> float:
    """On an easy task more terms still lower the loss, though they mend hardly any decision."""
    ours, theirs = (each.validation_scores.argmax(axis=1) == examples.y for each in (result, best))
    weights = np.take(examples.measure.weights, examples.y)
    is_shown = leads(ABOUT_AS_ACCURATE + ours - theirs, weights, CLEARLY, examples.data.clusters())
    return result.gates if is_shown else np.inf


def _learning(result: StreamResult, examples: Examples) -> Learning:
    refined = ", then CGP with stateful functions" * (result.method == "evolved")
    return Learning(
        method=f"greedy selection{refined}",
        step="gate count",
        measure=examples.measure.name,
        curve=tuple(Checkpoint(step=n, training=a, validation=b) for n, a, b in result.curve),
        stopped_at=result.gates,
    )
