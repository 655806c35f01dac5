"""Gate-level netlists of any size, in cells with the names and pins of Nangate's 45 nm library."""

from collections.abc import Sequence
from dataclasses import dataclass, field

_PINS = {  # the inputs, the output, and the model
    "INV": ("A", "ZN", "not (ZN, A);"),
    "BUF": ("A", "Z", "buf (Z, A);"),
    "AND2": ("A1 A2", "ZN", "and (ZN, A1, A2);"),
    "NAND2": ("A1 A2", "ZN", "nand (ZN, A1, A2);"),
    "OR2": ("A1 A2", "ZN", "or (ZN, A1, A2);"),
    "NOR2": ("A1 A2", "ZN", "nor (ZN, A1, A2);"),
    "NOR3": ("A1 A2 A3", "ZN", "nor (ZN, A1, A2, A3);"),
    "XOR2": ("A B", "Z", "xor (Z, A, B);"),
    "XNOR2": ("A B", "ZN", "xnor (ZN, A, B);"),
    "AOI21": ("A B1 B2", "ZN", "assign ZN = ~(A | B1 & B2);"),
    "MUX2": ("A B S", "Z", "assign Z = S ? B : A;"),
    "DFFR": ("D RN CK", "Q", "always @(posedge CK, negedge RN) if (!RN) Q <= 0; else Q <= D;"),
}
CELLS = "".join(
    f"module {kind}_X1(input {', '.join(inputs.split())}, output {'reg ' * (out == 'Q')}{out});\n"
    f"  {model}\nendmodule\n"
    for kind, (inputs, out, model) in _PINS.items()
)


@dataclass
class GateCircuit:
    name: str
    inputs: dict[str, list[str]] = field(default_factory=dict)  # the nets of each port
    outputs: dict[str, list[str]] = field(default_factory=dict)
    wires: list[str] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)

    @property
    def is_clocked(self) -> bool:
        return "clk" in self.inputs

    def input(self, port: str, bits: int = 1) -> list[str]:
        return self.inputs.setdefault(port, _bits(port, bits))

    def output(self, port: str, nets: Sequence[str]) -> None:
        for bit, net in zip(
            self.outputs.setdefault(port, _bits(port, len(nets))), nets, strict=True
        ):
            self.gate("BUF", net, out=bit)

    def wire(self) -> str:
        self.wires.append(f"w{len(self.wires)}")
        return self.wires[-1]

    def gate(self, kind: str, *nets: str, out: str | None = None) -> str:
        inputs, output, _ = _PINS[kind]
        out = out or self.wire()
        pins = zip([*inputs.split(), output], [*nets, out], strict=True)
        connections = ", ".join(f".{pin}({net})" for pin, net in pins)
        self.cells.append(f"{kind}_X1 g{len(self.cells)} ({connections});")
        return out

    def sum(self, a: Sequence[str], b: Sequence[str], carry: str | None = None) -> list[str]:
        """By a carry that ripples. `b` may be the shorter."""
        gate, bits = self.gate, []
        for place, x in enumerate(a):
            y, z, *_ = [*b[place : place + 1], carry, None]
            if z is None:
                bits, carry = [*bits, gate("XOR2", x, y)], gate("AND2", x, y)
                continue
            half = gate("XOR2", x, y)
            bits.append(gate("XOR2", half, z))
            carry = gate("INV", gate("AOI21", gate("AND2", x, y), half, z))
        return [*bits, carry]

    def product(self, a: Sequence[str], b: Sequence[str]) -> list[str]:
        rows = [[self.gate("AND2", x, y) for x in a] for y in b]
        done, rest = rows[0][:1], rows[0][1:]
        for row in rows[1:]:
            lowest, *rest = self.sum(row, rest)
            done.append(lowest)
        return done + rest

    def verilog(self) -> str:
        ports = {"input": self.inputs, "output": self.outputs}
        lines = [
            f"{way} {f'[{len(nets) - 1}:0] ' * (len(nets) > 1)}{port};"
            for way, own in ports.items()
            for port, nets in own.items()
        ]
        lines += [*(f"wire {wire};" for wire in self.wires), *self.cells]
        head = f"module {self.name} ({', '.join(self.inputs | self.outputs)});"
        return "\n  ".join([head, *lines]) + "\nendmodule\n"


def _bits(port: str, count: int) -> list[str]:
    return [f"{port}[{bit}]" for bit in range(count)] if count > 1 else [port]


def alu(bits: int) -> GateCircuit:
    """Add, subtract, NAND and XNOR, with flags for a carry and for zero."""
    circuit = GateCircuit("alu")
    gate, (low, high) = circuit.gate, circuit.input("op", 2)
    a, b = circuit.input("a", bits), circuit.input("b", bits)
    *total, carry = circuit.sum(a, [gate("XOR2", net, low) for net in b], low)
    pairs = zip(a, b, strict=True)
    logic = [gate("MUX2", gate("NAND2", x, y), gate("XNOR2", x, y), low) for x, y in pairs]
    result = [gate("MUX2", x, y, high) for x, y in zip(total, logic, strict=True)]
    zero = gate("NOR2", *result[:2])
    for place in range(2, bits, 2):
        zero = gate("NOR3", gate("INV", zero), *result[place : place + 2])
    circuit.output("y", result)
    circuit.output("carry", [gate("OR2", carry, high)])
    circuit.output("zero", [zero])
    return circuit


def multiplier(bits: int) -> GateCircuit:
    circuit = GateCircuit("multiplier")
    circuit.output("y", circuit.product(circuit.input("a", bits), circuit.input("b", bits)))
    return circuit


def accumulator(bits: int) -> GateCircuit:
    """It adds products while it is enabled, and has an asynchronous reset."""
    circuit = GateCircuit("accumulator")
    (clock,), (reset,), (enable,) = map(circuit.input, ("clk", "rst_n", "enable"))
    product = circuit.product(circuit.input("a", bits), circuit.input("b", bits))
    held = [circuit.wire() for _ in range(2 * bits + 4)]
    *total, carry = circuit.sum(held, product)
    for old, new in zip(held, total, strict=True):
        circuit.gate("DFFR", circuit.gate("MUX2", old, new, enable), reset, clock, out=old)
    circuit.output("y", held[bits:])
    circuit.output("overflow", [carry])
    return circuit
