"""Gene trees as tuples in prefix order, which can be hashed and shared.

A token from 0 up reads that input, and `~n` applies the primitive n. The root is at depth 1.
"""

from collections.abc import Sequence
from typing import NamedTuple

from evolith.evo.gp.chance import random
from evolith.model.stages.gp_primitives import ARITY, PRIMITIVES

Tree = tuple[int, ...]
ARITIES = tuple(ARITY[name] for name in PRIMITIVES)
_TRIES = 4


class Gene(NamedTuple):
    """Its result loses `low_cut` low bits, and saturates `high_cut` bits short of the range that
    training shows. With no `high_cut` it keeps every bit that it could ever need."""

    tree: Tree
    low_cut: int = 0
    high_cut: int | None = None


def token(primitive: str) -> int:
    return ~PRIMITIVES.index(primitive)


def subtree_end(tree: Tree, start: int) -> int:
    missing = 1
    while missing:
        missing += ARITIES[~tree[start]] - 1 if tree[start] < 0 else -1
        start += 1
    return start


def random_subtree(tree: Tree) -> slice:
    start = int(random.random() * len(tree))
    return slice(start, subtree_end(tree, start))


def depth(tree: Tree) -> int:
    below: list[int] = []
    for node in reversed(tree):
        if node >= 0:
            below.append(1)
        elif ARITIES[~node] == 1:
            below[-1] += 1
        else:
            below.append(1 + max(below.pop(), below.pop()))
    return below[0]


class Grammar:
    """The trees that may be built on frames of `channels` × `samples` inputs."""

    def __init__(self, primitives: Sequence[str], channels: int, samples: int, most_depth: int):
        self.channels, self.samples, self.most_depth = channels, samples, most_depth
        self.primitives = primitives
        self._tokens = [token(name) for name in primitives]

    def random_tree(self, most_depth: int) -> Tree:
        """Ramped half-and-half: of any depth up to the limit, and either full or grown.

        It is draw for draw DEAP's `genHalfAndHalf`, which knows only the global generator."""
        is_grown = random.choice((True, False))
        height = random.randint(0, min(most_depth, self.most_depth) - 1)
        # One terminal stands for all inputs. With hundreds, little but stubs would grow.
        leaf_share = 1 / (1 + len(self._tokens))
        nodes, depths = [], [0]
        while depths:
            at = depths.pop()
            is_leaf = at == height or (is_grown and random.random() < leaf_share)
            nodes.append(node := random.choice([0] if is_leaf else self._tokens))
            depths += [] if is_leaf else [at + 1] * ARITIES[~node]
        inputs = self.channels * self.samples
        return tuple(node if node < 0 else random.randrange(inputs) for node in nodes)

    def grafted(self, tree: Tree, donor: Tree) -> Tree:
        """With a subtree replaced by one of the donor's; unchanged if that keeps being too deep."""
        for _ in range(_TRIES):
            cut = random_subtree(tree)
            child = tree[: cut.start] + donor[random_subtree(donor)] + tree[cut.stop :]
            if len(child) <= self.most_depth or depth(child) <= self.most_depth:
                return child
        return tree

    def slid(self, tree: Tree, by: int) -> Tree:
        """Reading later samples of the same channels, as far as the frame goes."""
        return tuple(n if n < 0 else self.moved(n, by) for n in tree)

    def moved(self, leaf: int, by: int) -> int:
        sample = leaf % self.samples
        return leaf - sample + min(max(sample + by, 0), self.samples - 1)
