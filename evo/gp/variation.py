"""Crossover and mutation, of whole genes and of subtrees: as published, and our own."""

from collections.abc import Callable
from typing import NamedTuple

from evolith.evo.gp.chance import random
from evolith.evo.gp.store import Store
from evolith.evo.gp.trees import ARITIES, Gene, Grammar, Tree, depth, random_subtree, token

_GENE_LEVEL = 0.2  # the share of crossovers, and of mutations, that move whole genes
_MOTIF_DEPTH = 3
_FIRST_GENES = 8
_MOST_CUT = 12
_ENVELOPES = 0.7


class Genome(NamedTuple):
    """Genes, by their slots in the store. A feature takes a gene only if that explains more than
    `least_gain` of its variance, so evolution also decides how many weights are worth having."""

    slots: tuple[int, ...]
    least_gain: float = 0.0


class Published:
    """The paper leaves the rates open. These are usual for multigene GP."""

    crossover, mutation = 0.84, 0.14

    def __init__(self, store: Store, grammar: Grammar, most_genes: int) -> None:
        self.store, self.grammar, self.most_genes = store, grammar, most_genes

    def new_gene(self) -> Gene:
        return Gene(self.grammar.random_tree(self.grammar.most_depth))

    def create(self) -> Genome:
        count = random.randint(1, self.most_genes)
        return Genome(tuple(self.store.slot(self.new_gene()) for _ in range(count)))

    def mate(self, mother: Genome, father: Genome) -> Genome:
        if random.random() < _GENE_LEVEL:
            (start, stop), (first, last) = _stretch(mother.slots), _stretch(father.slots)
            slots = mother.slots[:start] + father.slots[first:last] + mother.slots[stop:]
            return Genome(slots[: self.most_genes], mother.least_gain)
        donor = self.store.genes[random.choice(father.slots)].tree
        return self._with_tree(mother, lambda tree: self.grammar.grafted(tree, donor))

    def mutate(self, genome: Genome) -> Genome:
        if random.random() < _GENE_LEVEL:
            return self._with_another(genome, self.new_gene())
        return self._with_tree(genome, lambda t: self.grammar.grafted(t, self.new_gene().tree))

    def _with_another(self, genome: Genome, gene: Gene) -> Genome:
        if len(genome.slots) < self.most_genes and random.random() < 0.5:
            return Genome((*genome.slots, self.store.slot(gene)), genome.least_gain)
        return self._with_gene(genome, lambda old: gene)

    def _with_tree(self, genome: Genome, change: Callable[[Tree], Tree]) -> Genome:
        return self._with_gene(genome, lambda gene: Gene(change(gene.tree), *gene[1:]))

    def _with_gene(self, genome: Genome, change: Callable[[Gene], Gene]) -> Genome:
        slots = list(genome.slots)
        place = int(random.random() * len(slots))
        slots[place] = self.store.slot(change(self.store.genes[slots[place]]))
        return Genome(tuple(slots), genome.least_gain)


