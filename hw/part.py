"""Parts: modules that are converted and synthesized once, however often they are used.

Each instance is also a region of the fault netlist, under its submodule's name.
"""

import re
from collections.abc import Callable
from copy import copy
from typing import Any, Self

from amaranth import ClockSignal, Elaboratable, Fragment, Instance, Module, ResetSignal, Value
from amaranth.back import rtlil  # type: ignore[attr-defined]
from amaranth.lib import wiring


def ports_of(component: wiring.Component) -> dict[str, tuple[bool, Value]]:
    """By its name in Verilog: whether a port is an input, and its signal."""
    return {
        "__".join(map(str, path)): (member.flow == wiring.In, Value.cast(value))
        for path, member, value in component.signature.flatten(component)
    }


class Modules:
    """The platform of a conversion. It collects the top module and its parts."""

    def __init__(self, top: str) -> None:
        self.top = top
        self.rtlil: dict[str, str] = {}
        self.kept_apart: set[str] = set()
        self._ports: dict[str, dict[str, bool]] = {}

    def define(self, name: str, component: wiring.Component) -> None:
        self.rtlil[name] = rtlil.convert(component, name, self, emit_src=False)
        self._ports[name] = {port: is_input for port, (is_input, _) in ports_of(component).items()}
        # Amaranth adds these two ports only to a module that uses the clock.
        if re.search(r"input \d+ +\\clk$", self.rtlil[name], re.MULTILINE):
            self._ports[name] |= {"clk": True, "rst": True}

    def instance(self, part: "Part") -> Instance:
        name = f"{self.top}__{part.kind}"  # no user's name has two underscores in a row
        if name not in self.rtlil:
            self.define(name, part.make())
            if part.is_kept_apart:
                self.kept_apart.add(name)
                self.rtlil[name] = f"attribute \\keep_hierarchy 1\n{self.rtlil[name]}"
        values = {"clk": ClockSignal(), "rst": ResetSignal(), **part.connections}
        ports = self._ports[name].items()
        return Instance(name, *(("i" if given else "o", p, values[p]) for p, given in ports))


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
