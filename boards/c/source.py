"""A design's C files."""

import math
import re
from typing import Any

import jinja2
import numpy as np

from evolith.boards.c.function import Function
from evolith.boards.c.value import span_of, storage
from evolith.boards.c.writers import function_of
from evolith.errors import InputError
from evolith.model.design import Design
from evolith.model.port import Integers

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("evolith.boards.c", "."),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def render(template: str, texts: list[str], **values: Any) -> str:
    """`texts` are the stages' functions, whose helpers the template may include."""
    code = "\n".join(texts)
    helpers = re.findall(r"\b(clip|magnitude|narrow|root|log2|exp2)_(\d+)\(", code)
    dots = re.findall(r"\bdot_(\d+)_(\w+?)_(\w+)\(", code)
    return _TEMPLATES.get_template(f"{template}.jinja").render(
        texts=texts,
        helpers=sorted(set(helpers)),
        dots=sorted(set(dots)),
        multiplies=bool(dots) or "product(" in code,
        **values,
    )


class CSource:
    """The user's names of columns and classes enter it only as quoted text in comments.
    `name` must be an identifier, as the Verilog's is."""

    def __init__(self, design: Design, name: str = "classifier") -> None:
        if name.lower().endswith(("_test", "_trainer")):
            raise InputError(f"the name {name!r} could clash with the C files of another export")
        if name.lower() in ("stddef", "stdint", "stdio"):
            raise InputError(f"the name {name!r} would hide a header of the C library")
        self.design, self.name = design, name
        self.functions: list[Function] = []
        given, c_type = design.takes, storage(span_of(design.scaling.word))
        for number, stage in enumerate(design.stages, 1):
            self.functions.append(function_of(f"stage{number}", stage, given, c_type))
            given, c_type = stage.gives, self.functions[-1].y_type

    def files(self) -> dict[str, str]:
        texts = [function.text("EVOLITH_STAGE") for function in self.functions]
        values = vars(self) | {
            "inputs": math.prod(self.design.takes.shape),
            "members": [
                (storage(span_of(state.word)), member, state)
                for function in self.functions
                for member, state in function.members.items()
            ],
            "clipped": self._clipped_input(),
        }
        return {f"{self.name}.{end}": render(f"classifier.{end}", texts, **values) for end in "hc"}

    def _clipped_input(self) -> str:
        """`x[c]` within its word, or nothing if its type holds no more. A sample out of range
        could otherwise overflow a state, and spoil every result after it."""
        word, limits = self.design.scaling.word, np.iinfo(self.functions[0].x_type[:-2])
        sides = (("<", word.low, limits.min), (">", word.high, limits.max))
        tests = "".join(f"x[c] {sign} {end} ? {end} : " for sign, end, most in sides if end != most)
        return tests and f"{tests}x[c]"

    def test(self, codes: Integers) -> str:
        """A program that checks these examples, or this one run, against the model's classes."""
        rows = codes.reshape(len(codes), -1).tolist()
        vectors = list(zip(self.design.classify(codes).tolist(), rows, strict=True))
        return render("test.c", [], name=self.name, vectors=vectors, design=self.design)
