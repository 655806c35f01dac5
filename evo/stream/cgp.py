"""Cartesian genetic programming on a sketch: one row of nodes, whose functions have state.

A node's genes are a function, two earlier nodes and three parameters. Outputs are the forks'
terms. Their weights are not genes: each offspring gets those of a regression.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from deap import base, tools

from evolith.evo.individual import Fitness
from evolith.evo.stream.formulas import (
    FILTERS,
    FUNCTIONS,
    MIXERS,
    RECTIFIERS,
    SWITCHES,
    Formula,
    applied,
    in_order,
)
from evolith.evo.stream.sketches import Referee, Sketch
from evolith.tools import interrupt

OFFSPRING = 4
_LONGEST_DELAY = 16
_KINDS = (FILTERS, MIXERS, RECTIFIERS, SWITCHES)
_TERMS = (*RECTIFIERS, "above", "above", "flip", "flip", "gate")  # narrow enough to add up


class NodeGenes(NamedTuple):
    function: str
    a: int
    b: int
    parameters: tuple[int, ...]


@dataclass
class Chromosome:
    """`signals` is what the nodes decode to. The first are the channels, which have no genes."""

    nodes: list[NodeGenes | None]
    outputs: list[list[int]]  # for each fork
    signals: list[Formula]
    sketch: Sketch
    fitness: Fitness = field(default_factory=Fitness)

    def copy(self) -> "Chromosome":
        outputs = [list(each) for each in self.outputs]
        return Chromosome(list(self.nodes), outputs, list(self.signals), self.sketch)

    def active(self) -> list[int]:
        active = {output for each in self.outputs for output in each}
        for number in reversed(range(len(self.nodes))):
            if number in active and (node := self.nodes[number]):
                active.update((node.a, node.b) if node.function in MIXERS + SWITCHES else (node.a,))
        return sorted(number for number in active if self.nodes[number])

    def put(self, number: int, genes: NodeGenes) -> None:
        """Set a node's genes, and decode what they affect."""
        self.nodes[number], changed = genes, {number}
        for later in range(number, len(self.nodes)):
            node = self.nodes[later]
            if node and (later == number or node.a in changed or node.b in changed):
                a, b = self.signals[node.a], self.signals[node.b]
                self.signals[later] = applied(node.function, a, b, node.parameters)
                changed.add(later)

    def insert(self, number: int, genes: NodeGenes) -> None:
        """A new node, which nothing reads yet."""
        for later in range(number, len(self.nodes)):
            if node := self.nodes[later]:
                a, b = (n + (n >= number) for n in (node.a, node.b))
                self.nodes[later] = NodeGenes(node.function, a, b, node.parameters)
        self.outputs = [[n + (n >= number) for n in each] for each in self.outputs]
        self.nodes.insert(number, genes)
        self.signals.insert(number, self.signals[0])
        self.put(number, genes)


