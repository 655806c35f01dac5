"""What drives each signal of one module, as a single expression."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from amaranth import Const, Shape, Signal, Value
from amaranth.hdl import _ast as ast

from evolith.hw.notes import is_inner, name_of, note_of, noted
from evolith.hw.writer.expressions import Expr, ExprPool

CLOCK, RESET = Signal(name="clk"), Signal(name="rst")
WIRING = ("constant", "signal", "cast", "slice", "join")  # the operators that need no gates
_UNARY = {"-": "neg", "b": "r|"}


def targets(value: Value, start: int = 0) -> Iterator[tuple[Signal, range, int]]:
    """Each signal in the left side of an assignment, its bits there, and where they start."""
    if isinstance(value, ast.Concat):
        for part in value.parts:
            yield from targets(part, start)
            start += len(part)
    elif isinstance(value, ast.Slice) and isinstance(value.value, Signal):
        yield value.value, range(value.start, value.stop), start
    else:
        assert isinstance(value, Signal), value
        yield value, range(len(value)), start


def _assigned(statement: Any) -> Iterator[Signal]:
    if isinstance(statement, ast.Assign):
        yield from (signal for signal, _, _ in targets(statement.lhs))
    else:
        for _, body, _ in statement.cases:
            for inner in body:
                yield from _assigned(inner)


def _is_mux(choice: Any) -> bool:
    match choice.cases:
        case [((zeros,), _), (None, _)]:
            return not zeros.strip("0")
    return False


def _is_alike(one: Expr, other: Expr) -> bool:
    return (one.bits, one.signed) == (other.bits, other.signed)


def _is_wiring(expr: Expr) -> bool:
    return expr.operator in WIRING and all(map(_is_wiring, expr.operands))


class Drivers:
    """Signals are known by their `id`. `signals` collects every one that it meets.

    `wires` has the value of each wire, after those that it reads. `registers` has what each takes
    at the next clock edge. A wire that is only a constant, or another's alias, is never read.
    """

    def __init__(self, fragment: Any, signals: dict[int, Signal]) -> None:
        self.pool, self.signals = ExprPool(), signals
        self.wires: dict[int, Expr] = {}
        self.registers: dict[int, Expr] = {}
        self.aliases: dict[int, Signal] = {}  # the first of each inner wire, whose name says more
        self._values: dict[int, tuple[Value, Expr]] = {}  # by `id`, so the value must stay alive
        self._names: dict[tuple[str, Expr], Signal] = {}
        self._pending = self._by_signal(fragment.statements.get("comb", ()))
        for key in list(self._pending):
            self.read(signals[key])
        for key, statements in self._by_signal(fragment.statements.get("sync", ())).items():
            signal = signals[key]
            value = self._after(statements, signal, self.reference(signal))
            if not signal.reset_less:
                value = self.pool.mux(self.reference(RESET), self.initial(signal), value)
            if len(signal):
                self.registers[key] = value
        self.pool.known.clear()  # from here on, some of those wires may be dropped

    def initial(self, signal: Signal) -> Expr:
        return self.pool.constant(signal.init, len(signal), signal.shape().signed)

    def reference(self, signal: Signal) -> Expr:
        self.signals[id(signal)] = signal
        shape = signal.shape()
        if not shape.width:
            return self.pool.constant(0, 0)
        return self.pool.make("signal", shape.width, shape.signed, number=id(signal))

    def read(self, signal: Signal) -> Expr:
        own = self.reference(signal)
        if statements := self._pending.pop(id(signal), None):
            table = self._table(statements, signal)
            self._drive(signal, table or self._after(statements, signal, self.initial(signal)))
        value = self.wires.get(id(signal))
        if value is None or note_of(signal):
            return own
        is_alias = value.operator == "signal" and _is_alike(value, own)
        if is_alias or value.operator == "constant" or (is_inner(signal) and _is_wiring(value)):
            return self.pool.fitted(value, own.bits, own.signed)
        return own

    def _drive(self, signal: Signal, value: Expr) -> None:
        self.wires[id(signal)], own = value, self.reference(signal)
        if not _is_wiring(value) and _is_alike(value, own):
            self.pool.known[value] = own
        is_alias = value.operator == "signal" and _is_alike(value, own) and not note_of(signal)
        if is_alias and is_inner(self.signals[value.number]) and not is_inner(signal):
            self.aliases.setdefault(value.number, signal)

    def _named(self, value: Expr, name: str, note: str) -> Expr:
        if (name, value) not in self._names:
            signal = noted(Signal(Shape(value.bits, value.signed), name=name), note)
            self._drive(signal, value)
            self._names[name, value] = signal
        return self.read(self._names[name, value])

    def value(self, value: Value) -> Expr:
        if id(value) not in self._values:
            expr, name = self._translated(value), name_of(value)
            self._values[id(value)] = (
                value,
                self._named(expr, name, note_of(value)) if name else expr,
            )
        return self._values[id(value)][1]

    def _translated(self, value: Any) -> Expr:
        pool = self.pool
        match type(value).__name__:
            case "Const":
                return pool.constant(value.value, len(value), value.shape().signed)
            case "Signal":
                return self.read(value)
            case "ClockSignal":
                return self.reference(CLOCK)
            case "ResetSignal":
                return self.reference(RESET)
            case "Slice":
                return pool.slice(self.value(value.value), value.start, value.stop)
            case "Concat":
                return pool.join([self.value(part) for part in value.parts])
            case "Part" if value.stride == 1:
                moved = pool.apply(">>", self.value(value.value), self.value(value.offset))
                return pool.fitted(moved, value.width)
            case "SwitchValue" if _is_mux(value):
                (_, zero), (_, one) = value.cases
                return pool.mux(self.value(value.test), self.value(one), self.value(zero))
            case "Operator" if value.operator in ("s", "u"):
                return pool.cast(self.value(value.operands[0]), value.operator == "s")
            case "Operator":
                operator: str = value.operator
                operator = _UNARY.get(operator, operator) if len(value.operands) == 1 else operator
                return pool.apply(operator, *[self.value(each) for each in value.operands])
        raise NotImplementedError(f"the Verilog writer does not know {value!r}")

    def _by_signal(self, statements: Sequence[Any]) -> dict[int, list[Any]]:
        found = defaultdict(list)
        for statement in statements:
            own = {id(signal): signal for signal in _assigned(statement)}
            self.signals.update(own)
            for key in own:
                found[key].append(statement)
        return dict(found)

    def _after(self, statements: Sequence[Any], signal: Signal, value: Expr) -> Expr:
        """What these statements leave in a signal that held `value`, before it is cut to size."""
        for statement in statements:
            if isinstance(statement, ast.Assign):
                value = self._assignment(statement, signal, value)
            else:
                value = self._switch(statement, signal, value)
        return value

    def _assignment(self, statement: Any, signal: Signal, value: Expr) -> Expr:
        pool = self.pool
        if statement.lhs is signal:
            return self.value(statement.rhs)
        for target, bits, start in targets(statement.lhs):
            if target is signal:
                stop, old = start + len(bits), pool.fitted(value, len(signal))
                given = self.value(statement.rhs)
                new = pool.slice(pool.fitted(given, max(stop, given.bits)), start, stop)
                below, above = pool.slice(old, 0, bits.start), pool.slice(old, bits.stop, old.bits)
                value = pool.join([below, new, above])
        return value

    def _switch(self, statement: Any, signal: Signal, value: Expr) -> Expr:
        pool, test = self.pool, self.value(statement.test)
        result = value
        for patterns, body, _ in reversed(statement.cases):
            own = self._after(body, signal, value)
            if patterns is None:
                result = own
            else:
                matches = pool.join(self._matches(test, pattern) for pattern in patterns)
                result = pool.mux(matches, own, result)
        return result

    def _table(self, statements: Sequence[Any], signal: Signal) -> Expr | None:
        """If they are a ROM of several rows. A row keeps its columns apart."""
        (statement, *others), rows = statements, []
        if others or isinstance(statement, ast.Assign) or len(statement.cases) < 2:
            return None
        for patterns, body, _ in statement.cases:
            match patterns, body:
                case (address,), [ast.Assign(rhs=ast.Concat(parts=cells)) as assignment] if (
                    assignment.lhs is signal
                    and address.isdigit()
                    and all(isinstance(cell, Const) for cell in cells)
                    and len(assignment.rhs) == len(signal)
                ):
                    row = self.pool.make("join", len(signal), False, *map(self.value, cells))
                    rows += [self.pool.constant(int(address, 2), len(address)), row]
                case _:
                    return None
        given = self.value(statement.test), self.initial(signal)
        return self.pool.make("table", len(signal), False, *given, *rows)

    def _matches(self, test: Expr, pattern: str) -> Expr:
        pool = self.pool
        fixed = [(place, int(bit)) for place, bit in enumerate(pattern[::-1]) if bit != "-"]
        seen = pool.join(pool.slice(test, place, place + 1) for place, _ in fixed)
        return pool.apply("==", seen, pool.join(pool.constant(bit, 1) for _, bit in fixed))
