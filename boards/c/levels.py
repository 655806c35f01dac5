"""A bank of classifiers in C."""

from evolith.boards.c.function import Function, write
from evolith.model.port import Port
from evolith.model.stages.levels import ClassifierBank


@write.register
def _bank(stage: ClassifierBank, f: Function) -> None:
    *features, level = f.given.words
    names = [
        f.member(f"level{number}", member, Port(words=tuple(features)))
        for number, member in enumerate(stage.members)
    ]
    with f.block(f"switch (x[{len(features)}])"):
        for number, name in enumerate(names[:-1][: level.high + 1]):
            f.add(f"case {number}: {name}(x, y); break;")
        f.add(f"default: {names[-1]}(x, y);")
