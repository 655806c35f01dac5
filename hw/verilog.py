"""A design, or any component, as Verilog-2005 that is the same on every machine."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from amaranth import Value
from amaranth.lib import wiring

from evolith.errors import InputError
from evolith.hw.circuit import Mode, is_pipeline, latencies_of, modes_of
from evolith.hw.classifier import TopLevel
from evolith.hw.notes import ModuleNotes
from evolith.hw.part import Modules
from evolith.hw.unedited import unedited
from evolith.hw.writer.drivers import CLOCK, RESET
from evolith.hw.writer.hierarchy import pruned
from evolith.hw.writer.keywords import KEYWORDS
from evolith.hw.writer.module import ModuleWriter
from evolith.model.design import Design

DEFAULT_NAME = "classifier"
REGISTER_CLOCKS = 2  # of the latency: the input and the output register
OPTIONAL_OUTPUTS = ("frame_error", "idle")  # the first release had neither

# Each of Verilator's warnings that is turned off, and why.
WAIVERS = {
    "WIDTH": "operands are extended, and results cut, on purpose",
    "CMPCONST": "the range of a value may decide a comparison",
    "UNSIGNED": "so may its having no sign",
    "DECLFILENAME": "all the modules are in one file",
    "UNUSEDSIGNAL": "a design need not read every bit",
    "PROCASSINIT": "a register has an initial value as well as its reset",
    "VARHIDDEN": "a signal may be named as the module is",
}
_SUFFIXES = ("_core", "_tb", "_axi", "_faults", "_buffered", "_triggered")  # of other modules


@dataclass(frozen=True, kw_only=True)
class Rtl:
    """A design's Verilog."""

    name: str
    verilog: str
    stage_latencies: tuple[int, ...]  # of the sequential stages
    has_core: bool
    modes: tuple[Mode, ...] = ()
    register_clocks: int = REGISTER_CLOCKS
    takes_every_clock: bool = False  # a streaming design whose source never waits for a stage
    notes: ModuleNotes | None = field(default=None, compare=False)  # of the top module

    @property
    def has_input_register(self) -> bool:
        return self.register_clocks == REGISTER_CLOCKS

    @property
    def latency(self) -> int:
        """Clocks from when an example's last beat is offered to an empty circuit to its result."""
        return sum(self.stage_latencies) + self.register_clocks

    @property
    def longest_latency(self) -> int:
        """In any mode."""
        latencies = [self.stage_latencies, *(mode.latencies for mode in self.modes)]
        return max(map(sum, latencies)) + self.register_clocks


def convert(component: wiring.Component, name: str) -> str:
    """The module `name`, and one for each circuit and each kind of part within it."""
    return with_waivers(_modules(component, name))


def _modules(component: wiring.Component, name: str) -> str:
    modules, wanted, texts = Modules(name, component), [name], []
    for each in wanted:  # which grows by the parts that turn out to be needed
        fragment, own, is_clocked = modules.sources[each]
        ports = own | ({"clk": (True, CLOCK), "rst": (True, RESET)} if is_clocked else {})
        tree = pruned(each, fragment, ports)
        attribute = "(* keep_hierarchy = 1 *)" * (each in modules.kept_apart)
        texts.append(
            ModuleWriter(tree).text(_by_position(ports) if each == name else (), attribute)
        )
        for module in tree.walk():
            for label, instance in module.instances.items():
                is_new = instance.type in modules.sources and instance.type not in wanted
                wanted += [instance.type] * (is_new and label in module.live_instances)
    return "\n".join(texts)


def _by_position(ports: Mapping[str, tuple[bool, Value]]) -> list[str]:
    """The order on which users' instances may rely: the first input goes after the outputs."""
    inputs = [port for port, (is_input, _) in ports.items() if is_input]
    outputs = [port for port in ports if port not in inputs and port not in OPTIONAL_OUTPUTS]
    return [*inputs[1:], *outputs, *inputs[:1], *(p for p in OPTIONAL_OUTPUTS if p in ports)]


def with_waivers(text: str) -> str:
    """They end with the text, so that a user's own files are linted in full."""
    waived = "".join(f"/* verilator lint_off {each} */ // {why}\n" for each, why in WAIVERS.items())
    return f"/* verilator lint_save */\n{waived}\n{text}/* verilator lint_restore */\n"


def with_optional_outputs(text: str, name: str) -> str:
    """An instance may leave them out, so Verilator is told not to mind."""
    (ports,) = re.findall(rf"(?m)^module {name}\((.*)\);", text)
    waivers = "".join(
        f'lint_off -rule PINMISSING -file "*" -match "*missing pin: \'{pin}\'* {name}(*"\n'
        for pin in OPTIONAL_OUTPUTS
        if pin in ports.split(", ")
    )
    why = "// An instance may leave these ports unconnected."
    return f"{text}\n{why}\n`ifdef VERILATOR\n`verilator_config\n{waivers}`verilog\n`endif\n"


def emit_regions(
    design: Design, *, checks_frames: bool = True, has_idle: bool = False
) -> tuple[str, list[str]]:
    """A design's circuit for faults, with a module for each stage, and the names of all parts."""
    top = TopLevel(
        design, DEFAULT_NAME, regions=True, checks_frames=checks_frames, has_idle=has_idle
    )
    modules = Modules(DEFAULT_NAME, top)
    others = {DEFAULT_NAME, *modules.kept_apart}
    return unedited(modules), [name for name in modules.sources if name not in others]


def emit(design: Design, name: str = DEFAULT_NAME) -> Rtl:
    """No text of the user's but `name` enters the Verilog."""
    if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9]){0,63}", name):
        raise InputError(
            f"the name {name!r} must be a letter, then letters, digits and single underscores"
        )
    if name.endswith(_SUFFIXES):
        raise InputError(f"the name {name!r} could clash with a module of another export")
    if name in KEYWORDS:
        raise InputError(f"the name {name!r} is a Verilog keyword")
    top = TopLevel(design, name)
    text = _modules(top, name)
    if top.core:
        text += "\n" + _modules(top.core, f"{name}_core")
    text = with_optional_outputs(with_waivers(text), name)
    return Rtl(
        name=name,
        verilog=f"// Generated by evolith. {name}.md describes the ports.\n{text}",
        stage_latencies=latencies_of(top.circuits),
        has_core=top.core is not None,
        modes=modes_of(top.circuits),
        register_clocks=top.register_clocks,
        takes_every_clock=design.has_state and all(map(is_pipeline, top.circuits)),
        notes=top.notes(),
    )
