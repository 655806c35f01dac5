"""A switched FUR array in C: the rows that are on."""

from evolith.boards.c import fur as fur  # registers the plain array
from evolith.boards.c.function import Function, write
from evolith.model.stages.fur_switched import SwitchedFur


@write.register
def _switched(stage: SwitchedFur, f: Function) -> None:
    write(stage.running(), f)
