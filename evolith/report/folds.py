"""A cross-validation, as a table and as a plot."""

from collections.abc import Mapping
from functools import partial

from matplotlib.axes import Axes

from evolith.flows.measure import AUC
from evolith.flows.score import Score
from evolith.report.beats import comparison_rows
from evolith.report.page import Grid, Section
from evolith.report.plot import BLUE, GREY, in_per_cent, plot, short
from evolith.report.wording import PLAIN_MEASURES, class_weights, figure
from evolith.search.folds import SUMMARISED, CrossValidation, Failure, pooled_beats, summary

_NAMES_SHOWN = 24  # characters, on the plot's axis


def caption(found: CrossValidation) -> str:
    text = (
        f"Cross-validation: the whole fit was repeated for each of {len(found.folds)} folds, "
        "and each example was held out once."
    )
    if (scores := _scores(found)) and scores[0].measure == "weighted accuracy":
        text += f" The class weights are {class_weights(scores[0], scores[0].labels)}."
    if _has_one_class(found):
        text += " Some folds hold only one class, so go by the figures of all folds together."
    for number, fold in enumerate(found.folds, 1):
        if isinstance(fold, Failure):
            text += f" Fold {number} is not in the mean: {fold.failure}."
    return text


def rows(found: CrossValidation) -> list[list[str]]:
    """The first row holds the headings."""
    if together := pooled_beats(scores := _scores(found)):
        named = {
            f"{number}: {', '.join(fold.groups)}".rstrip(": "): fold.beats
            for number, fold in enumerate(found.folds, 1)
            if isinstance(fold, Score) and fold.beats
        }
        return comparison_rows("fold", named | {"all together": together}, scores[0].positive)
    measure = _measure(found)
    headings = {name: AUC if name == "auc" else name.replace("_", " ") for name in SUMMARISED}
    shown = [name for name, heading in headings.items() if heading != measure]
    headings |= {"figure": measure, "trivial": "always one class"}

    def cells(values: Mapping[str, float | None]) -> list[str]:
        return [figure(values.get(n), measure if n == "trivial" else headings[n]) for n in shown]

    table = [["fold", "held out", *map(headings.__getitem__, shown)]]
    for number, fold in enumerate(found.folds, 1):
        examples = f"{fold.examples:,} examples" if isinstance(fold, Score) else "–"
        table.append([str(number), ", ".join(fold.groups) or examples, *cells(summary(fold))])
    table.append(["mean", "", *cells(found.mean)])
    table.append(["standard deviation", "", *cells(found.spread)])
    return [*table, ["all together", "", *cells(found.pooled)]]


def headline(found: CrossValidation) -> tuple[str, str]:
    measure, folds = _measure(found), len(found.folds)
    if pooled_beats(_scores(found)):
        return figure(found.pooled["figure"], measure), f"{measure} of {folds} folds together"
    if _has_one_class(found) and measure != AUC:
        own, trivial = (figure(found.pooled[name], measure) for name in ("figure", "trivial"))
        return own, f"{measure} of {folds} folds together; always one class: {trivial}"
    mean, spread = (figure(each["figure"], measure) for each in (found.mean, found.spread))
    trivial = figure(found.mean["trivial"], measure)
    return f"{mean} ± {spread}", f"{measure} over {folds} folds; always one class: {trivial}"


def section(found: CrossValidation) -> Section:
    seen = "The further apart that the dots lie, the less one held-out score can be trusted."
    picture = plot("Each fold's score", partial(_draw, found), seen)
    return Section("Cross-validation", [caption(found), Grid(rows(found)), picture])


def _scores(found: CrossValidation) -> list[Score]:
    return [fold for fold in found.folds if isinstance(fold, Score)]


def _has_one_class(found: CrossValidation) -> bool:
    return any(score.auc is None and not score.beats for score in _scores(found))


def _measure(found: CrossValidation) -> str:
    return next((score.measure for score in _scores(found)), "score")


def _draw(found: CrossValidation, axes: Axes) -> None:
    places = range(1, len(found.folds) + 1)
    for name, style, colour, label in (
        ("figure", "o", BLUE, "the fold's circuit"),
        ("trivial", "_", GREY, "always one class"),
    ):
        values = [getattr(fold, name, None) for fold in found.folds]
        known = [float("nan") if value is None else value for value in values]
        axes.plot(places, known, style, color=colour, markersize=9, label=label)
    if (mean := found.mean["figure"]) is not None:
        axes.axhline(mean, color=BLUE, linestyle="--", linewidth=1, label="mean")
    names = [short(", ".join(fold.groups), _NAMES_SHOWN + 1) for fold in found.folds]
    if all(0 < len(name) <= _NAMES_SHOWN for name in names):
        axes.set_xticks(places, names, rotation=90 * (len("".join(names)) > 50), parse_math=False)
    else:
        axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="held out", ylabel=_measure(found))
    if _measure(found) not in PLAIN_MEASURES:
        in_per_cent(axes.yaxis)
    axes.figure.legend(loc="outside upper center", ncols=3)
