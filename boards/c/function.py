"""The C function of one stage, as it is being written."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from evolith.boards.c.value import Value, bits_of, span_of, storage, width
from evolith.model.graph.operators import Span
from evolith.model.port import Port
from evolith.model.stage import Stage

_MOST_WORD_ENTRIES = 8192
_TEMPORARY = r"\bn\d+\b"


@dataclass(frozen=True)
class Array:
    name: str
    c_type: str
    span: Span

    def __getitem__(self, index: object) -> Value:
        return Value.of(f"{self.name}[{index}]", self.span, max(16, bits_of(self.c_type)))


class Function:
    """`name(x, y)`. A vector is an array, and a stream an array of pointers, one for each word's
    samples. `given` is what the stage before gives, which may be narrower than this one takes.

    A stage with state is `name(x, y, state)`, and `members` are its own in that struct.
    """

    def __init__(self, name: str, stage: Stage, given: Port, x_type: str) -> None:
        self.name, self.stage, self.given, self.x_type = name, stage, given, x_type
        self.y_type = storage(*map(span_of, stage.gives.words))
        self.members = {f"{name}_{n}": state for n, state in enumerate(stage.kept())}
        self.table_bytes = self.buffer_bytes = 0
        self._definitions: dict[str, str] = {}
        self._lines: list[str] = []

    def input(self, word: int, sample: str = "") -> Value:
        """Of the lowered stage, where the states follow the words that are given."""
        if (kept := word - len(self.given.words)) >= 0:
            member, state = list(self.members.items())[kept]
            return self.let(Value.of(f"state->{member}", span_of(state.word)))
        code = f"x[{word}]" + f"[{sample}]" * bool(sample)
        return Value.of(code, span_of(self.given.words[word]), max(16, bits_of(self.x_type)))

    def inputs(self, name: str = "x") -> Array:
        """For an index that is only known at run time."""
        words = self.given.words
        return Array(name, self.x_type, Span(min(w.low for w in words), max(w.high for w in words)))

    def add(self, *lines: str) -> None:
        self._lines += lines

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        self.add(f"{head} {{")
        yield
        self.add("}")

    @contextmanager
    def loop(self, counter: str, count: int) -> Iterator[None]:
        with self.block(f"for (size_t {counter} = 0; {counter} < {count}; {counter}++)"):
            yield

    def let(self, value: Value) -> Value:
        """The value under a name, in the narrowest type that it can be computed with."""
        if re.fullmatch(rf"{_TEMPORARY}|-?\d+", value.code):
            return value
        name = f"n{len(self._lines)}"
        self.add(f"const int{width(value.span)}_t {name} = {value};")
        return Value.of(name, value.span)

    def variable(self, span: Span, start: object = 0) -> Value:
        name = f"n{len(self._lines)}"
        self.add(f"int{width(span)}_t {name} = {start};")
        return Value(name, span, width(span))

    def table(self, name: str, values: ArrayLike, *, multiplied: bool = False) -> Array:
        """Constants. Those to be multiplied load faster as words, if they are few enough."""
        flat = np.ravel(values).tolist()
        span, name = Span(min(flat), max(flat)), f"{self.name}_{name}"
        fast = multiplied and len(flat) <= _MOST_WORD_ENTRIES
        c_type = f"int{width(span)}_t" if fast else storage(span)
        rows = textwrap.fill(
            ", ".join(map(str, flat)), 100, initial_indent="    ", subsequent_indent="    "
        )
        self._definitions[name] = f"static const {c_type} {name}[{len(flat)}] = {{\n{rows}\n}};"
        self.table_bytes += len(flat) * bits_of(c_type) // 8
        return Array(name, c_type, span)

    def buffer(self, name: str, span: Span, count: int, c_type: str = "") -> Array:
        name, c_type = f"{self.name}_{name}", c_type or f"int{width(span)}_t"
        self._definitions[name] = f"static {c_type} {name}[{count}];"
        self.buffer_bytes += count * bits_of(c_type) // 8
        return Array(name, c_type, span)

    def helper(self, name: str, c_type: str, parameters: str, body: Sequence[str]) -> str:
        """A function for this one to call, by the name that is returned."""
        name = f"{self.name}_{name}"
        lines = [f"static {c_type} {name}({parameters}) {{", *body, "}", ""]
        self._definitions[name] = "\n".join(_indented(lines))
        return name

    def include(self, member: "Function") -> None:
        """Another stage's function, for this one to call."""
        self._definitions[member.name] = member.text("static") + "\n"
        self.table_bytes += member.table_bytes
        self.buffer_bytes += member.buffer_bytes

    def text(self, linkage: str) -> str:
        lines = _live(self._lines)
        used = set(re.findall(r"\w+", " ".join(lines)))
        x = f"const {self.x_type} *{'const *' * self.given.is_stream}restrict x"
        y = (
            f"const {self.y_type} **y"
            if self.stage.gives.is_stream
            else f"{self.y_type} *restrict y"
        )
        parameters = ", ".join([x, y, *["state_t *restrict state"] * bool(self.members)])
        body = [f"{linkage} void {self.name}({parameters}) {{", *["(void)x;"] * ("x" not in used)]
        definitions = [text for name, text in self._definitions.items() if name in used]
        comment = ascii(self.stage.summary().replace("×", "x"))[1:-1]
        return "\n".join([*definitions, f"// {comment}", *_indented([*body, *lines, "}"])])


def _live(lines: Sequence[str]) -> list[str]:
    """Without the temporaries that folding has left unread."""
    targets = [re.match(rf"(?:const )?(?:int\d+_t )?({_TEMPORARY}) \+?= ", line) for line in lines]
    reads: dict[str | None, list[str]] = {}
    for line, target in zip(lines, targets, strict=True):
        reads.setdefault(target and target[1], []).extend(re.findall(_TEMPORARY, line))
    live, waiting = set(), reads.get(None, [])
    while waiting:
        if (name := waiting.pop()) not in live:
            live.add(name)
            waiting += reads[name]
    return [line for line, to in zip(lines, targets, strict=True) if not to or to[1] in live]


def _indented(lines: Sequence[str]) -> Iterator[str]:
    depth = 0
    for line in lines:
        depth -= line.startswith("}")
        yield "    " * depth + line
        depth += line.endswith("{")
