"""Expressions in Verilog's syntax, and by its rules for widths and signs.

Verilog works out a nest of arithmetic at the width of its widest operand or its target, and as
signed only if every operand is. The operands of such a nest are called its leaves here. Where the
nest stands alone, as in a concatenation, and would be too narrow or too wide, it gets a wire.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from evolith.hw.writer.drivers import WIRING
from evolith.hw.writer.expressions import COMPARISONS, REDUCTIONS, Expr, ExprPool

_CHAINS = ("&", "|", "^", "+", "-")  # `a + b + c` needs no brackets
_NESTING = (*_CHAINS, "*", "~", "neg", "<<", "mux")
_MIRRORED = str.maketrans("<>", "><")
_DECIMAL_BITS = 24  # a larger number is more likely a pattern


class Text(NamedTuple):
    """With its outermost binary operator, if it has one."""

    text: str
    operator: str = ""

    @property
    def operand(self) -> str:
        return f"({self.text})" if self.operator else self.text

    def after(self, unary: str) -> str:
        """Verilog takes no two unary operators in a row."""
        return f"{unary}({self.text})" if self.text[0] in "-~!" else unary + self.operand


def number(value: int, bits: int, signed: bool = False) -> str:
    size = f"d{abs(value)}" if abs(value).bit_length() <= _DECIMAL_BITS else f"h{abs(value):x}"
    return f"{'-' * (value < 0)}{bits}'{'s' * signed}{f'b{abs(value)}' if bits == 1 else size}"


class Speller:
    """`names` are those of the signals. `declare` makes a wire for a text, and gives its name."""

    def __init__(
        self,
        pool: ExprPool,
        names: Mapping[int, str],
        readers: dict[Expr, int],
        declare: Callable[[Expr, str], str],
    ) -> None:
        self.pool, self.names, self.readers, self.declare = pool, names, readers, declare
        self._wires: dict[Expr, str] = {}

    def assigned(self, expr: Expr, bits: int) -> str:
        """As the right side of an assignment to so many bits."""
        expr = self._opened(expr, bits)
        if expr.operator == ">>" and expr.bits >= bits and not self._has_wire(expr):
            return self._shifted(expr).text
        return self._nest(expr, bits)[0].text

    def alone(self, expr: Expr) -> Text:
        """Exactly its bits, where no context gives it a width. It may be signed or not."""
        if self._has_wire(expr):
            return Text(self._wire(expr))
        match expr.operator, expr.operands:
            case "constant", _:
                return Text(number(expr.number, expr.bits))
            case "cast", (inner,):
                return self.alone(inner)
            case "slice", (whole,):
                top = f"{expr.number + expr.bits - 1}:" * (expr.bits > 1)
                return Text(f"{self._wire(whole)}[{top}{expr.number}]")
            case "join", parts:
                return Text(self._joined(parts))
            case "~", (inner,) if expr.bits == 1:
                return Text(self.alone(inner).after("!"))
            case ">>", _:
                return self._shifted(expr)
            case operator, (inner,) if operator in REDUCTIONS:
                return self._reduced(REDUCTIONS[operator], inner)
            case operator, (a, b) if operator in COMPARISONS:
                if a.operator == "constant":
                    a, b, operator = b, a, operator.translate(_MIRRORED)
                signed = a.signed or b.signed
                bits = max(each.bits + (signed and not each.signed) for each in (a, b))
                left, right = (self._leaf(each, bits, signed).operand for each in (a, b))
                return Text(f"{left} {operator} {right}", operator)
        text, bits = self._nest(expr, expr.bits)
        return text if bits == expr.bits else Text(self._wire(expr, text.text))

    def _has_wire(self, expr: Expr) -> bool:
        """What several read gets one, unless it is no more than a gate."""
        if expr.operator == "signal" or expr in self._wires:
            return True
        is_gate = expr.bits == 1 and all(
            e.bits == 1 and e.operator in WIRING for e in expr.operands
        )
        return self.readers.get(expr, 0) > 1 and expr.operator not in WIRING and not is_gate

    def _wire(self, expr: Expr, text: str = "") -> str:
        if expr.operator == "signal":
            return self.names[expr.number]
        if expr not in self._wires:
            self.readers[expr] = 1  # its wire is now the only one
            self._wires[expr] = self.declare(expr, text or self.assigned(expr, expr.bits))
        return self._wires[expr]

    def _opened(self, expr: Expr, bits: int) -> Expr:
        """Without the casts, cuts and zeros that do not change its lowest `bits` bits."""
        while not self._has_wire(expr) and expr.operator in ("cast", "slice", "join"):
            inner, top = expr.operands[0], expr.operands[-1]
            if expr.operator == "join":
                if not top.equals(0):
                    break
                inner = self.pool.join(expr.operands[:-1])
            elif expr.operator == "slice":
                if expr.number or expr.bits < bits or self._has_wire(inner):
                    break
            elif expr.bits < bits and not (
                inner.operator == "join" and inner.operands[-1].equals(0)
            ):
                break
            expr = inner
        return expr

    def _nests(self, expr: Expr, bits: int) -> bool:
        """In a wider context, `~` would invert the zeros above an unsigned value too. The other
        bitwise operators would hide those zeros from synthesis, which then makes wider adders."""
        if expr.operator in ("~", "&", "|", "^") and not expr.signed and expr.bits < bits:
            return False
        if expr.operator == "~" and not expr.signed and expr.bits == 1:  # it is written as `!`
            return False
        return expr.operator in _NESTING and not self._has_wire(expr)

    def _leaves(self, expr: Expr, bits: int) -> Iterator[Expr]:
        expr = self._opened(expr, bits)
        if not self._nests(expr, bits):
            yield expr
            return
        inside = {"mux": slice(1, None), "<<": slice(1)}.get(expr.operator, slice(None))
        for operand in expr.operands[inside]:
            yield from self._leaves(operand, bits)

    def _nest(self, root: Expr, bits: int) -> tuple[Text, int]:
        """A text whose lowest `bits` bits are right, and the width that it has by itself."""
        leaves = list(self._leaves(root, bits))
        signed = any(e.signed and e.bits < bits and e.operator != "constant" for e in leaves)

        def spelt(expr: Expr) -> Text:
            expr = self._opened(expr, bits)
            if not self._nests(expr, bits):
                return self._leaf(expr, bits, signed)
            match expr.operator, expr.operands:
                case "mux", (test, one, zero):
                    other = spelt(zero)
                    rest = other.text if other.operator == "?" else other.operand
                    return Text(f"{self.alone(test).operand} ? {spelt(one).operand} : {rest}", "?")
                case "<<", (value, count):
                    return Text(f"{spelt(value).operand} << {self.alone(count).operand}", "<<")
                case operator, (inner,):
                    return Text(spelt(inner).after("-" if operator == "neg" else "~"))
            operator, (a, b) = expr.operator, map(spelt, expr.operands)
            left = a.text if a.operator == operator and operator in _CHAINS else a.operand
            return Text(f"{left} {operator} {b.operand}", operator)

        widths = (
            bits
            if e.operator == "constant"
            else e.bits + (signed and not e.signed and e.bits < bits)
            for e in leaves
        )
        return spelt(root), max(widths)

    def _leaf(self, expr: Expr, bits: int, signed: bool) -> Text:
        """To be extended to `bits` bits, in a nest that is `signed` or not."""
        if expr.operator == "constant":
            return Text(
                number(self.pool.constant(expr.number, bits, expr.signed).number, bits, signed)
            )
        source = expr.operands[0] if expr.operator == "cast" else expr
        if signed and not expr.signed and expr.bits < bits:
            expr = source = self.pool.join([expr, self.pool.constant(0, 1)])
        text = self.alone(expr)
        is_named = self._has_wire(source)
        if signed:
            return text if is_named and source.signed else Text(f"$signed({text.text})")
        if is_named:
            return Text(f"$unsigned({text.text})") if source.signed and not expr.signed else text
        is_open = source.operator in (*_NESTING, ">>") and (source.operator, source.bits) != (
            "~",
            1,
        )
        return Text(f"{{{text.text}}}") if is_open else text  # braces keep the context out

    def _joined(self, parts: tuple[Expr, ...]) -> str:
        runs = [(self.alone(part).text, len(list(same))) for part, same in groupby(reversed(parts))]
        texts = [text if count == 1 else f"{{{count}{{{text}}}}}" for text, count in runs]
        return texts[0] if len(runs) == 1 and runs[0][1] > 1 else f"{{{', '.join(texts)}}}"

    def _reduced(self, operator: str, inner: Expr) -> Text:
        if inner.operator == "join" and inner.bits == len(inner.operands):
            return Text(
                f" {operator} ".join(self.alone(e).operand for e in inner.operands), operator
            )
        return Text(self.alone(inner).after(operator), "reduction")

    def _shifted(self, expr: Expr) -> Text:
        value, count = expr.operands
        operator = ">>>" if value.signed else ">>"
        left = self._leaf(value, value.bits, value.signed).operand
        return Text(f"{left} {operator} {self.alone(count).operand}", operator)
