"""The C of every case equals the model: on the host, and where `int` has 16 bits."""

import numpy as np

from evolith.boards.msp430.profile import profile
from evolith.flows.vectors import boundary_vectors
from tests.c_programs import check_on_host, require_msp430
from tests.conformance.test_conformance import every_case, vectors


def hard_vectors(design):
    typical = vectors(design)
    return np.concatenate([boundary_vectors(design, typical, np.random.default_rng(2)), typical])


@every_case
def test_the_host_agrees(design, tmp_path):
    check_on_host(design, hard_vectors(design), tmp_path)


@every_case
def test_the_msp430_agrees(design):
    require_msp430()
    codes = hard_vectors(design)
    codes = np.concatenate([codes[:2], codes[2 :: 1 + len(codes) // 200]])
    assert profile(design, codes).cycles.min() > 0  # it raises at a difference
