"""`table_energy_pj` against the gate-level energy, for tallies and the logic evolved from them."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

import numpy as np
from sklearn.datasets import load_iris

from benchmarks.agreement import DESIGNS, Case, judge
from benchmarks.common import Table, pima, thyroid
from evolith.data.dataset import Dataset, Floats
from evolith.data.objective import class_weights
from evolith.evo.logic.netlist import gate_count, logic_of, netlist_of
from evolith.evo.logic.search import WARM, anneal, blocks_of
from evolith.evo.tally.search import SizedTally, search
from evolith.evo.tally.teacher import Teacher
from evolith.families.examples import unlabelled
from evolith.families.training.rewiring import as_logic
from evolith.model.port import Word
from evolith.model.scaling import Scaling

EXAMPLES, EACH = 768, 5  # `EACH` designs come from one search


def searches(
    tables: Sequence[Table],
) -> Iterator[tuple[list[SizedTally], Teacher, Scaling, Floats]]:
    for seed in count():
        rng, (x, y) = np.random.default_rng(seed), tables[seed % len(tables)]
        x, y, word = x[:EXAMPLES], y[:EXAMPLES], Word(bits=int(rng.integers(3, 9)))
        columns = Dataset.from_arrays(x, y).columns
        scaling = Scaling.spanning(x, columns, word, *np.percentile(x, [1, 99], axis=0))
        teacher = Teacher(scaling.codes(x), y, class_weights(y, y.max() + 1), word, seed)
        front = search(
            teacher.distillation_set(2000), word, rng.integers(40, 240), sweeps=15, seed=seed
        )
        yield front, teacher, scaling, x


def tallies(tables: Sequence[Table]) -> Iterator[Case]:
    for front, _, scaling, x in searches(tables):
        for part in np.array_split(range(1, len(front)), min(EACH, len(front) - 1)):
            yield unlabelled(scaling, (front[part[-1]].stage,)), x


def logic(tables: Sequence[Table]) -> Iterator[Case]:
    """Each search's largest tally, shrunk by a quarter again and again."""
    for front, teacher, scaling, x in searches(tables):
        like, rng = as_logic(front[-1].stage, scaling), teacher.rng
        drawn = (teacher.distillation_set(4096, 0.7, 0.1) for _ in count())
        netlist, blocks = netlist_of(like), blocks_of(drawn, 4, like.takes, rng)
        for _ in range(EACH):
            if (aim := gate_count(netlist) * 3 // 4) > 6:
                netlist = anneal(netlist, blocks, aim, sweeps=5, heat=WARM, rng=rng).netlist
                yield unlabelled(scaling, (logic_of(netlist, like),)), x


def main() -> None:
    tables = pima(), thyroid("train"), load_iris(return_X_y=True)
    judge("tallies", islice(tallies(tables), DESIGNS))
    judge("circuits of evolved logic", islice(logic(tables), DESIGNS))
