"""A board on a serial port, in the place of a simulator."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from evolith.boards.device import FaultyBoard, open_board
from evolith.boards.image import Image
from evolith.boards.protocol import Identity
from evolith.errors import CheckError, InputError
from evolith.flows.under_test import CircuitUnderTest, FaultConditions
from evolith.hw.fault_muxes import FaultMuxes
from evolith.model.design import Design
from evolith.model.netlist.faults import GateLibrary
from evolith.model.port import Integers
from evolith.sim.harness import SimulatedDevice
from evolith.sim.script import Observed, Phase
from evolith.tools import progress

_FRAMES_A_STEP = 1024  # of the progress bar


def image_with_muxes(design: Design, library: GateLibrary, nets: int | None, seed: int) -> Image:
    """On every net that is exposed by default, or on that many of them."""
    circuit = CircuitUnderTest.of(design, library)
    muxed = circuit.exposed if nets is None else circuit.drawn(nets, seed)
    return Image(design, FaultMuxes(circuit.netlist, muxed), seed)


def _image_behind(held: Identity, circuit: CircuitUnderTest) -> Image:
    """What `image_with_muxes` made, if the board holds these gates."""
    usual = CircuitUnderTest(circuit.harness, circuit.netlist.exposed())
    muxed = usual.drawn(min(held.fault_nets, int(usual.exposed.sum())), held.seed)
    return Image(circuit.design, FaultMuxes(circuit.netlist, muxed), held.seed)


def play(port: str, design: Design, phases: Sequence[Phase]) -> list[Observed]:
    """The phases' writes and frames. The link decides when beats move."""
    observed = []
    total = sum(len(phase.frames) for phase in phases)
    with open_board(port, design) as board, progress.task("Running on the board", total) as advance:
        for phase in phases:
            if phase.restarts:
                board.reset()
                board.restart()
            board.write(phase.writes)
            observed.append(Observed())
            for first in range(0, len(phase.frames), _FRAMES_A_STEP):
                frames = phase.frames[first : first + _FRAMES_A_STEP]
                observed[-1].outputs += board.run_payloads(frames).classes.tolist()
                advance(len(frames))
        board.reset()
    return observed


def load(port: str, design: Design, codes: Integers) -> None:
    """Leave `design` in the board's registers, and check its decision on each example."""
    with open_board(port, design) as board, progress.task("Running on the board"):
        wrong = np.count_nonzero(board.run(codes).classes != design.classify(codes))
    if wrong:
        raise CheckError(
            f"{port}: the board differs from the model on {wrong:,} of {len(codes):,} examples"
        )


@dataclass(frozen=True, kw_only=True)
class CircuitOnBoard(CircuitUnderTest):
    port: str
    identity: Identity
    muxes: FaultMuxes

    @property
    def is_local(self) -> bool:
        return True

    @contextmanager
    def device(self) -> Iterator[SimulatedDevice]:
        with open_board(self.port, self.design, identity=self.identity) as board:
            yield FaultyBoard(board, self.harness, self.muxes)

    def conditions(self) -> FaultConditions:
        return replace(super().conditions(), simulator="board")


def has_frame_check(port: str, design: Design) -> bool:
    """Whether the board's multiplexed gates check the length of a frame. The first release's did
    not, and faults can only be placed in the very netlist that a board holds."""
    if not design.takes.is_stream:
        return False
    with open_board(port, design) as board:
        held = board.identity
    if not held.fault_nets:
        return False
    circuit = CircuitUnderTest.of(design, cast(GateLibrary, held.library.decode()))
    return _image_behind(held, circuit).identity == held


def on_board(circuit: CircuitUnderTest, port: str) -> CircuitUnderTest:
    """Only the nets that have a multiplexer on the board stay exposed."""
    with open_board(port, circuit.design) as board:
        held = board.identity
    if not held.fault_nets:
        raise InputError(f"{port}: the board has no fault multiplexers; build with --fault-muxes")
    library = cast(GateLibrary, held.library.decode())
    if library != circuit.netlist.library:
        raise InputError(f"{port}: the board was built with --library {library}")
    image = _image_behind(held, circuit)
    if image.identity != held:
        raise InputError(
            f"{port}: the board's gates come from other register values, or another Yosys or "
            "evolith; build it again from this design"
        )
    assert image.muxes
    exposed = circuit.exposed & image.muxes.muxed
    if not exposed.any():
        raise InputError(f"{port}: every net that has a multiplexer on the board is protected")
    if exposed.sum() < circuit.exposed.sum():
        progress.announce(
            f"The board has multiplexers on {exposed.sum():,} of the {circuit.exposed.sum():,} "
            "exposed nets. Only those can be stuck, and rates are shares of them."
        )
    return CircuitOnBoard(circuit.harness, exposed, port=port, identity=held, muxes=image.muxes)
