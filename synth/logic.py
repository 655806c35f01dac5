"""Liberty's Boolean expressions, such as `(A&!B) | C'`."""

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from math import prod
from typing import Any

# Loosest first. Two operands side by side are an AND.
_BINARY = (("|", "|+"), ("&", "&*"), ("^", "^"))
_CONSTANTS = {"0": False, "1": True}


@dataclass(frozen=True)
class Expression:
    """A pin's name or a constant, or one of the operators `! & | ^` on operands."""

    symbol: str
    operands: tuple["Expression", ...] = ()

    @cached_property
    def pins(self) -> tuple[str, ...]:
        if not self.operands:
            return () if self.symbol in _CONSTANTS else (self.symbol,)
        return tuple(sorted({pin for operand in self.operands for pin in operand.pins}))

    def evaluate(self, levels: Mapping[str, bool]) -> bool:
        values = [operand.evaluate(levels) for operand in self.operands]
        match self.symbol:
            case "!":
                return not values[0]
            case "&":
                return all(values)
            case "|":
                return any(values)
            case "^":
                return values[0] != values[1]
        return _CONSTANTS[self.symbol] if self.symbol in _CONSTANTS else levels[self.symbol]

    def probability(self, high: Mapping[str, Any]) -> Any:
        """The chance of being true, taking the pins as independent: a number, or an array."""
        return sum(
            prod(high[pin] if level else 1 - high[pin] for pin, level in levels.items())
            for levels in self._true_states
        )

    def substituted(self, pins: Mapping[str, "Expression"]) -> "Expression":
        if not self.operands:
            return pins.get(self.symbol, self)
        return Expression(
            self.symbol, tuple(operand.substituted(pins) for operand in self.operands)
        )

    def states(self) -> Iterator[dict[str, bool]]:
        every = itertools.product((False, True), repeat=len(self.pins))
        return (dict(zip(self.pins, levels, strict=True)) for levels in every)

    @cached_property
    def _true_states(self) -> list[dict[str, bool]]:
        return list(filter(self.evaluate, self.states()))

    def __invert__(self) -> "Expression":
        return Expression("!", (self,))

    def __str__(self) -> str:
        if self.symbol == "!":
            return f"!{self.operands[0]}"
        return f"({self.symbol.join(map(str, self.operands))})" if self.operands else self.symbol


@cache
def sensitive_to(function: Expression, pin: str) -> Expression:
    """True when a change of `pin` changes `function`."""
    return Expression("^", tuple(function.substituted({pin: Expression(level)}) for level in "01"))


@cache
def parse_logic(text: str) -> Expression:
    tokens = re.findall(r"[\w.\[\]]+|[^\s\\]", text)[::-1]

    def binary(level: int) -> Expression:
        if level == len(_BINARY):
            return unary()
        symbol, spellings = _BINARY[level]
        left = binary(level + 1)
        while tokens:
            if tokens[-1] in spellings:
                tokens.pop()
            elif symbol != "&" or tokens[-1] in "|+)":
                break
            left = Expression(symbol, (left, binary(level + 1)))
        return left

    def unary() -> Expression:
        token = tokens.pop() if tokens else ")"
        if token == "!":
            return Expression("!", (unary(),))
        logic = binary(0) if token == "(" else Expression(token)
        closed = token != "(" or (tokens and tokens.pop() == ")")
        if not closed or not re.match(r"[\w(]", token):
            raise ValueError(f"cannot read the expression {text!r}")
        while tokens and tokens[-1] == "'":
            tokens.pop()
            logic = Expression("!", (logic,))
        return logic

    logic = binary(0)
    if tokens:
        raise ValueError(f"cannot read the expression {text!r}")
    return logic