class Refinement:
    """A (1 + 4) strategy. An offspring as fit as its parent replaces it, so idle nodes drift."""

    def __init__(self, referee: Referee, views: list[Formula], rng: np.random.Generator) -> None:
        self.referee, self.views, self.rng = referee, views, rng

    def evolved(self, seed: Sketch, share: float, rate: float, generations: int) -> Sketch:
        """The least loss plus `rate` times the price, within a share of the budget."""
        toolbox = base.Toolbox()
        toolbox.register("mutate", self._mutated)
        toolbox.register("evaluate", self._evaluate, share=max(share, seed.share), rate=rate)
        toolbox.register("select", tools.selBest, k=1)
        parent = self._encoded(seed)
        parent.fitness.values = (-seed.cost(rate),)
        for _ in interrupt.cut_short(range(generations if seed.built else 0), least=1):
            active = parent.active()
            offspring = [toolbox.mutate(parent, active) for _ in range(OFFSPRING)]
            for child in offspring:
                child.fitness.values = toolbox.evaluate(child)
            (parent,) = toolbox.select([*offspring, parent])
        return parent.sketch

    def _encoded(self, sketch: Sketch) -> Chromosome:
        terms = [term for fit in sketch.fits for term in fit.terms]
        signals = sorted(in_order(self.views + terms), key=_depth)
        place = {signal: number for number, signal in enumerate(signals)}
        nodes = [
            NodeGenes(function, place[arguments[0]], place[arguments[-1]], parameters)
            if arguments
            else None
            for function, arguments, parameters, *_ in signals
        ]
        outputs = [[place[term] for term in fit.terms] for fit in sketch.fits]
        return Chromosome(nodes, outputs, signals, sketch)

    def _evaluate(self, child: Chromosome, share: float, rate: float) -> tuple[float]:
        terms = [tuple(dict.fromkeys(child.signals[n] for n in each)) for each in child.outputs]
        if self.referee.tariff.share(self.referee.sized(terms)[1]) > share:
            return (-np.inf,)
        fits = zip(self.referee.forks, terms, child.sketch.fits, strict=True)
        child.sketch = self.referee.sketch([fork.fit(each, near) for fork, each, near in fits])
        return (-child.sketch.cost(rate),)

    def _mutated(self, parent: Chromosome, active: list[int]) -> Chromosome:
        """One change to something that is read."""
        child, kind = parent.copy(), self.rng.random()
        slots = [(f, n) for f, each in enumerate(child.outputs) for n in range(len(each))]
        fork, slot = slots[self._below(len(slots))]
        number, output = active[self._below(len(active))], child.outputs[fork][slot]
        if kind < 0.55:
            child.put(number, self._varied(child, number))
        elif kind < 0.7:  # a new node between a node and its argument
            node = child.nodes[number]
            assert node
            if child.nodes[node.a]:
                child.insert(number, self._drawn(child, number, node.a))
                child.put(number + 1, node._replace(a=number))
        elif kind < 0.96:  # a new term: a variant of one, or a function of any signal
            if self.rng.random() < 0.5:
                genes = self._varied(child, output, len(child.nodes))
            else:
                genes = self._drawn(child, len(child.nodes), number, _TERMS)
            child.insert(len(child.nodes), genes)
            if self.rng.random() < 0.5:
                child.outputs[fork][slot] = len(child.nodes) - 1
            else:
                child.outputs[fork].append(len(child.nodes) - 1)
        elif len(slots) > 1:
            del child.outputs[fork][slot]
        return child

    def _varied(self, child: Chromosome, number: int, before: int | None = None) -> NodeGenes:
        """A node's genes with one changed. It may read the nodes up to `before`."""
        node, kind, before = child.nodes[number], self.rng.random(), before or number
        assert node
        if node.parameters and (kind < 0.6 or not child.nodes[node.a]):
            return node._replace(parameters=self._nudged(node, child.signals[node.a]))
        if kind < 0.75:
            kin = next((kind for kind in _KINDS if node.function in kind), FUNCTIONS)
            if kin in (RECTIFIERS, MIXERS, SWITCHES):
                return node._replace(function=kin[self._below(len(kin))])
            return self._drawn(child, before, node.a, kin)
        gene = "b" if node.function in MIXERS + SWITCHES and self.rng.random() < 0.5 else "a"
        like = child.signals[getattr(node, gene)].is_bit
        source = self._source(child, before, is_bit=like)
        return node._replace(b=source) if gene == "b" else node._replace(a=source)

    def _nudged(self, node: NodeGenes, a: Formula) -> tuple[int, ...]:
        first, *others = node.parameters
        change = 2 * self._below(2) - 1
        if node.function in FILTERS:
            return (min(max(first + change, 0), self._longest(node.function)),)
        if node.function == "above":
            coarse = a.step + self._below(max(a.bits - 2, 1))
            return ((first >> coarse) + change << coarse,)
        step, top, *offset = first, *others
        kind = self._below(3 + len(offset))
        if kind == 3:
            return step, top, offset[0] + (change << max(top - 1 - self._below(3), step))
        return max(step + change * (kind != 0), 0), max(top + change * (kind != 1), 1), *offset

    def _drawn(
        self, child: Chromosome, before: int, a: int, functions: tuple[str, ...] = FUNCTIONS
    ) -> NodeGenes:
        """Random genes for a node that reads `a`, with parameters that suit its values."""
        function, signal = functions[self._below(len(functions))], child.signals[a]
        parameters: tuple[int, ...] = ()
        if function in FILTERS:
            parameters = (1 + self._below(min(self._longest(function), 4)),)
        elif function not in MIXERS + SWITCHES:
            values = self.referee.ticks.sample(signal)
            value = int(values[self._below(len(values))])
            top = max(abs(value).bit_length(), signal.step) + self._below(3)
            step = max(top - 1 - self._below(4), 0)
            parameters = {"above": (value,), "scaled": (step, top, 0)}.get(function, (step, top))
        if function in SWITCHES:
            return NodeGenes(function, self._source(child, before, is_bit=True), a, parameters)
        b = self._source(child, before, is_bit=signal.is_bit) if function in MIXERS else a
        return NodeGenes(function, a, b, parameters)

    def _source(self, child: Chromosome, before: int, *, is_bit: bool) -> int:
        """An earlier node: a bit or a number as asked, if there is one."""
        nodes = [n for n in range(before) if child.nodes[n]]
        alike = [n for n in nodes if child.signals[n].is_bit == is_bit] or nodes
        return alike[self._below(len(alike))]

    def _longest(self, function: str) -> int:
        leak = self.referee.ticks.timing.leak
        if function in ("lowpass", "highpass"):
            return max(leak - 2, 1)
        return min(max(1 << leak >> 1, 1), _LONGEST_DELAY)

    def _below(self, count: int) -> int:
        return int(self.rng.random() * count)


def _depth(signal: Formula) -> int:
    return 1 + max(map(_depth, signal.arguments), default=0)
