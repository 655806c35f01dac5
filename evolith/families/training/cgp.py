"""`--model cgp`."""

import numpy as np

from evolith.data.dataset import Dataset, Indices
from evolith.data.metrics import lucky_auc, measure
from evolith.data.split import Split, validation_splits
from evolith.errors import InputError
from evolith.evo.cgp.campaign import Detector, DetectorSearch
from evolith.evo.cgp.threshold import thresholded
from evolith.families.cgp import CgpOptions
from evolith.families.examples import Examples, Inputs, Merit, Trained
from evolith.families.training.cgp_functions import function_set
from evolith.flows.measure import AUC, CHANCE_AUC
from evolith.model.port import Integers, Word
from evolith.model.scaling import are_codes
from evolith.model.training import Checkpoint, Learning
from evolith.tools import progress

_PUBLISHED_GENERATIONS, _GENERATIONS = 10_000, 5000
_RESTARTS = 16  # at each budget, shared among the classes
_SPLITS_SEEN = 8
_ENOUGH_SUBJECTS = 5


def inputs_of(examples: Examples, options: CgpOptions) -> Inputs:
    """Signed codes, unless the data are whole numbers that only an unsigned word holds."""
    if examples.features:
        return examples.features
    word = Word(bits=options.input_bits)
    counts = all(are_codes(x[~np.isnan(x)], word) for x in examples.data.batches())
    return examples.scaled(word.replace(signed=not counts), whole_range=options.paper)


def _longest_window(options: CgpOptions, samples: int | None) -> int:
    most = ((samples or 0) + 1) // 2
    if options.given.get("window_registers", 0) > most:
        cause = (
            f"{most} is the most for frames of {samples} samples" if most else "a table has none"
        )
        progress.announce(f"--window-registers: {cause}.")
    return min(options.window_registers, most)


def campaign_of(
    examples: Examples, inputs: Inputs, options: CgpOptions, most_pj: float
) -> DetectorSearch:
    """`most_pj` is for one detector of every class together."""
    targets = [examples.positive] if examples.classes == 2 else list(range(examples.classes))
    samples = inputs.gives.samples
    generations = _PUBLISHED_GENERATIONS if options.paper else _GENERATIONS
    table = options.energy_table()
    return DetectorSearch(
        port=inputs.gives,
        x=inputs.run(examples.data),
        y=examples.y,
        targets=targets,
        split=_validation(examples, options.seed),
        table=table,
        functions=function_set(options.components or (), table),
        decisions_hz=examples.data.decisions_hz,
        most_pj=most_pj / len(targets),
        window=_longest_window(options, samples),
        budgets=options.budgets,
        restarts=options.restarts or max(2, _RESTARTS // len(targets) // 2 * 2),
        generations=options.generations or generations,
        predictors=options.predictors,
        paper=options.paper,
        seed=options.seed,
    )


def train(examples: Examples, options: CgpOptions) -> Trained:
    if options.form == "programmable" and not examples.features:
        raise InputError("--form: CGP has only the fixed form")
    inputs = inputs_of(examples, options)
    campaign = campaign_of(examples, inputs, options, options.max_energy_pj or np.inf)
    selections = list(campaign.selections(campaign.detectors(options.jobs)))
    calibrating, candidates = threshold_rows(examples.data, campaign.split), []
    with progress.task("Setting thresholds", len(selections)) as advance:
        for committees in selections:
            candidates.append(_candidate(examples, inputs, campaign, committees, calibrating))
            advance(1)
    return Trained.among(candidates)


def _validation(examples: Examples, seed: int) -> Split:
    """The split that leaves the most of every class to evolve on: subjects can differ widely."""
    y, everything = examples.y, np.arange(len(examples.y))
    return max(
        validation_splits(examples.data, _SPLITS_SEEN, seed),
        key=lambda split: (np.bincount(y[split.train]) / np.bincount(y)).min(),
        default=Split(everything, everything, "the training examples, which cannot be split"),
    )


def threshold_rows(data: Dataset, split: Split) -> Indices:
    """The validation examples. If they are only a few of the subjects, the others join them:
    sums scale from subject to subject, and a threshold that suits one misses the rest."""
    if data.groups is None:
        return split.test
    validating, subjects = (len(np.unique(each)) for each in (data.groups[split.test], data.groups))
    return np.arange(len(data)) if validating < min(subjects, _ENOUGH_SUBJECTS) else split.test


def _candidate(
    examples: Examples,
    inputs: Inputs,
    campaign: DetectorSearch,
    committees: list[list[Detector]],
    calibrating: Indices,
) -> Trained:
    stages, y = campaign.stages(committees), examples.y
    sums = np.column_stack([campaign.sums(members) for members in committees])
    own = sums[calibrating], y[calibrating], examples.positive, examples.objective
    classifier = thresholded(stages[-1].gives, *own)
    return Trained(
        scaling=inputs.scaling,
        stages=(*inputs.stages, *stages, classifier),
        form="fixed",
        learning=_learning([member for members in committees for member in members], campaign),
        merit=_merit(examples, classifier.scores(sums), campaign.split),
    )


def _merit(examples: Examples, scores: Integers, split: Split) -> Merit:
    """The AUC that the detectors evolved for, unless the user named an objective."""
    y, decided, (trained, held, method) = examples.y, scores.argmax(axis=1), split
    if isinstance(examples.objective, str):
        own = examples.measure
        validation, training = (own.score(y[rows], decided[rows]) for rows in (held, trained))
        scale = own.name, own.trivial(y[held]), own.chance(y[held])
        return Merit(validation, training, *scale, method)
    validation, training = (
        measure(y[rows], decided[rows], scores[rows], examples.positive).auc or 0.0
        for rows in (held, trained)
    )
    return Merit(validation, training, AUC, CHANCE_AUC, lucky_auc(y[held]), method)


def _learning(detectors: list[Detector], campaign: DetectorSearch) -> Learning:
    logbooks = [detector.result.logbook for detector in detectors]
    generations = max(logbooks, key=len).select("generation")  # Ctrl-C leaves some shorter
    padded = [
        np.pad(logbook.select("fitness"), (0, len(generations) - len(logbook)), "edge")
        for logbook in logbooks
    ]
    steps = zip(generations, np.mean(padded, axis=0).tolist(), strict=True)
    method = "co-evolved CGP" if campaign.window else "CGP"
    return Learning(
        method=method + ", as published" * campaign.paper,
        measure="AUC" if len(detectors) == 1 else f"mean AUC of {len(detectors)} runs",
        curve=tuple(Checkpoint(step=n, training=round(auc, 5)) for n, auc in steps if auc >= 0),
        stopped_at=generations[-1],
    )
