from itertools import product

import numpy as np

from evolith.model.port import Word
from tests.c_programs import check_on_host
from tests.conformance.cases.tally import random_tally
from tests.support import design_of


def test_conditions_that_overlap_or_decide_nothing_compile_cleanly(tmp_path):
    tally = random_tally(4, Word(bits=3), seed=0, terms=60, inputs=2)
    codes = np.array(list(product(range(8), repeat=2)))
    assert len(np.unique(tally.run(codes))) > 2
    check_on_host(design_of(tally), codes, tmp_path)
