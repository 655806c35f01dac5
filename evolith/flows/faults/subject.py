"""The circuit under test, and the examples that it retrains and is scored on."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self, get_args

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.split import Split, hold_out, named, naming
from evolith.data.twins import exact_twins
from evolith.errors import CheckError, InputError
from evolith.flows.held_out import training_split
from evolith.flows.inputs import Data, data_for
from evolith.hw.fault_muxes import FaultMuxes
from evolith.model.design import Design
from evolith.model.faults import GATES, PROTECTED, REGISTERS, FaultNetlist, Flags, GateLibrary
from evolith.model.port import Integers
from evolith.model.stage import Form
from evolith.sim import mux_device
from evolith.sim.gate_device import GateDevice
from evolith.sim.rig import Rig, SimulatedDevice
from evolith.synth import yosys
from evolith.synth.regions import fault_netlist
from evolith.tools import progress

Simulator = Literal["gates", "verilator"]
_SCORED_SHARE = 0.25  # of data that the fit never saw; the rest retrains


@dataclass(frozen=True, kw_only=True)
class Conditions:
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


@dataclass(frozen=True)
class Subject:
    rig: Rig
    exposed: Flags
    verilated: Path | None = None

    @classmethod
    def of(
        cls,
        design: Design,
        library: GateLibrary = "simple",
        protect: Collection[str] = (),
        expose: Collection[str] = (),
        usually_protected: Collection[str] = PROTECTED,
    ) -> Self:
        if library not in GATES:
            raise InputError(f"--library: {library!r} is not one of {', '.join(GATES)}")
        with progress.task("Synthesizing with Yosys"):
            netlist = fault_netlist(design, library)
        exposed = netlist.exposed(protect, expose, usually_protected)
        if not exposed.any():
            raise InputError("every net is protected, so no fault can be injected; see --expose")
        return cls(Rig(design, netlist), exposed)

    @property
    def design(self) -> Design:
        return self.rig.design

    @property
    def netlist(self) -> FaultNetlist:
        return self.rig.netlist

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
            yield GateDevice(self.rig)
        else:
            with mux_device.mux_device(self.rig, self._muxes, self.verilated) as device:
                yield device

    def check(self, codes: Integers) -> None:
        with self.device() as device:
            if not np.array_equal(device.run(codes).classes, self.design.classify(codes)):
                raise CheckError("without faults, the netlist gives another class than the model")

    def conditions(self) -> Conditions:
        netlist = self.netlist
        return Conditions(
            library=f"{GATES[netlist.library].replace(',', ', ')}, NOT",
            form=self.design.form,
            gates=netlist.gate_count(),
            flip_flops=len(netlist.flops),
            exposed_nets=int(self.exposed.sum()),
            protected_share=netlist.gate_count(~self.exposed) / max(netlist.gate_count(), 1),
            protected=[
                kind
                for kind in netlist.kinds()
                if (sites := netlist.within([kind])).any() and not self.exposed[sites].any()
            ],
            registers_exposed=bool(self.exposed[netlist.within([REGISTERS])].any()),
            simulator="verilator" if self.verilated else "gates",
            yosys=yosys.version(),
        )

    @cached_property
    def _muxes(self) -> FaultMuxes:
        return FaultMuxes(self.netlist, self.exposed)


class Examples(NamedTuple):
    data: Dataset
    codes: Integers
    y: Integers

    @classmethod
    def of(cls, design: Design, data: Dataset) -> Self:
        return cls(data, design.scaling.codes(data.x), data.class_indices(design.labels))

    def subset(self, rows: Integers) -> "Examples":
        return Examples(self.data.subset(rows), self.codes[rows], self.y[rows])


def divide(
    design: Design, data: Data, test: Data | None, *, retrains: bool, seed: int
) -> tuple[Examples, Examples, str]:
    """Examples to retrain on, others that no training saw, and those others in words."""
    given = data_for(design, data, labelled=True)
    scored = given if test is None else data_for(design, test, labelled=True)
    is_same = scored.fingerprint() == given.fingerprint()
    if fitted := training_split(design, given):
        given = given.subset(fitted.train)
    seen = [*(design.training.witnesses if design.training else ())]
    if split := training_split(design, scored):
        if not len(split.test):
            raise InputError(
                f"{scored.source}: the fit saw every example, so there is no held-out part to "
                "score on; pass other data as --test"
            )
        scored, basis, seen = scored.subset(split.test), f"held-out examples ({split.method})", []
    elif is_same and retrains:
        split = named(_set_aside(given, seed), given)
        given, scored = given.subset(split.train), given.subset(split.test)
        basis = f"examples kept from the retraining ({split.method})"
    else:
        origin = "not the data set of the fit" if design.training else "all that were given"
        basis = f"examples ({naming(origin, scored.subjects())})"
    copies = np.zeros(len(given), bool) if is_same else _copies(given, scored)
    if retrains and copies.any():
        given = _without(given, copies)
        basis += f"; {copies.sum():,} copies of them are left out of the retraining"
    if scored.share_of(seen) or (fitted and copies.any()):
        basis += "; training saw some of them, so these figures may flatter"
    elif not design.training:
        basis += "; the design does not record whether its training saw them"
    return Examples.of(design, given), Examples.of(design, scored), f"{len(scored):,} {basis}"


def _copies(given: Dataset, scored: Dataset) -> Flags:
    """Which of the given examples repeat a scored one."""
    return exact_twins(np.concatenate([scored.x, given.x]))[len(scored) :] < len(scored)


def _without(given: Dataset, copies: Flags) -> Dataset:
    labels = given.required_labels()
    if len(lost := np.setdiff1d(labels, labels[~copies])):
        raise InputError(
            f"{given.source}: every example of {str(lost[0])!r} is also in --test, so none is left "
            "to retrain on"
        )
    return given.subset(np.flatnonzero(~copies))


def _set_aside(data: Dataset, seed: int) -> Split:
    try:
        return hold_out(data, _SCORED_SHARE, seed)
    except InputError as error:  # its advice is for a fit
        cause = str(error).rpartition(";")[0] or error
        raise InputError(f"{cause}; pass other data to score on as --test") from error
