"""What the reports of gp-ecg and gp-eeg share: feature quality by primitives and by shape."""

from collections.abc import Mapping

from matplotlib.axes import Axes

from evolith.flows.studies.folder import Row, means
from evolith.flows.studies.genes import PRIMITIVE_SETS, SHAPES
from evolith.flows.studies.runner import Study
from evolith.report.page import Grid, Plot, Section
from evolith.report.plot import plot
from evolith.report.studies.output import beside, points
from evolith.report.wording import joules

Shape = tuple[int, int]  # genes and depth
_PUBLISHED_SHAPE = 20, 7  # of the primitive sets


def by_shape(table: str) -> dict[Shape, list[float]]:
    """A paper's table, typed as a line of figures for each shape: genes, depth and the rest."""
    lines = (line.split() for line in table.strip().splitlines())
    return {(int(genes), int(depth)): list(map(float, rest)) for genes, depth, *rest in lines}


def primitive_sets(study: Study, figure: int, published: Mapping[str, float]) -> list[Section]:
    found = means(study.results.where(experiment=PRIMITIVE_SETS), ["primitives"], "feature_quality")
    qualities = {name: row["feature_quality"] for (name,), row in found.items()}
    if not qualities:
        return []
    size = study.size
    published = published if (size.set_genes, size.set_depth) == _PUBLISHED_SHAPE else {}
    table = [["Primitives", "Feature quality, %"]]
    for name in sorted(qualities, key=lambda name: -qualities[name]):
        known = published.get("+".join(sorted(name.split("+"))))
        table.append([name, beside(points(qualities[name]), known)])

    def draw(axes: Axes) -> None:
        axes.barh(list(qualities), [100 * quality for quality in qualities.values()])
        axes.invert_yaxis()
        axes.set(xlabel="feature quality, %")

    title = f"Primitive sets, {size.set_genes} genes of depth {size.set_depth} (Fig. {figure})"
    note = (
        "In brackets are the paper's figures, for 20 genes of depth 7. Our copy lacks the plot, so "
        "only those that its text states are here."
    )
    bars = plot("Quality by primitives", draw, height=1 + len(qualities) / 5)
    return [Section(title, [note, Grid(table), bars])]


def shape_means(study: Study, *columns: str) -> dict[Shape, dict[str, Row]]:
    """For each shape and classifier, the means over data sets and repeats."""
    rows, by = study.results.where(experiment=SHAPES), ["genes", "depth", "classifier"]
    shapes: dict[Shape, dict[str, Row]] = {}
    for (genes, depth, name), row in means(
        rows, by, "feature_quality", "features_pj", *columns
    ).items():
        shapes.setdefault((genes, depth), {})[name] = row
    return shapes


def features_table(
    shapes: Mapping[Shape, Mapping[str, Row]], published: Mapping[Shape, list[float]], unit: str
) -> Grid:
    """The paper's lines begin with the energy, in `unit`, and the feature quality."""
    table = [["Genes × depth", "Quality, %", "Our circuit, estimated", "The paper's MSP430"]]
    for shape, found in shapes.items():
        energy, quality = published.get(shape, [None] * 2)[:2]
        ours = beside(points(found["aware"]["feature_quality"]), quality)
        theirs = "–" if energy is None else f"{energy:.2f} {unit}"
        table.append([name_of(shape), ours, joules(found["aware"]["features_pj"]), theirs])
    return Grid(table)


def name_of(shape: Shape) -> str:
    return "{} × {}".format(*shape)


def quality_plot(shapes: Mapping[Shape, Mapping[str, Row]]) -> Plot:
    def draw(axes: Axes) -> None:
        for genes in dict.fromkeys(genes for genes, _ in shapes):
            depths = sorted(depth for count, depth in shapes if count == genes)
            qualities = [100 * shapes[genes, d]["aware"]["feature_quality"] for d in depths]
            axes.plot(depths, qualities, "o-", label=f"genes: {genes}")
            axes.set_xticks(depths)
        axes.set(xlabel="gene depth", ylabel="feature quality, %")
        axes.legend()

    return plot("Quality by genes and depth", draw)
