"""A user's own circuit, read and checked, for `energy`, `faults` and `characterize`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from amaranth.lib import wiring

from evolith.data.names import listed as quoted
from evolith.data.stimulus import RANDOM_VECTORS, PortShape, ResetInput, Stimulus, stimulus_for
from evolith.errors import InputError
from evolith.synth import yosys
from evolith.synth.liberty import read_liberty
from evolith.synth.library import Library
from evolith.synth.user_cells import without_library_cells
from evolith.synth.user_checks import (
    UNDRIVEN,
    check_gates,
    check_wiring,
    clock_edge,
    is_flop,
    with_undriven_port,
)
from evolith.synth.user_elaboration import Elaborated, elaborate_component, elaborate_verilog
from evolith.synth.user_netlist import (
    is_gate_level,
    on_bare_clock,
    with_kept_gates,
)
from evolith.synth.user_reset import find_reset, resets_by_name
from evolith.synth.user_size import check_size
from evolith.synth.user_sources import Sources
from evolith.synth.user_warnings import announce_slips
from evolith.tools import progress
from evolith.tools.files import AnyPath, AnyPaths, listed

_USUAL_CLOCK = re.compile(r"(?i)(.*_)?[a-z]{0,3}(clk|clock)(_?in?)?|ck")
# `synth` up to ABC, which would break loops. State machines keep the user's encoding.
_SYNTHESIS = "synth -top top -noabc -nofsm -run coarse:check"
# As `gating.PLAIN_FLOPS`, but initial values stay, and latches are left to be refused.
_PLAIN_FLOPS = """async2sync t:$_*DFF*; simplemap
dfflegalize -cell $_DFF_?_ 01 -cell $_SDFF_?P?_ 01 -cell $_DFFE_?P_ 01 -cell $_SDFFCE_?P?P_ 01 \
t:$_*DFF*
dfflegalize -cell $_DFF_?_ 01 -cell $_DFFE_?P_ 01 t:$_*DFF*
setundef -zero; opt_clean"""
_AS_WRITTEN = f"simplemap\n{_PLAIN_FLOPS}"


@dataclass(frozen=True)
class Verilog:
    """Your own circuit, as `Verilog("adder.v", top="adder", parameters={"WIDTH": 12})`.

    `files` is one path or several. `top` may be left out if only one module is unused by the
    others. The clock and the reset are found by themselves, unless their ports are named.
    """

    files: AnyPaths
    top: str | None = None
    parameters: Mapping[str, int | float | str] = field(default_factory=dict)
    clock_port: str | None = None
    reset_port: str | None = None


CircuitSource: TypeAlias = "Verilog | wiring.Component[Any]"


@dataclass(frozen=True, kw_only=True)
class UserCircuit:
    """`module` is one flat module in Yosys's JSON, with the user's names for ports and nets.

    Its cells are Yosys's one-bit gates (`enables.EnableLogic` lowers them), `$_DFF_P_` and
    `$_DFFE_PP_`, all on the rising edge of `clock`. ABC has not yet optimised it. Every reset is
    logic, and an asynchronous one also overrides its flip-flop's output. Library cells have become
    gates, and clock gates enables. `initial_ones` reads the initial values.
    """

    name: str
    source: str  # the files, for messages
    module: dict[str, Any]
    inputs: dict[str, PortShape]  # in the order declared, without the clock and the reset
    outputs: dict[str, PortShape]
    clock: str | None  # None if there is no flip-flop, and no idle port with a clock's name
    falling_edge: bool  # in the user's own text
    reset: ResetInput | None
    unoptimised: dict[str, Any]  # with every name and no library cell; flip-flops are as written
    written: dict[str, Any] | None  # a gate-level netlist, with its library cells

    @property
    def is_netlist(self) -> bool:
        """Whether the user gave gates, which `module` has unchanged and marked `keep`."""
        return self.written is not None

    @property
    def has_state(self) -> bool:
        return any(map(is_flop, self.module["cells"].values()))

    @property
    def initial(self) -> frozenset[int]:
        return initial_ones(self.module)

    def stimulus(
        self, file: AnyPath | None = None, *, seed: int = 0, at_least: int = 1
    ) -> Stimulus:
        """A circuit with state gets a long run, however few inputs it has."""
        single = [port for port, shape in self.inputs.items() if shape.bits == 1]
        if file is None and self.has_state and (more := resets_by_name(single)):
            progress.announce(
                f"Without a stimulus, {quoted(more)} is random like any input, and so is active in "
                "half of the clocks. If it is a reset, give a stimulus or name it by --reset-port."
            )
        return stimulus_for(
            self.inputs,
            file,
            seed=seed,
            at_least=max(at_least, RANDOM_VECTORS * self.has_state),
            outputs=self.outputs,
            clock=self.clock,
            falling_edge=self.falling_edge,
            reset=self.reset,
        )


def initial_ones(module: Mapping[str, Any]) -> frozenset[int]:
    """The outputs of the flip-flops that start at 1. All others start at 0."""
    return frozenset(
        bit
        for wire in module["netnames"].values()
        for bit, level in zip(wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False)
        if level == "1" and isinstance(bit, int)
    )


def read_circuit(source: CircuitSource, *, liberty: AnyPaths | None = None) -> UserCircuit:
    """Raises `InputError` for whatever cannot be simulated a clock at a time, or is too large."""
    library = read_liberty(liberty).with_reset_flip_flops()
    with progress.task("Reading the circuit"):
        if isinstance(source, Verilog):
            sources = Sources(listed(source.files))
            design = elaborate_verilog(sources, source.top, source.parameters, library)
            return _circuit(design, library, source.clock_port, source.reset_port)
        return _circuit(elaborate_component(source), library, None, None)


def _circuit(
    design: Elaborated, library: Library, clock_port: str | None, reset_port: str | None
) -> UserCircuit:
    check_wiring(design, library)
    shapes: dict[str, dict[str, PortShape]] = {"input": {}, "output": {}}
    for name, port in design.module["ports"].items():
        shapes[port["direction"]][name] = PortShape(len(port["bits"]), bool(port.get("signed")))
    single = [name for name, shape in shapes["input"].items() if shape.bits == 1]
    _check_named(design, single, clock_port, reset_port)

    written = with_kept_gates(design.module) if is_gate_level(design, library) else None
    if not written:  # a netlist need not declare its nets
        announce_slips(design.slips)
    unoptimised = without_library_cells(written or design.module, library)
    steps = _AS_WRITTEN if written else f"{_SYNTHESIS}\n{_PLAIN_FLOPS}"
    module = _checked_gates(design, unoptimised, steps)
    edge = clock_edge(design, module)
    clock = edge.port if edge else clock_port or _idle_clock(module, single)
    if clock_port not in (None, clock) or (reset_port and reset_port == clock):
        raise InputError(f"{design.source}: the flip-flops' clock is {clock!r}")
    reset = None
    if edge:
        module = on_bare_clock(module, library, clock)
    if edge or reset_port:
        ports = [port for port in single if port != clock]
        reset = find_reset(module, design.module, ports, reset_port)
    if written:
        written = on_bare_clock(yosys.transform(written, _AS_WRITTEN, {}), library, clock)
    special = clock, reset and reset.port
    return UserCircuit(
        name=design.name,
        source=design.source,
        module=module,
        inputs={name: shape for name, shape in shapes["input"].items() if name not in special},
        outputs=shapes["output"],
        clock=clock,
        falling_edge=bool(edge and edge.is_falling),
        reset=reset,
        unoptimised=unoptimised,
        written=written,
    )


def _check_named(design: Elaborated, ports: list[str], *named: str | None) -> None:
    for port in named:
        if port is not None and port not in ports:
            cause = f"has no one-bit input {port!r}" + f"; it has {quoted(ports)}" * bool(ports)
            raise InputError(f"{design.source}: {design.name!r} {cause}")


def _checked_gates(design: Elaborated, module: Mapping[str, Any], steps: str) -> dict[str, Any]:
    gates = yosys.transform(with_undriven_port(module), steps, {})
    check_size(design.source, len(gates["cells"]))
    check_gates(design, gates)
    gates["ports"].pop(UNDRIVEN, None)
    return gates


def _idle_clock(module: Mapping[str, Any], ports: list[str]) -> str | None:
    """Of a circuit without flip-flops: a port with a clock's name that nothing reads."""
    users = (cell["connections"].values() for cell in module["cells"].values())
    read = {bit for pins in users for bits in pins for bit in bits}
    read.update(*(p["bits"] for p in module["ports"].values() if p["direction"] == "output"))
    named = (port for port in ports if _USUAL_CLOCK.fullmatch(port))
    return next((port for port in named if module["ports"][port]["bits"][0] not in read), None)