class Streaming(Published):
    """Moves that suit a signal and its circuit.

    A gene whose samples lie close together holds few of them at once, and a sum of one motif at
    many times needs only an accumulator. Random subtrees would hardly ever find either.
    """

    crossover, mutation = 0.2, 0.8

    def new_gene(self) -> Gene:
        grammar = self.grammar
        tree = grammar.random_tree(_MOTIF_DEPTH)
        anchor = tree[-1] % grammar.samples
        tree = tuple(
            n if n < 0 else grammar.moved(n, anchor - n % grammar.samples + self._distance())
            for n in tree
        )
        while random.random() < 0.6:
            tree = self._echoed(tree)
        return Gene(
            tree, random.randrange(self.store.arithmetic.sample_bits - 2), random.randrange(2)
        )

    def create(self) -> Genome:
        count = random.randint(1, min(self.most_genes, _FIRST_GENES))
        slots = tuple(self.store.slot(self.new_gene()) for _ in range(count))
        return Genome(slots, 10 ** random.uniform(-4, -2))

    def mate(self, mother: Genome, father: Genome) -> Genome:
        if random.random() < 0.3:
            return super().mate(mother, father)
        # Parents are near kin, so place by place this joins what each has gained.
        mixed = tuple(map(random.choice, zip(mother.slots, father.slots, strict=False)))
        return Genome(mixed + mother.slots[len(mixed) :], mother.least_gain)

    def mutate(self, genome: Genome) -> Genome:
        slots, chance = genome.slots, random.random()
        if chance < 0.04:
            return Genome(slots, min(genome.least_gain * 2 ** random.uniform(-1, 1), 0.5))
        if chance < 0.08 and len(slots) > 1:
            place = random.randrange(len(slots))
            return Genome(slots[:place] + slots[place + 1 :], genome.least_gain)
        if chance < 0.16:
            kin = self.store.genes[random.choice(slots)]
            return self._with_another(genome, kin._replace(tree=self._retimed(kin.tree)))
        if chance < 0.26:
            return self._with_another(genome, self.new_gene())
        if chance < 0.34:
            return self._with_gene(genome, _recut)
        if chance < 0.46:
            return self._with_gene(genome, self._doubled)
        change = random.choice([self._retimed, self._retimed, self._nudged, self._reshaped])
        return self._with_tree(genome, change)

    def _distance(self) -> int:
        """As likely between 1 and 2 samples as between 16 and 32."""
        return random.choice((-1, 1)) * int((1 + self.grammar.samples / 4) ** random.random())

    def _retimed(self, tree: Tree) -> Tree:
        """All of it at another time, or every other leaf, which changes the lag of each pair."""
        leaves = [place for place, node in enumerate(tree) if node >= 0]
        nodes, by = list(tree), self._distance()
        for place in random.choice([leaves, leaves[::2], leaves[1::2] or leaves]):
            nodes[place] = self.grammar.moved(nodes[place], by)
        return tuple(nodes)

    def _nudged(self, tree: Tree) -> Tree:
        cut = random_subtree(tree)
        return tree[: cut.start] + self.grammar.slid(tree[cut], self._distance()) + tree[cut.stop :]

    def _echoed(self, tree: Tree) -> Tree:
        """Joined to a copy of itself at another time, most often just clear of it."""
        joins = [name for name in ("add", "add", "sub") if name in self.grammar.primitives]
        if not joins or depth(tree) == self.grammar.most_depth:
            return tree
        times = [node % self.grammar.samples for node in tree if node >= 0]
        by = self._distance()
        clear = max(times) - min(times) + random.randrange(3) or 1
        room = [n for n in (clear, -clear) if -min(times) <= n < self.grammar.samples - max(times)]
        if room and random.random() < 0.7:
            by = random.choice(room)
        return (token(random.choice(joins)), *tree, *self.grammar.slid(tree, by))

    def _doubled(self, gene: Gene) -> Gene:
        """Echoed; often beneath the functions at its root, where its sum lies."""
        tree, root = gene.tree, 0
        while tree[root] < 0 and ARITIES[~tree[root]] == 1 and random.random() < 0.7:
            root += 1
        longer = tree[:root] + self._echoed(tree[root:])
        if depth(longer) > self.grammar.most_depth:
            return gene
        return Gene(longer, min(gene.low_cut + random.randrange(2), _MOST_CUT), gene.high_cut)

    def _reshaped(self, tree: Tree) -> Tree:
        """A subtree shrunk to a part of itself, echoed, wrapped in a primitive, or new."""
        cut = random_subtree(tree) if random.random() < 0.7 else slice(0, len(tree))
        old, wrapper = tree[cut], self.grammar.random_tree(2)
        match random.randrange(4):
            case 0:
                new = old[random_subtree(old)]
            case 1:
                new = self._echoed(old)
            case 2:
                near = self.grammar.moved(old[-1], self._distance())
                new = (*wrapper[:1], *old, near)[: len(old) + len(wrapper) - 1]
                new = new if len(wrapper) > 1 else (near,)
            case _:
                new = self.new_gene().tree
        child = tree[: cut.start] + new + tree[cut.stop :]
        return child if depth(child) <= self.grammar.most_depth else tree


class Rhythmic(Streaming):
    """For a signal whose phase says nothing. Many new genes are then the size of a motif, summed
    along the window. Grown a step at a time, such a sum would lose to linear genes early on."""

    def new_gene(self) -> Gene:
        if random.random() > _ENVELOPES:
            return super().new_gene()
        grammar = self.grammar
        tree: Tree = (random.randrange(grammar.channels) * grammar.samples,)
        for join in ("sub", random.choice(("add", "sub")))[: random.choice((0, 1, 1, 1, 2))]:
            tree = (token(join), *tree, *grammar.slid(tree, abs(self._distance())))
        tree = (token(random.choice(("sqrt", "log", "square"))), *tree)
        room = grammar.samples - max(node % grammar.samples for node in tree if node >= 0)
        for halvings in range(random.randint(2, grammar.most_depth - depth(tree)), 0, -1):
            tree = (token("add"), *tree, *grammar.slid(tree, room >> halvings))
        return Gene(tree, random.randrange(_MOST_CUT // 2), random.randrange(2))


def _stretch(slots: tuple[int, ...]) -> tuple[int, int]:
    start = int(random.random() * len(slots))
    return start, start + 1 + int(random.random() * (len(slots) - start))


def _recut(gene: Gene) -> Gene:
    cuts = [gene.low_cut, gene.high_cut or 0]
    end = random.randrange(2)
    cuts[end] = min(abs(cuts[end] + random.choice((-1, 1))), _MOST_CUT)
    return Gene(gene.tree, *cuts)
