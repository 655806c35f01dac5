"""Parts: modules that are converted and synthesized once, however often they are used.

Each instance is also a region of the fault netlist, under its submodule's name.
"""

from collections.abc import Callable
from copy import copy
from typing import Any, NamedTuple, Self

from amaranth import ClockSignal, Elaboratable, Fragment, Instance, Module, ResetSignal, Value
from amaranth.lib import wiring


def ports_of(component: wiring.Component) -> dict[str, tuple[bool, Value]]:
    """By its name in Verilog: whether a port is an input, and its signal."""
    return {
        "__".join(map(str, path)): (member.flow == wiring.In, Value.cast(value))
        for path, member, value in component.signature.flatten(component)
    }


class ModuleSource(NamedTuple):
    """An elaborated component and its `ports_of`. With registers it also has `clk` and `rst`."""

    fragment: Any
    ports: dict[str, tuple[bool, Value]]
    is_clocked: bool


class Modules:
    """The platform of a conversion. It collects the top module, after its parts."""

    def __init__(self, top: str, component: wiring.Component) -> None:
        self.top = top
        self.sources: dict[str, ModuleSource] = {}
        self.kept_apart: set[str] = set()
        self._define(top, component)

    def _define(self, name: str, component: wiring.Component) -> None:
        fragment = Fragment.get(component, self)  # type: ignore[no-untyped-call]
        self.sources[name] = ModuleSource(fragment, ports_of(component), _is_clocked(fragment))

    def instance(self, part: "Part") -> Instance:
        name = f"{self.top}__{part.kind}"  # no user's name has two underscores in a row
        if name not in self.sources:
            self._define(name, part.make())
            if part.is_kept_apart:
                self.kept_apart.add(name)
        _, ports, is_clocked = self.sources[name]
        pins = [("i" if given else "o", p, part.connections[p]) for p, (given, _) in ports.items()]
        clock = [("i", "clk", ClockSignal()), ("i", "rst", ResetSignal())]
        return Instance(name, *pins, *clock * is_clocked)


def _is_clocked(fragment: Any) -> bool:
    if "clk" in getattr(fragment, "ports", ()):  # of an instance
        return True
    inner = (each for each, _, _ in fragment.subfragments)
    return bool(fragment.statements.get("sync")) or any(map(_is_clocked, inner))


class Part(Elaboratable):
    """An instance of the component that `make` gives, with a value for each of its ports.

    Within one design or `Scope`, all parts of a `kind` must be the same circuit.
    """

    def __init__(
        self, kind: str, make: Callable[[], wiring.Component], **connections: Value
    ) -> None:
        self.kind, self.make, self.connections = kind, make, connections
        self.is_kept_apart = False

    def kept_apart(self) -> Self:
        """An FPGA's synthesis must map it alone. Mapping to gates ignores that, and so do faults:
        it belongs to the region around it."""
        self.is_kept_apart = True
        return self

    @classmethod
    def around(cls, kind: str, component: wiring.Component) -> Self:
        """For conversion only: the component's own signals serve outside it too."""
        ports = ports_of(component).items()
        return cls(kind, lambda: component, **{name: signal for name, (_, signal) in ports})

    def elaborate(self, platform: Any) -> Any:
        if isinstance(platform, Modules):
            return platform.instance(self)
        m = Module()  # Amaranth's simulator and its boards take the component itself
        m.submodules[self.kind] = component = self.make()
        for name, (is_input, port) in ports_of(component).items():
            outer = self.connections[name]
            m.d.comb += port.eq(outer) if is_input else outer.eq(port)
        return m


class Scope(Elaboratable):
    """A component whose parts are its own, though others in the design are of the same kinds."""

    def __init__(self, name: str, component: Elaboratable) -> None:
        self.name, self.component = name, component

    def elaborate(self, platform: Any) -> Any:
        if isinstance(platform, Modules):
            platform = copy(platform)  # it still collects into the same tables
            platform.top += f"__{self.name}"
        return Fragment.get(self.component, platform)  # type: ignore[no-untyped-call]
