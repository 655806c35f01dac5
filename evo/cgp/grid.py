"""The genes of one 4 × 8 grid, their mutation, and the program that they stand for.

A node has four genes: a function, two arguments and the value that it gives if it is a constant.
An argument names an input, or a node of any earlier column. The last two genes are the output and
the width.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evolith.model.graph.operators import CGP_BITS, CGP_FUNCTIONS, OPERATORS

Genes = NDArray[np.int64]

ROWS, COLUMNS = 4, 8
NODES = ROWS * COLUMNS
FUNCTION, FIRST, SECOND, VALUE = range(4)
OUTPUT, WIDTH, GENES = range(4 * NODES, 4 * NODES + 3)
FEWEST_BITS, FULL_BITS = CGP_BITS[0], CGP_BITS[-1]
MOST_ADDED = 8  # functions of the user's, beside those of the library
MOST_FUNCTIONS = len(CGP_FUNCTIONS) + MOST_ADDED
LOAD = MOST_FUNCTIONS  # the step that reads the input which its value names
MOST_STEPS = 2 * NODES + 1
ARITIES = np.array([OPERATORS[name].arity for name in CGP_FUNCTIONS] + [2] * MOST_ADDED)


def alleles(inputs: int, functions: int = len(CGP_FUNCTIONS)) -> Genes:
    """How many values each gene has."""
    sources = inputs + np.arange(NODES) // ROWS * ROWS
    nodes = np.column_stack([[functions] * NODES, sources, sources, [1 << FULL_BITS] * NODES])
    return np.append(nodes, [inputs + NODES, len(CGP_BITS)])


@njit(cache=True)
def width(genes: Genes) -> int:
    return FEWEST_BITS + int(genes[WIDTH])


@njit(cache=True)
def mark_active(genes: Genes, inputs: int, active: NDArray[np.bool_]) -> None:
    """Mark the genes that the output depends on."""
    active[:] = False
    active[OUTPUT] = active[WIDTH] = True
    if genes[OUTPUT] >= inputs:
        active[4 * (genes[OUTPUT] - inputs)] = True
    for start in range(OUTPUT - 4, -1, -4):
        if active[start]:
            arity = ARITIES[genes[start]]
            active[start + VALUE] = arity == 0
            for gene in range(start + FIRST, start + FIRST + arity):
                active[gene] = True
                if genes[gene] >= inputs:
                    active[4 * (genes[gene] - inputs)] = True


@njit(cache=True)
def mutate(
    genes: Genes, counts: Genes, active: NDArray[np.bool_], rng: np.random.Generator
) -> None:
    """Goldman and Punch's mutation: change random genes until an active one has changed."""
    while True:
        gene = int(rng.random() * GENES)
        if counts[gene] > 1:
            genes[gene] = (genes[gene] + 1 + int(rng.random() * (counts[gene] - 1))) % counts[gene]
            if active[gene]:
                return


@njit(cache=True)
def compiled(genes: Genes, inputs: int) -> NDArray[np.int64]:
    """The active nodes as rows like a node's genes, whose arguments are earlier rows.

    Each input that is read has one `LOAD` row. The last row is the output.
    """
    active = np.empty(GENES, np.bool_)
    mark_active(genes, inputs, active)
    program, rows = np.zeros((MOST_STEPS, 4), np.int64), np.full(inputs + NODES, -1)
    count = 0
    for gene in range(OUTPUT + 1):
        is_source = gene == OUTPUT or gene % 4 == FIRST or gene % 4 == SECOND
        if active[gene] and is_source and genes[gene] < inputs and rows[genes[gene]] < 0:
            program[count, FUNCTION], program[count, VALUE] = LOAD, genes[gene]
            rows[genes[gene]] = count
            count += 1
    for start in range(0, OUTPUT, 4):
        if active[start]:
            program[count, FUNCTION] = genes[start]
            for slot in range(FIRST, FIRST + ARITIES[genes[start]]):
                program[count, slot] = rows[genes[start + slot]]
            program[count, VALUE] = genes[start + VALUE] - (1 << FULL_BITS - 1)
            program[count, VALUE] >>= FULL_BITS - width(genes)
            rows[inputs + start // 4] = count
            count += 1
    return program[:count]
