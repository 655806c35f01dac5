"""A design's C, with a self-checking program, and for a tree array its trainer."""

from evolith.boards.c.source import CSource
from evolith.boards.c.trainer import TrainerSource, has_trainer
from evolith.evo.boost.low_memory import Budget
from evolith.model.design import Design
from evolith.model.port import Integers


def c_files(design: Design, name: str, vectors: Integers, budget: Budget | None) -> dict[str, str]:
    source = CSource(design, name)
    texts = source.files() | {f"{name}_test.c": source.test(vectors)}
    if budget or has_trainer(design):
        texts |= TrainerSource(design, budget).files(name)
    return texts
