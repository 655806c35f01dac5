"""One module as Verilog: its comment, its ports, its registers, its logic, and its instances."""

from collections import Counter
from collections.abc import Iterator, Sequence

from evolith.hw.notes import COMMON_PORTS, Described, note_of
from evolith.hw.writer.drivers import CLOCK, RESET
from evolith.hw.writer.expressions import Expr
from evolith.hw.writer.hierarchy import ModuleTree
from evolith.hw.writer.keywords import KEYWORDS
from evolith.hw.writer.layout import COLUMNS, declared, folded, heading, under_notes, with_notes
from evolith.hw.writer.spelling import Speller, number

# What a wire of the writer's own is called, after the signal that it serves.
_ROLES = {"+": "sum", "-": "difference", "*": "product", "neg": "negated", "mux": "choice"}
_ROLES |= {"&": "masked", "|": "merged", "^": "toggled", "~": "inverted"}
_ROLES |= {"<<": "shifted", ">>": "shifted", "r|": "any", "r&": "all", "r^": "parity"}
_ROLES |= {"==": "match", "!=": "mismatch", "<": "below", "<=": "within", ">": "above"}
_ROLES |= {">=": "reached"}
_BIT_ROLES = {"&": "both", "|": "either", "^": "differs"}


class ModuleWriter:
    """`text` is the module, and then those of its children."""

    def __init__(self, tree: ModuleTree) -> None:
        self.tree, self.drivers, self.signals = tree, tree.drivers, tree.signals
        self.children = {
            label: ModuleWriter(child) for label, child in tree.children.items() if child.outputs
        }
        notes = (each.notes() for each in tree.origins if isinstance(each, Described))
        self.notes = next(notes, None)
        place = {key: n for n, key in enumerate((id(CLOCK), id(RESET), *tree.declared))}
        self.ports = sorted(
            (*tree.inputs, *tree.outputs), key=lambda key: place.get(key, len(place))
        )
        self.names: dict[int, str] = {}
        self._taken = Counter([*KEYWORDS, *self.children, *tree.instances])
        self._name_signals()
        self.speller = Speller(self.drivers.pool, self.names, tree.readers, self._own_wire)
        self._lines: list[str] = []
        self._target = ""  # the signal that is being written

    def text(self, order: Sequence[str] = (), attribute: str = "") -> str:
        """The ports stand in this `order`, on one line, if it is given."""
        ports = order or [self.names[key] for key in self.ports]
        first = f"module {self.tree.name}({', '.join(ports)});"
        sections = [self._ports(), self._declarations(), self._wires(), *self._instances()]
        sections += self._registers()
        body = "\n\n".join("\n".join(lines) for lines in sections if lines)
        above = heading(self.notes) if self.notes else []
        above += [attribute] * bool(attribute) + [first if order else folded(first)]
        own = "\n".join([*above, body, "endmodule\n"])
        return "\n".join([own, *(child.text() for child in self.children.values())])

    def port_note(self, key: int) -> str:
        """A child's port that is passed on has the child's comment."""
        if key in self.tree.declared or key in (id(CLOCK), id(RESET)):
            port = self.tree.declared.get(key, self.signals[key].name)
            return (self.notes and self.notes.ports.get(port)) or COMMON_PORTS.get(port, "")
        inherited = (
            f"of {label}: {child.port_note(key)}"
            for label, child in self.children.items()
            if key in child.tree.declared
        )
        return next(inherited, note_of(self.signals[key]))

    def _name_signals(self) -> None:
        """Ports choose first, and then registers. A child's port is named after the child."""
        tree = self.tree
        wanted = {key: self.signals[key].name for key in (*self.ports, *tree.live)}
        aliases = self.drivers.aliases.items()
        wanted |= {key: a.name for key, a in aliases if key in wanted and id(a) not in wanted}
        for label, child in self.children.items():
            own = (
                key
                for key in child.ports
                if key in child.tree.outputs or key in child.tree.declared
            )
            wanted |= {key: f"{label}_{child.names[key]}" for key in own if key in wanted}
        wanted |= {key: port for key, port in tree.declared.items() if key in wanted}
        for key in (*self.ports, *self.drivers.registers, *self.drivers.wires, *wanted):
            if key in wanted and key not in self.names:
                self.names[key] = self._unique(wanted[key])

    def _unique(self, wanted: str) -> str:
        name = wanted = f"{wanted}_value" if wanted in KEYWORDS else wanted
        while name in self._taken:
            self._taken[wanted] += 1
            name = f"{wanted}_{self._taken[wanted]}"
        self._taken[name] = 1
        return name

    def _declared(self, kind: str, key: int) -> str:
        shape = self.signals[key].shape()
        text = declared(kind, self.names[key], shape.width, shape.signed)
        if key in self.drivers.registers and kind.endswith("reg"):
            text += f" = {number(self.signals[key].init, shape.width, shape.signed)}"
        return text

    def _ports(self) -> list[str]:
        """With their kind of net, since a user's other files may leave none as the default."""
        rows = []
        for key in self.ports:
            kind = "output reg" if key in self.drivers.registers else "output wire"
            text = self._declared("input wire" if key in self.tree.inputs else kind, key)
            rows.append((f"{text};", self.port_note(key)))
        return with_notes(rows)

    def _declarations(self) -> list[str]:
        """The registers, and the wires that instances and children drive."""
        tree = self.tree
        given = [
            key
            for child in self.children.values()
            for key in child.ports
            if key in child.tree.outputs
        ]
        kinds = dict.fromkeys(self.drivers.registers, "reg")
        kinds |= dict.fromkeys((*given, *tree.givers), "wire")
        return under_notes(
            [
                (f"{self._declared(kind, key)};", note_of(self.signals[key]))
                for key, kind in kinds.items()
                if key in tree.live and key not in tree.outputs
            ]
        )

    def _wires(self) -> list[str]:
        self._lines = []
        wires = [each for each in self.drivers.wires.items() if each[0] in self.tree.live]
        # Constants come first, since a signal that nothing drives was found after its readers.
        for key, value in sorted(wires, key=lambda each: each[1].operator != "constant"):
            self._target, signal = self.names[key], self.signals[key]
            is_port = key in self.tree.outputs
            if value.operator == "table":
                text = self._table(value)
            else:
                text = self.speller.assigned(value, len(signal))
            left = f"assign {self._target}" if is_port else self._declared("wire", key)
            self._lines += under_notes([(f"{left} = {text};", note_of(signal) * (not is_port))])
        return self._lines

    def _own_wire(self, expr: Expr, text: str) -> str:
        role = _ROLES.get(expr.operator, "bits")
        role = _BIT_ROLES.get(expr.operator, role) if expr.bits == 1 else role
        name = self._unique(f"{self._target}_{role}")
        self._lines.append(folded(f"  {declared('wire', name, expr.bits, expr.signed)} = {text};"))
        return name

    def _table(self, table: Expr) -> str:
        """A function needs no event to start it, which an `always` block would."""
        address, default, *rows = table.operands
        call, name = self.speller.alone(address).text, self._unique(f"{self._target}_rom")
        cases = [self.speller.alone(key).text for key in rows[::2]] + ["default"]
        values = [self.speller.alone(row).text for row in rows[1::2]]
        values.append(self.speller.assigned(default, table.bits))
        argument = declared("input", "address", address.bits)
        self._lines += [
            f"  {declared('function', name, table.bits)}({argument});",
            "    case (address)",
            *(folded(f"      {a}: {name} = {b};") for a, b in zip(cases, values, strict=True)),
            "    endcase",
            "  endfunction",
        ]
        return f"{name}({call})"

    def _instances(self) -> Iterator[list[str]]:
        for label, child in self.children.items():
            pins = {child.names[key]: self.drivers.read(self.signals[key]) for key in child.ports}
            yield self._instance(child.tree.name, label, pins)
        for label, instance in self.tree.instances.items():
            if label in self.tree.live_instances:
                pins = {
                    pin: self.drivers.value(value) for pin, (value, _) in instance.ports.items()
                }
                yield self._instance(instance.type, label, pins)

    def _instance(self, module: str, label: str, pins: dict[str, Expr]) -> list[str]:
        self._lines, self._target = [], label
        texts = [f".{pin}({self.speller.alone(value).text})" for pin, value in pins.items()]
        whole = f"  {module} {label} ({', '.join(texts)});"
        if folded(whole) != whole:
            each = ",\n".join(folded(f"    {text}") for text in texts)
            whole = f"  {module} {label} (\n{each}\n  );"
        return [*self._lines, whole]

    def _registers(self) -> Iterator[list[str]]:
        for key, value in self.drivers.registers.items():
            if key in self.tree.live:
                self._lines, self._target = [], f"{self.names[key]}_next"
                lines = self._loads(self.drivers.reference(self.signals[key]), value)
                indented = (folded(f"    {line}") for line in lines or [";"])
                yield [*self._lines, "  always @(posedge clk)", *indented]

    def _loads(self, register: Expr, value: Expr) -> list[str]:
        """The statement by which `register` takes `value`. It is empty if that changes nothing."""
        if value is register:
            return []
        if not _is_conditional(register, value):
            return [
                f"{self.names[register.number]} <= {self.speller.assigned(value, register.bits)};"
            ]
        pool, (test, one, zero) = self.drivers.pool, value.operands
        if one is register:
            test, one, zero = pool.apply("~", test), zero, one
        while _is_conditional(register, one) and one.operands[2] is zero:
            test, one = pool.apply("&", test, one.operands[0]), one.operands[1]
        condition, then = f"if ({self.speller.alone(test).text})", self._loads(register, one)
        if _is_conditional(register, one):
            lines = [f"{condition} begin", *(f"  {line}" for line in then), "end"]
        elif len(f"    else {condition} {then[0]}") > COLUMNS:
            lines = [condition, f"  {then[0]}"]
        else:
            lines = [f"{condition} {then[0]}"]
        otherwise = self._loads(register, zero)
        return lines + [f"else {line}" for line in otherwise[:1]] + otherwise[1:]


def _is_conditional(register: Expr, value: Expr) -> bool:
    """Whether it reads better as an `if`: a reset, or a choice in which the register may hold."""
    if value.operator != "mux":
        return False
    test, *choices = value.operands
    is_reset = test.operator == "signal" and test.number == id(RESET)
    return is_reset or any(each is register or _is_conditional(register, each) for each in choices)
