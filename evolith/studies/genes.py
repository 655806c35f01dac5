"""What gp-ecg and gp-eeg share: their grid, and one fit of the published GP."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field

from evolith.cost.gp import features_pj
from evolith.data.dataset import Dataset
from evolith.flows.approximation import as_features, gp_stage, paper_quality, unaware_scores, views
from evolith.flows.measure import measure_for
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.stages.gp_primitives import PRIMITIVES
from evolith.search.fit import fit
from evolith.studies.experiment import Count, Experiment, Listed, Several
from evolith.studies.folder import Row
from evolith.synth.energy_tables import energy_table

PRIMITIVE_SETS, SHAPES = "primitives", "genes and depth"
CLASSIFIERS = ("baseline", "aware", "unaware")
_PAIRS = tuple(map("+".join, combinations(PRIMITIVES, 2)))
_ESTIMATED = 128  # examples, from which an estimate takes its activities


def _known(primitives: str) -> str:
    if not set(primitives.split("+")) <= set(PRIMITIVES):
        raise ValueError(f"join some of {', '.join(PRIMITIVES)} with +")
    return primitives


Primitives = Annotated[str, AfterValidator(_known)]
Genes = Annotated[Count, Field(le=64)]
Depth = Annotated[Count, Field(le=10)]


class Fitted(NamedTuple):
    """On the test part. A margin is the positive class's score less the other's."""

    design: Design
    features: Row  # their quality, and their circuit's dynamic energy by the table
    margins: dict[str, Integers]  # by classifier
    alarms: dict[str, NDArray[np.bool_]]


class GeneGrid(Experiment):
    """Our copy of the paper does not say which ten pairs of primitives it tried, so all are."""

    sets: Listed[Primitives] = (*PRIMITIVES, *_PAIRS, "+".join(PRIMITIVES))
    set_genes: Genes = 20
    set_depth: Depth = 7
    primitives: Primitives  # of the grid of genes and depths
    genes: Several[Genes] = (1, 5, 10, 20)
    depths: Several[Depth] = (2, 3, 4, 5, 6, 7)
    repeats: Count = 5
    population: int = Field(default=500, ge=2, le=5000)
    generations: Count = 1000

    def points(self) -> Iterator[Row]:
        for primitives in self.sets:
            shape = {"genes": self.set_genes, "depth": self.set_depth, "repeat": 0}
            yield {"experiment": PRIMITIVE_SETS, "primitives": primitives, **shape}
        for genes, depth, repeat in product(self.genes, self.depths, range(self.repeats)):
            shape = {"genes": genes, "depth": depth, "repeat": repeat}
            yield {"experiment": SHAPES, "primitives": self.primitives, **shape}

    def fitted(self, train: Dataset, test: Dataset, point: Row, **options: Any) -> Fitted:
        """`baseline` is trained and run on the reference, and `unaware` is that one run on the
        genes. `aware` is trained on the genes."""
        design = fit(
            train,
            features="gp",
            model="svm",
            paper=True,
            holdout=0,
            primitives=point["primitives"].split("+"),
            genes=point["genes"],
            gene_depth=point["depth"],
            population=self.population,
            generations=self.generations,
            seed=self.seed_for(point["repeat"]),
            **options,
        )
        stage, (features, reference) = gp_stage(design), views(design, test)
        assert stage and reference is not None
        rounded = as_features(reference, stage)
        codes = design.scaling.codes(test.x)
        scores = (
            unaware_scores(stage, rounded),
            design.scores(codes),
            unaware_scores(stage, features),
        )
        positive, margins, alarms = design.labels.index(design.positive), {}, {}
        for name, own in zip(CLASSIFIERS, scores, strict=True):
            assert own is not None
            margins[name] = own[:, positive] - own[:, 1 - positive]
            alarms[name] = own.argmax(axis=1) == positive
        learnt, wanted = views(design, train)
        assert wanted is not None
        figures = {
            "feature_quality": float(paper_quality(reference, features).mean()),
            "training_quality": float(paper_quality(wanted, learnt).mean()),
            "features_pj": features_pj(stage, design.form, energy_table(), codes[:_ESTIMATED]),
        }
        return Fitted(design, figures, margins, alarms)


def scored(design: Design, test: Dataset, alarms: NDArray[np.bool_]) -> Row:
    """In the measure that the fit optimised, beside a circuit that always gives one class."""
    truth, positive = test.class_indices(design.labels), design.labels.index(design.positive)
    measure, decided = measure_for(design, truth), np.where(alarms, positive, 1 - positive)
    return {"weighted_accuracy": measure.score(truth, decided), "trivial": measure.trivial(truth)}
