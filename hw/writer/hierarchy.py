"""A tree of modules, each with only the ports, wires and registers that some output needs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from amaranth import Instance, Signal

from evolith.hw.part import ports_of
from evolith.hw.writer.drivers import CLOCK, RESET, WIRING, Drivers, targets
from evolith.hw.writer.expressions import Expr


class ModuleTree:
    """Signals are known by their `id`, and the dictionaries without values are ordered sets.

    `children` are written here too, and `instances` are of modules that are written apart.
    """

    def __init__(
        self, name: str, fragment: Any, signals: dict[int, Signal], parent: "ModuleTree | None"
    ) -> None:
        self.name, self.parent, self.signals = name, parent, signals
        self.origins = fragment.origins or ()
        self.drivers = Drivers(fragment, signals)
        self.declared = {
            id(signal): port
            for origin in reversed(self.origins)
            if hasattr(origin, "signature")
            for port, (_, signal) in ports_of(origin).items()
            if isinstance(signal, Signal)
        }
        self.children: dict[str, ModuleTree] = {}
        self.instances: dict[str, Any] = {}
        self.givers: dict[int, list[str]] = defaultdict(list)  # the instances that drive a signal
        for inner, label, _ in fragment.subfragments:
            if isinstance(inner, Instance):
                self._add_instance(label, inner)
            else:
                self.children[label] = ModuleTree(f"{name}__{label}", inner, signals, self)
        self.inputs: dict[int, None] = {}
        self.outputs: dict[int, None] = {}
        self.live: dict[int, None] = {}
        self.live_instances: set[str] = set()
        self.readers: dict[Expr, int] = {}  # how many read each expression

    def _add_instance(self, label: str, instance: Any) -> None:
        self.instances[label] = instance
        for value, direction in instance.ports.values():
            for signal, _, _ in targets(value) if direction == "o" else ():
                self.signals[id(signal)] = signal
                self.givers[id(signal)].append(label)

    def walk(self) -> Iterator["ModuleTree"]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def leads_to(self, other: "ModuleTree | None") -> "ModuleTree | None":
        """The child in which `other` lies, if it lies in one."""
        while other and other.parent is not self:
            other = other.parent
        return other

    def reads(self, expr: Expr) -> Iterator[int]:
        """Counts one more reader of `expr`, and gives the signals in it that are new here."""
        pending = [expr]
        while pending:
            each = pending.pop()
            self.readers[each] = self.readers.get(each, 0) + 1
            is_new = self.readers[each] == 1
            if is_new or each.operator in WIRING:  # wiring is written out for each reader
                pending += dict.fromkeys(each.operands)
            if is_new and each.operator == "signal":
                yield each.number


def pruned(name: str, fragment: Any, ports: Mapping[str, tuple[bool, Any]]) -> ModuleTree:
    """The tree under the module `name`, which keeps all its `ports`."""
    signals = {id(signal): signal for signal in (CLOCK, RESET, *(s for _, s in ports.values()))}
    root = ModuleTree(name, fragment, signals, None)
    for is_input, signal in ports.values():
        (root.inputs if is_input else root.outputs)[id(signal)] = None
    owners = dict.fromkeys(root.inputs, root) | {
        key: module
        for module in root.walk()
        for key in (*module.drivers.wires, *module.drivers.registers, *module.givers)
    }
    pending = [(root, key) for key in root.outputs]
    while pending:
        module, key = pending.pop()
        if key not in module.live:
            module.live[key] = None
            pending += _needs(module, key, owners.setdefault(key, module))
    return root


def _needs(module: ModuleTree, key: int, owner: ModuleTree) -> list[tuple[ModuleTree, int]]:
    """What must be there so that `module` has the signal, which `owner` drives."""
    drivers, signal = module.drivers, module.signals[key]
    if child := module.leads_to(owner):
        child.outputs[key] = None
        return [(child, key)]
    if module.parent and owner is not module:
        module.inputs[key], outer = None, module.parent
        return [(outer, read) for read in outer.reads(outer.drivers.read(signal))]
    exprs = []
    if key in drivers.registers:
        exprs = [drivers.registers[key], drivers.reference(CLOCK)]
    elif key in module.givers:
        for label in (each for each in module.givers[key] if each not in module.live_instances):
            module.live_instances.add(label)
            pins = module.instances[label].ports.values()
            exprs += [drivers.value(value) for value, _ in pins]
    elif key not in module.inputs:  # Amaranth gives a signal that nothing drives its initial value
        exprs = [drivers.wires.setdefault(key, drivers.initial(signal))]
    return [(module, read) for expr in exprs for read in module.reads(expr)]
