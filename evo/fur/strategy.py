"""The 1+4 evolution strategy: DEAP's loop around a kernel that runs many generations a call."""

from collections.abc import Callable, Sequence
from itertools import chain

from deap import base, tools

from evolith.evo.individual import Individual
from evolith.tools import interrupt

OFFSPRING = 4
_CHUNK = 20_000  # generations between two looks for Ctrl-C
_USABLE = 1000  # generations that run even after it


def evolve(
    toolbox: base.Toolbox,
    parent: Individual,
    checkpoints: Sequence[int],
    observe: Callable[[Individual], dict[str, float]] = lambda parent: {},
    advance: Callable[[int], None] = lambda generations: None,
) -> tools.Logbook:
    """Evolve `parent` in place, and log it at each checkpoint, counted in generations.

    `toolbox.evolve(genes, generations)` changes the genes and returns their fitness.
    """
    logbook, done = tools.Logbook(), 0
    for checkpoint in checkpoints:
        chunks = chain(range(done + _CHUNK, checkpoint, _CHUNK), [checkpoint])
        for generation in interrupt.cut_short(chunks, least=1):
            parent.fitness.values = (toolbox.evolve(parent.genes, generation - done),)
            advance(generation - done)
            done = generation
        logbook.record(generation=done, fitness=parent.fitness.values[0], **observe(parent))
        if done >= _USABLE and interrupt.requested():
            break
    return logbook


def spaced_checkpoints(generations: int) -> list[int]:
    """From 0 to `generations`, each about a quarter later than the one before."""
    points = [generations]
    while points[-1] > 10:
        points.append(points[-1] * 4 // 5)
    return sorted({0, *points})
