"""What a user's circuit may not have. Each refusal names the net, and its file and line."""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from evolith.data.names import listed
from evolith.errors import InputError
from evolith.synth.library import Library
from evolith.synth.user_elaboration import LATCH, Elaborated

Bit = int | str  # a net's number, or a constant
UNDRIVEN = "$undriven"
_BITWISE = ("$not", "$and", "$or", "$xor", "$xnor")
_DRIVING_PINS = ("Y", "Q")


class ClockEdge(NamedTuple):
    port: str
    is_falling: bool


def bit_names(module: Mapping[str, Any]) -> dict[Bit, tuple[str, str]]:
    """For each net that the user named, its wire and its name with the index as declared. Of
    several names the first is a port's, and then the one nearest the top."""
    names: dict[Bit, tuple[str, str]] = {}
    wires = module["netnames"]
    for name in sorted(
        wires, key=lambda name: (name not in module["ports"], name.count("."), name)
    ):
        for bit, indexed in declared_bits(name, wires[name]):
            if isinstance(bit, int) and not wires[name]["hide_name"]:
                names.setdefault(bit, (name, indexed))
    return names


def declared_bits(name: str, wire: Mapping[str, Any]) -> Iterator[tuple[Bit, str]]:
    """Each net of a wire, and its name with the index as declared."""
    bits, offset = wire["bits"], wire.get("offset", 0)
    indices = range(offset, offset + len(bits))[:: -1 if wire.get("upto") else 1]
    for bit, index in zip(bits, indices, strict=True):
        yield bit, name + f"[{index}]" * (len(bits) > 1)


def check_wiring(design: Elaborated, library: Library) -> None:
    """What optimisation would hide."""
    module = design.module

    def refuse(wire: str, cause: str) -> InputError:
        return InputError(f"{design.place_of(module['netnames'].get(wire, {}))}: {cause}")

    for name, port in module["ports"].items():
        if port["direction"] == "inout":
            raise refuse(name, f"the port {name!r} is an inout; split it into an input and outputs")
        if "z" in port["bits"]:
            raise refuse(name, f"the output {name!r} is a three-state net; drive it with 0 or 1")
    sources: dict[Bit, list[Bit]] = {}
    for cell in module["cells"].values():
        kind, pins = cell["type"], cell["connections"]
        data = [bit for pin in "ABD" for bit in pins.get(pin, ())]
        if kind == "$tribuf" or ("z" in data and kind not in ("$eqx", "$nex")):
            cause = "is a three-state net; use a multiplexer"
            raise _refusal(design, module, _driven(cell), cause, cell)
        if not kind.startswith("$") and kind not in library.cells:
            raise InputError(f"{design.place_of(cell)}: the module {kind!r} is a black box")
        if kind in library.cells:
            own = library.cells[kind].pins.items()
            if open_pins := [name for name, pin in own if not (pin.function or pins.get(name))]:
                raise InputError(
                    f"{design.place_of(cell)}: the input {open_pins[0]} of this {kind} is open"
                )
        if kind in _BITWISE or (kind == "$logic_not" and len(pins["A"]) == 1):
            for index, bit in enumerate(pins["Y"]):
                sources[bit] = [
                    *pins["A"][index : index + 1],
                    *pins.get("B", ())[index : index + 1],
                ]
    for wire in design.driven_twice:
        raise refuse(wire, f"{wire!r} has more than one driver")
    _check_loops(design, module, sources)  # a ring of inverters would vanish
    if not any(port["direction"] == "output" for port in module["ports"].values()):
        raise InputError(f"{design.source}: the module {design.name!r} has no output")


def check_gates(design: Elaborated, module: Mapping[str, Any]) -> None:
    """Of `module`, which is the design as one-bit gates and flip-flops."""
    cells = module["cells"].values()
    for cell in cells:
        if cell["type"].startswith(("$_DLATCH", "$_SR_")):
            raise _refusal(design, module, _driven(cell), LATCH, cell)
        if not cell["type"].startswith("$_"):
            raise InputError(
                f"{design.place_of(cell)}: Yosys cannot make gates of this {cell['type'][1:]!r}"
            )
    read = [bit for cell in cells for bit in _read(cell)] + _port_bits(module, "output")
    undriven = module["ports"].get(UNDRIVEN, {"bits": []})["bits"]
    driven = {*map(_driven, cells), *_port_bits(module, "input")} - set(undriven)
    for bit in read:
        if isinstance(bit, int) and bit not in driven:
            raise _refusal(design, module, bit, "is read, but nothing drives it")
    _check_loops(design, module, {_driven(c): list(_read(c)) for c in cells if not is_flop(c)})


