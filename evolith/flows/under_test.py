"""The circuit under test: a design in gates, the nets that may fail, and a device to run it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Self, get_args

import numpy as np

from evolith.errors import InputError
from evolith.hw.fault_muxes import FaultMuxes
from evolith.model.bounds import Form
from evolith.model.design import Design
from evolith.model.netlist.faults import (
    GATES,
    MAJORITY,
    PROTECTED,
    REGISTERS,
    FaultNetlist,
    Flags,
    GateLibrary,
)
from evolith.sim import mux_device
from evolith.sim.gate_device import GateDevice
from evolith.sim.gates import LANES
from evolith.sim.harness import Harness, SimulatedDevice
from evolith.sim.lockstep import WORDS
from evolith.sim.stream_device import StreamGateDevice
from evolith.synth import yosys
from evolith.synth.regions import fault_netlist
from evolith.tools import progress

Simulator = Literal["gates", "verilator"]
_CHIPS_IN_TURN = 32


def gate_device(harness: Harness) -> SimulatedDevice:
    return (StreamGateDevice if harness.design.has_state else GateDevice)(harness)


@dataclass(frozen=True, kw_only=True)
class FaultConditions:
    """What a fault rate means. Shares are of the gates, flip-flops aside."""

    library: str
    form: Form
    gates: int
    flip_flops: int
    exposed_nets: int
    protected_share: float
    protected: list[str]  # kinds of region
    registers_exposed: bool  # the outputs of configuration registers
    simulator: Simulator | Literal["board"]
    yosys: str
    hardened_area: float | None = None  # as a multiple of the plain circuit's


@dataclass(frozen=True)
class CircuitUnderTest:
    harness: Harness
    exposed: Flags
    verilated: Path | None = None
    hardened_area: float | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not self.exposed.any():
            raise InputError("every net is protected, so no fault can be injected; see --expose")

    @classmethod
    def of(
        cls,
        design: Design,
        library: GateLibrary = "simple",
        protect: Collection[str] = (),
        expose: Collection[str] = (),
        usually_protected: Collection[str] = PROTECTED,
        *,
        checks_frames: bool = True,
    ) -> Self:
        if library not in GATES:
            raise InputError(f"--library: {library!r} is not one of {', '.join(GATES)}")
        with progress.task("Synthesizing with Yosys"):
            netlist = fault_netlist(design, library, checks_frames=checks_frames)
        return cls(Harness(design, netlist), netlist.exposed(protect, expose, usually_protected))

    @property
    def design(self) -> Design:
        return self.harness.design

    @property
    def netlist(self) -> FaultNetlist:
        return self.harness.netlist

    def drawn(self, count: int, seed: int) -> Flags:
        """That many of the exposed nets."""
        exposed = np.flatnonzero(self.exposed)
        if not 1 <= count <= len(exposed):
            raise InputError(
                f"--fault-nets: {count} is not from 1 to the {len(exposed):,} exposed nets"
            )
        chosen = np.zeros_like(self.exposed)
        chosen[np.random.default_rng(seed).choice(exposed, count, replace=False)] = True
        return chosen

    @property
    def is_local(self) -> bool:
        """Whether its device needs a program or a board that only this machine has."""
        return self.verilated is not None

    @property
    def chips_at_once(self) -> int:
        """How many faulty chips share a device: side by side, or on examples loaded once."""
        return 1 if self.is_local else LANES * WORDS if self.design.has_state else _CHIPS_IN_TURN

    def on(self, simulator: Simulator) -> Self:
        if simulator not in get_args(Simulator):
            raise InputError(f"--simulator: {simulator!r} is not gates or verilator")
        if simulator == "gates":
            return self
        with progress.task("Building with Verilator"):
            return replace(self, verilated=mux_device.build(self._muxes))

    @contextmanager
    def device(self) -> Iterator[SimulatedDevice]:
        if self.verilated is None:
            yield gate_device(self.harness)
        else:
            with mux_device.mux_device(self.harness, self._muxes, self.verilated) as device:
                yield device

    def conditions(self) -> FaultConditions:
        netlist = self.netlist
        voters = netlist.within([MAJORITY])  # which are exposed even in a protected region
        return FaultConditions(
            library=f"{GATES[netlist.library].replace(',', ', ')}, NOT",
            form=self.design.form,
            gates=netlist.gate_count(),
            flip_flops=len(netlist.flops),
            exposed_nets=int(self.exposed.sum()),
            protected_share=netlist.gate_count(~self.exposed) / max(netlist.gate_count(), 1),
            protected=[
                kind
                for kind in netlist.kinds()
                if (sites := netlist.within([kind]) & (voters == (kind == MAJORITY))).any()
                and not self.exposed[sites].any()
            ],
            registers_exposed=bool(self.exposed[netlist.within([REGISTERS])].any()),
            simulator="verilator" if self.verilated else "gates",
            yosys=yosys.version(),
            hardened_area=self.hardened_area,
        )

    @cached_property
    def _muxes(self) -> FaultMuxes:
        return FaultMuxes(self.netlist, self.exposed)
