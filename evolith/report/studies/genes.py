"""What the reports of gp-ecg and gp-eeg share: figures by primitives, and by genes and depth."""

import csv
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from matplotlib.axes import Axes

from evolith.report.page import Grid, Plot, Section
from evolith.report.plot import plot
from evolith.report.studies.cells import beside, points
from evolith.report.wording import joules
from evolith.studies.folder import Row, means
from evolith.studies.genes import CLASSIFIERS, PRIMITIVE_SETS, SHAPES
from evolith.studies.runner import Study

Shape = tuple[int, int]  # genes and depth
Tests = Callable[[Shape, str], dict[str, str]]  # more cells for a classifier, by their headings
_PUBLISHED_SHAPE = 20, 7  # of the primitive sets
_PUBLISHED_MEASURES = 3
_QUALITIES = "feature_quality", "training_quality"
LEADING = {"weighted_accuracy": "Weighted accuracy, %", "trivial": "Always one class, %"}
_LEADING_NOTE = (
    "Weighted accuracy is what the fits optimise, and is at each classifier's own threshold."
)


@dataclass(frozen=True, kw_only=True)
class Case:
    """One of the paper's two case studies, with its figures as it prints them."""

    figure: int
    sets: Mapping[str, str]  # feature qualities, by primitives in alphabetical order
    table: int  # its number in the paper, and in the name of our copy beside this file
    energy_unit: str
    measures: Mapping[str, str]  # columns of the results, and their headings; the paper's first
    reference: str
    baseline: str  # its measures
    note: str

    def published(self, shape: Shape) -> list[str]:
        """The energy, the quality, and the measures aware and unaware."""
        _, *lines = Path(__file__).with_name(f"gp_table_{self.table}.csv").read_text().splitlines()
        return next((rest for g, d, *rest in csv.reader(lines) if (int(g), int(d)) == shape), [])

    def cells(self, mean: Row, published: list[str]) -> list[str]:
        ours = (_figure(mean[name], heading) for name, heading in self.measures.items())
        pairs = zip_longest(ours, published[:_PUBLISHED_MEASURES])
        return [*(points(mean[name]) for name in LEADING), *(beside(*pair) for pair in pairs)]


def case_sections(study: Study, case: Case, tests: Tests = lambda *_: {}) -> list[Section]:
    rows, by = study.results.where(experiment=SHAPES), ("genes", "depth", "classifier")
    found = means(rows, by, *_QUALITIES, "features_pj", *LEADING, *case.measures)
    shapes = {key[:2]: mean for key, mean in found.items() if key[2] == "aware"}
    baseline = case.cells(found[*next(iter(shapes)), "baseline"], case.baseline.split())
    headings = [*LEADING.values(), *case.measures.values()]

    def inference(number: int, name: str) -> Section:
        table = [["Genes × depth", *headings, *tests(next(iter(shapes)), name)]]
        for shape in shapes:
            published = case.published(shape)[2 + _PUBLISHED_MEASURES * number :]
            cells = case.cells(found[*shape, name], published)
            table.append([_name(shape), *cells, *tests(shape, name).values()])
        return Section(
            f"Inference that is {name} of the errors (Table {case.table})", [Grid(table)]
        )

    return [
        *_primitive_sets(study, case),
        Section(
            f"Features by genes and depth (Table {case.table})",
            [_features(shapes, case), _quality_plot(shapes)],
        ),
        Section(
            f"Inference on the baseline: {case.reference}",
            [
                case.note,
                _LEADING_NOTE,
                Grid([["Data sets", *headings], [str(len(study.data)), *baseline]]),
            ],
        ),
        *(inference(*each) for each in enumerate(CLASSIFIERS[1:])),
    ]


def _primitive_sets(study: Study, case: Case) -> list[Section]:
    found = means(study.results.where(experiment=PRIMITIVE_SETS), ["primitives"], *_QUALITIES)
    if not found:
        return []
    ranked = sorted(found.items(), key=lambda each: -each[1]["feature_quality"])
    shape = study.size.set_genes, study.size.set_depth
    published = case.sets if shape == _PUBLISHED_SHAPE else {}
    table = [["Primitives", "Quality, %", "In training"]]
    for (name,), mean in ranked:
        table.append([name, *_qualities(mean, published.get("+".join(sorted(name.split("+")))))])

    def draw(axes: Axes) -> None:
        axes.barh([row[0] for row in table[1:]], [100 * m["feature_quality"] for _, m in ranked])
        axes.invert_yaxis()
        axes.margins(y=0.01)
        axes.set(xlabel="feature quality, %")

    title = f"Primitive sets, {shape[0]} genes of depth {shape[1]} (Fig. {case.figure})"
    note = (
        "In brackets are the paper's figures, for 20 genes of depth 7. Our copy lacks the plot, so "
        "only those that its text states are here."
    )
    bars = plot(
        "Quality by primitives",
        draw,
        "Each bar is one set of operators. Longer is better.",
        height=1 + len(ranked) / 5,
    )
    return [Section(title, [note, Grid(table), bars])]


def _features(shapes: Mapping[Shape, Row], case: Case) -> Grid:
    table = [["Genes × depth", "Quality, %", "In training", "Our engine", "The paper's MSP430"]]
    for shape, mean in shapes.items():
        energy, quality = case.published(shape)[:2] or (None, None)
        theirs = f"{energy} {case.energy_unit}" if energy else "–"
        table.append(
            [_name(shape), *_qualities(mean, quality), joules(mean["features_pj"]), theirs]
        )
    return Grid(table)


def _quality_plot(shapes: Mapping[Shape, Row]) -> Plot:
    def draw(axes: Axes) -> None:
        for genes in dict.fromkeys(genes for genes, _ in shapes):
            depths = sorted(depth for count, depth in shapes if count == genes)
            qualities = [100 * shapes[genes, depth]["feature_quality"] for depth in depths]
            axes.plot(depths, qualities, "o-", label=f"genes: {genes}")
            axes.set_xticks(depths)
        axes.set(xlabel="gene depth", ylabel="feature quality, %")
        axes.legend()

    return plot(
        "Quality by genes and depth",
        draw,
        "How much deeper genes, and more of them, raise the quality.",
    )


def _qualities(mean: Row, published: str | None) -> list[str]:
    return [beside(points(mean["feature_quality"]), published), points(mean["training_quality"])]


def _figure(value: float | None, heading: str) -> str:
    return points(value) if value is None or heading.endswith("%") else f"{value:.2f}"


def _name(shape: Shape) -> str:
    return "{} × {}".format(*shape)