def with_undriven_port(module: Mapping[str, Any]) -> dict[str, Any]:
    """With every net that nothing drives in the input `UNDRIVEN`. Synthesis would make them
    constants; this way it shows which of them matter."""
    driven = set(_port_bits(module, "input"))
    for cell in module["cells"].values():
        outputs = ("DATA",) if cell["type"].startswith("$memrd") else _DRIVING_PINS
        driven.update(*(cell["connections"].get(pin, ()) for pin in outputs))
    wires = module["netnames"].values()
    for wire in wires:  # a `reg` that only ever has its initial value
        levels = zip(wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False)
        driven.update(bit for bit, level in levels if level in "01")
    bits = sorted({bit for wire in wires for bit in wire["bits"] if isinstance(bit, int)} - driven)
    port = {UNDRIVEN: {"direction": "input", "bits": bits}} if bits else {}
    return {**module, "ports": module["ports"] | port}


def _check_loops(
    design: Elaborated, module: Mapping[str, Any], sources: Mapping[Bit, list[Bit]]
) -> None:
    try:
        TopologicalSorter(sources).prepare()
    except CycleError as error:
        names = bit_names(module)
        bit = min(error.args[1], key=lambda bit: bit not in names)
        raise _refusal(design, module, bit, "is in a combinational loop") from None


def clock_edge(design: Elaborated, module: Mapping[str, Any]) -> ClockEdge | None:
    """The one edge of one input on which every flip-flop takes its data."""
    cells = module["cells"].values()
    repeaters = {_driven(cell): cell for cell in cells if cell["type"] in ("$_NOT_", "$_BUF_")}
    inputs = {
        port["bits"][0]: name
        for name, port in module["ports"].items()
        if port["direction"] == "input" and len(port["bits"]) == 1
    }

    def origin(bit: Bit) -> tuple[Bit, bool]:
        is_inverted = False
        while cell := repeaters.get(bit):
            (bit,), is_inverted = _read(cell), is_inverted ^ (cell["type"] == "$_NOT_")
        return bit, is_inverted

    edges: dict[ClockEdge, Mapping[str, Any]] = {}
    for cell in filter(is_flop, cells):
        bit, is_inverted = origin(cell["connections"]["C"][0])
        if bit not in inputs:
            cause = "is a derived or gated clock; use a one-bit input as the clock, and an enable"
            raise _refusal(design, module, bit, cause, cell)
        edges.setdefault(ClockEdge(inputs[bit], is_inverted ^ ("_N" in cell["type"])), cell)
    if len(edges) > 1:
        ports = sorted({edge.port for edge in edges})
        place = design.place_of(list(edges.values())[1])
        if len(ports) > 1:
            raise InputError(f"{place}: there is more than one clock: {listed(ports)}")
        raise InputError(f"{place}: flip-flops take both edges of {ports[0]!r}; use only one")
    for edge in edges:
        (clock,) = module["ports"][edge.port]["bits"]
        read = [bit for cell in cells if _driven(cell) not in repeaters for bit in _read(cell, "C")]
        if any(origin(bit)[0] == clock for bit in read + _port_bits(module, "output")):
            raise _refusal(design, module, clock, "is the clock, and is also used as data")
    return next(iter(edges), None)


def is_flop(cell: Mapping[str, Any]) -> bool:
    return "DFF" in cell["type"]


def _port_bits(module: Mapping[str, Any], direction: str) -> list[Bit]:
    ports = module["ports"].values()
    return [bit for port in ports if port["direction"] == direction for bit in port["bits"]]


def _driven(cell: Mapping[str, Any]) -> Bit:
    pins = cell["connections"]
    return next((pins[pin][0] for pin in _DRIVING_PINS if pin in pins), "x")


def _read(cell: Mapping[str, Any], *but: str) -> Iterator[Bit]:
    pins = cell["connections"].items()
    return (bits[0] for pin, bits in pins if pin not in (*_DRIVING_PINS, *but))


def _refusal(
    design: Elaborated,
    module: Mapping[str, Any],
    bit: Bit,
    cause: str,
    cell: Mapping[str, Any] | None = None,
) -> InputError:
    """At the line of the `cell`, or else where the net is declared."""
    wire, name = bit_names(module).get(bit, ("", ""))
    place = design.place_of(cell or {}, module["netnames"].get(wire, {}))
    return InputError(f"{place}: {repr(name) if name else 'a net without a name'} {cause}")
