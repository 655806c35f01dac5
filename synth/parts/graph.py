"""Every operator, at the widths that CGP and GP use."""

from amaranth import Module, Value

from evolith.hw.arithmetic import shape_of, wire
from evolith.hw.operators import CIRCUITS, Wires, component_gates
from evolith.model.graph.component import UserComponent
from evolith.model.graph.operators import CGP_BITS, CGP_FUNCTIONS, OPERATORS, Span
from evolith.model.port import Word
from evolith.synth.parts.part import TablePart

_SOME = (3, 4, 6, 8, 12, 16)
_WIDTHS = dict.fromkeys(CGP_FUNCTIONS, tuple(CGP_BITS)) | {
    "add": (*CGP_BITS, 16, 24, 32),
    "sub": (*CGP_BITS, 16, 24, 32),
    "mul": (*CGP_BITS, 16),
    "square": _SOME,
    "sqrt": (*_SOME, 24),
    "log2": (*_SOME, 24),
    "exp2": _SOME,
    "scale": _SOME,
    "clip": (4, 8, 16),
    "greater": (4, 8, 16),
    "mux": (4, 8, 16),
}


def _part(name: str, bits: int) -> TablePart:
    operator, word = OPERATORS[name], Word(bits=bits, signed=True)
    words = {"clip": [Word(bits=bits + 2, signed=True)], "mux": [Word(bits=1), word, word]}
    inputs = words.get(name, [word] * operator.arity)
    typical = {
        "bits": bits,
        "value": word.high // 3,
        "factor": 0b1010011,  # 64 + 16 + 4 - 1
        "point": max(bits - bits.bit_length(), 0),  # so that `exp2` sweeps its whole range
        "fraction": bits // 2,
        "low": word.low,
        "high": word.high,
    }
    parameters = [typical[parameter] for parameter in operator.parameters]
    span = operator.span([Span(word.low, word.high) for word in inputs], parameters)

    def circuit(m: Module, *values: Value) -> Value:
        exact = CIRCUITS[name](Wires(m, name), *values[: operator.arity], *parameters)
        return wire(m, exact, shape_of(span.word), name="result")

    return TablePart(name, bits, inputs or [word], circuit)


def component_part(component: UserComponent) -> TablePart:
    """As the user wrote it, without the inverters that a coding adds."""
    plain = component.replace(argument_coding="signed", result_coding="signed")

    def circuit(m: Module, a: Value, b: Value) -> Value:
        return component_gates(Wires(m, "component"), plain, a, b)

    return TablePart(plain.name, plain.bits, [Word(bits=plain.bits, signed=True)] * 2, circuit)


PARTS = [_part(name, bits) for name, widths in _WIDTHS.items() for bits in widths]
