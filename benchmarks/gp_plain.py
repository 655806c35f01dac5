"""The published multigene GP in plain DEAP and NumPy: the kernels' baseline and their oracle.

Trees are interpreted over whole columns, which is ten times faster than `gp.compile`.
"""

import random

import numpy as np
from deap import base, gp, tools

from evolith.model.stages.gp_primitives import ARITY, PRIMITIVES

FUNCTIONS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "square": np.square,
    "sqrt": lambda a: np.sqrt(np.abs(a)),
    "log": lambda a: np.log(np.abs(a) + (a == 0)),
    "exp": lambda a: np.exp(np.minimum(a, 30)),
}


class Fitness(base.Fitness):
    weights = (-1.0,)


class Individual(list):
    """Gene trees. Offspring copy the list, and only the one tree that they change."""

    def __init__(self, genes):
        super().__init__(genes)
        self.fitness = Fitness()


def output(tree, columns, functions=FUNCTIONS):
    """`tree` is in prefix order: a name for each primitive, and a column's index for each leaf."""
    stack = []
    for node in reversed(tree):
        if node in functions:
            stack.append(functions[node](*(stack.pop() for _ in range(ARITY[node]))))
        else:
            stack.append(columns[node])
    return stack[0]


def unexplained(genes, target):
    """The share of the target's variance that least squares over the genes' outputs leaves."""
    design = np.column_stack([np.ones(len(target)), *genes])
    design /= np.maximum(np.abs(design).max(axis=0), 1e-300)
    residual = target - design @ np.linalg.lstsq(design, target)[0]
    return float(np.mean(residual**2) / target.var())


def plain_search(x, target, *, genes, depth, population, generations, seed):
    """The best error of each generation. `x` is examples × inputs."""
    random.seed(seed)
    columns = np.ascontiguousarray(x.T / x.std())
    primitives = gp.PrimitiveSet("gene", 1)
    for name in PRIMITIVES:
        primitives.addPrimitive(FUNCTIONS[name], ARITY[name], name)

    def grow(pset=primitives, type_=None):
        nodes = gp.genHalfAndHalf(pset, 0, depth - 1)
        leaves = (gp.Terminal(random.randrange(len(columns)), False, object) for _ in nodes)
        return gp.PrimitiveTree(node if node.arity else next(leaves) for node in nodes)

    def evaluate(individual):
        trees = ([n.name if n.arity else n.value for n in tree] for tree in individual)
        error = unexplained([output(tree, columns) for tree in trees], target)
        individual.fitness.values = (np.sqrt(error),)
        return individual

    def offspring(mother, father):
        chance, whole_genes = random.random(), random.random() < 0.2
        if chance > 0.98:
            return mother
        child, place = Individual(mother), random.randrange(len(mother))
        if chance < 0.84 and whole_genes:
            start = random.randrange(len(father))
            stretch = father[start : random.randint(start + 1, len(father))]
            child[place : random.randint(place + 1, len(child))] = stretch
            del child[genes:]
        elif whole_genes:
            child[place : place + (len(child) == genes or random.random() < 0.5)] = [grow()]
        else:
            tree = gp.PrimitiveTree(child[place])
            if chance < 0.84:
                gp.cxOnePoint(tree, gp.PrimitiveTree(random.choice(father)))
            else:
                gp.mutUniform(tree, grow, primitives)
            if tree.height >= depth:
                return mother
            child[place] = tree
        return evaluate(child)

    sizes = (random.randint(1, genes) for _ in range(population))
    people = [evaluate(Individual(grow() for _ in range(size))) for size in sizes]
    history = []
    for _ in range(generations):
        parents = tools.selTournament(people, population - 1, 10)
        children = [offspring(parent, parents[n - 1]) for n, parent in enumerate(parents)]
        people = tools.selBest(people, 1) + children
        history.append(min(one.fitness.values[0] for one in people) ** 2)
    return history
