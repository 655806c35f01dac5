"""What the nodes of a gene compute. Each is a short chain of the library's operators."""

from dataclasses import dataclass
from typing import Literal, get_args

from evolith.model.graph.functions import Number
from evolith.model.graph.operators import OPERATORS
from evolith.model.graph_builder import Builder
from evolith.model.port import Word

Operation = Literal["add", "sub", "mul", "square", "sqrt", "log", "exp", "narrow"]
OPERATIONS: tuple[Operation, ...] = get_args(Operation)
PRIMITIVES = OPERATIONS[:-1]  # the paper's seven; `narrow` only ever ends a gene
ARITY: dict[str, int] = {name: 2 if name in ("add", "sub", "mul") else 1 for name in OPERATIONS}

MOST_BITS = 16
NARROWING_BITS = 8
_GUARD_BITS = 4
_FRACTION = 3  # of what `log` and `exp` give

Step = tuple[str, tuple[int, ...]]


def chained(builder: Builder, steps: list[Step], *nodes: int) -> int:
    for operator, parameters in steps:
        nodes = (builder.apply(operator, *nodes, *parameters),)
    return nodes[0]


def narrowing(shift: int, bits: int) -> int:
    """The operand of a `narrow` that shifts right and then saturates to a signed word."""
    return (bits - 1) * MOST_BITS + shift


def shift_and_bits(operand: int) -> tuple[int, int]:
    return operand % MOST_BITS, operand // MOST_BITS % MOST_BITS + 1


@dataclass(frozen=True)
class Arithmetic:
    """Genes on samples of `sample_bits` bits compute in one signed, saturating `word`."""

    sample_bits: int

    @property
    def word(self) -> Word:
        return Word(bits=min(self.sample_bits + _GUARD_BITS, MOST_BITS), signed=True)

    @property
    def _exp_point(self) -> int:
        return max(self.sample_bits - 4, 0)

    def steps(self, operation: Operation, operand: int = 0) -> list[Step]:
        """Operators and their parameters. The first takes the arguments, the rest one result."""
        saturate: Step = ("clip", (self.word.low, self.word.high))
        match operation:
            case "add" | "sub":
                return [(operation, ()), saturate]
            case "mul" | "square":
                return [(operation, ()), ("shift", (1 - self.sample_bits,)), saturate]
            case "sqrt":
                return [("sqrt", ())]
            case "log":
                return [("log2", (0, _FRACTION)), saturate]
            case "exp":
                return [("exp2", (self._exp_point, _FRACTION, self.word.bits - 1))]
            case "narrow":
                shift, bits = shift_and_bits(operand)
                return [("shift", (-shift,)), ("clip", (-(1 << bits - 1), (1 << bits - 1) - 1))]

    def compute(self, operation: Operation, *arguments: Number, operand: int = 0) -> Number:
        for operator, parameters in self.steps(operation, operand):
            arguments = (OPERATORS[operator].function(*arguments, *parameters),)
        return arguments[0]

    def formula(self, operation: Operation, a: str, b: str, operand: int) -> str:
        """In the integers of the circuit, but for rounding down and saturation."""
        unit, (shift, _) = 1 << self.sample_bits - 1, shift_and_bits(operand)
        bare, bare_b = (text[1:-1] if text.startswith("(") else text for text in (a, b))
        return {
            "add": f"({bare} + {bare_b})",
            "sub": f"({bare} − {b})",
            "mul": f"({a}·{b}/{unit})",
            "square": f"({a}²/{unit})",
            "sqrt": f"√|{bare}|",
            "log": f"({1 << _FRACTION}·log2|{bare}|)",
            "exp": f"({1 << _FRACTION}·2^({a}/{1 << self._exp_point}))",
            "narrow": f"({a}/{1 << shift})" if shift else a,
        }[operation]
