"""A board on a serial port, as a device."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice

import numpy as np

from evolith.boards.connection import Connection, connect
from evolith.boards.protocol import (
    FAULT_ADDRESS_BITS,
    FAULT_DATA_BITS,
    IDENTITY,
    Command,
    Identity,
    WordLayout,
    whole_bytes,
)
from evolith.boards.turns import Turns
from evolith.errors import InputError, ToolError
from evolith.hw.fault_muxes import FaultMuxes
from evolith.model.design import Design
from evolith.model.device import NO_ANSWER, DeviceOutputs
from evolith.model.netlist.faults import Faults
from evolith.model.port import Integers
from evolith.sim.harness import Harness, Pace, SimulatedDevice
from evolith.tools import progress

_BLOCK_BEATS = 4096  # of a run, which are held as Python's objects at once


class BoardDevice:
    """Made by `open_board`. A programmable circuit serves every design of its shape.

    For a streaming design, `run` takes one run of any length from cleared state, and gives a row
    for each sample. `feed` goes on with that run.
    """

    def __init__(self, connection: Connection, design: Design, identity: Identity | None) -> None:
        self.connection, self.design = connection, design
        self._registers = design.registers()
        self.identity = identity or self._identify()
        self.layout = WordLayout(design, has_fault_muxes=self.identity.fault_nets > 0)
        # Of a stepped circuit. Any sound one can take each sample after the last one's result.
        self.pace = Pace(design.latency + 1, design.latency, design.latency)
        self.reset()

    def reset(self) -> None:
        """Become a chip without faults that holds the design's own configuration."""
        self._turns: Turns | None = None
        self.connection.ask(Command.RESET, [b""])
        # Only now, since from here on a board that is reloaded refuses every request.
        if self._identify() != self.identity:
            raise ToolError(f"{self.connection.port}: the board was reloaded while in use")
        self._held: dict[int, int] = {}
        self.program([register.value for register in self._registers])

    def program(self, configuration: Sequence[int]) -> None:
        if len(configuration) != len(self._registers):
            raise InputError(f"{len(configuration)} values for {len(self._registers)} registers")
        self.write(enumerate(configuration))

    def write(self, values: Iterable[tuple[int, int]]) -> None:
        """Set some registers, by address."""
        changes = {a: int(v) for a, v in dict(values).items() if self._held.get(a) != v}
        for address, value in changes.items():
            if not 0 <= address < len(self._registers):
                raise InputError(f"the circuit has no register {address}")
            if value >> self._registers[address].bits:
                raise InputError(f"{value} does not fit {self._registers[address].name}")
        for address in changes:  # unknown from here on, should the link fail
            self._held.pop(address, None)
        self._configure(changes)
        self._held |= changes

    def stick(self, control_words: Mapping[int, int]) -> None:
        bits = FAULT_ADDRESS_BITS + FAULT_DATA_BITS
        self._send_words(Command.STICK, control_words, FAULT_DATA_BITS, bits)

    def run(self, codes: Integers) -> DeviceOutputs:
        if not self.design.has_state:
            return self.run_payloads(self.design.takes.to_hex(self._checked(codes)))
        self.restart()
        return self.feed(codes)

    def restart(self) -> None:
        """Start a run: clear a streaming circuit's state, and keep its registers and faults."""
        if not self.design.has_state:
            raise InputError("only a streaming design has runs to restart; use `run`")
        self._turns = None
        turns = Turns(self.connection, self.layout)
        if not self.layout.has_fault_muxes:  # then it took `rst` to clear the state
            self._configure(self._held)
        self._turns = turns

    def feed(self, codes: Integers) -> DeviceOutputs:
        """The next samples of the run that `run` or `restart` started."""
        codes, takes = self._checked(codes), self.design.takes
        with progress.task("Running on the board", len(codes)) as advance:

            def samples() -> Iterator[Sequence[str]]:
                for first in range(0, len(codes), _BLOCK_BEATS):
                    yield from (block := takes.to_hex(codes[first : first + _BLOCK_BEATS]))
                    advance(len(block))

            return self.run_payloads(samples())

    def run_payloads(self, examples: Iterable[Sequence[str]]) -> DeviceOutputs:
        """Each example is its beats, in hex. A streaming design goes on with its run."""
        if self.design.has_state:
            samples = (int(beat, 16) for (beat,) in examples)
            return self._stepped(samples) if self.layout.is_stepped else self._fed(samples)
        digits = 2 * whole_bytes(self.layout.beat_bits)
        bodies = [bytes.fromhex("".join(b.zfill(digits) for b in beats)) for beats in examples]
        if self.identity.frames == 2:
            bodies = [bodies[number - 1] + body for number, body in enumerate(bodies)]
        return self._decoded(list(map(int.from_bytes, self.connection.ask(Command.RUN, bodies))))

    def _stepped(self, samples: Iterator[int]) -> DeviceOutputs:
        """Clock by clock, until the last sample's result."""
        (period, taps_at, latency), valid = self.pace, 1 << self.layout.ports["i__payload"]

        def clocks() -> Iterator[int]:
            for sample in samples:
                yield from (valid | sample, *[sample] * (period - 1))
            yield from [sample] * (latency + 1 - period)

        seen = self._fed(clocks())
        offered = np.arange(0, len(seen.classes) - latency, period)
        return seen.at(offered + taps_at)._replace(classes=seen.classes[offered + latency])

    def _fed(self, beats: Iterator[int]) -> DeviceOutputs:
        turns, self._turns = self._turns, None  # until it is known that all of them went in
        if not turns:
            raise InputError("no run is under way on the board; start one with `run` or `restart`")
        blocks = iter(lambda: list(islice(beats, _BLOCK_BEATS)), [])
        parts = [self._decoded(turns.feed(block)) for block in blocks]
        self._turns = turns
        return DeviceOutputs._make(map(np.concatenate, zip(*parts, strict=True)))

    def _checked(self, codes: Integers) -> Integers:
        takes, codes = self.design.takes, np.asarray(codes)
        is_shaped = codes.dtype.kind in "iu" and codes.size and codes.shape[1:] == takes.shape
        if not is_shaped or (codes != codes.clip(*takes.extremes())).any():
            what = "one run, as samples" if self.design.has_state else "examples"
            raise InputError(f"the board takes {what} of {takes}; see `design.scaling.codes`")
        return codes

    def _decoded(self, results: Sequence[int]) -> DeviceOutputs:
        ports, taps, answers = self.layout.ports, self.layout.taps, np.array(results, object)
        is_valid, answers = answers & 1, answers >> 1
        classes, answers = answers % (1 << ports["o__payload"]), answers >> ports["o__payload"]
        votes = answers[:, None] >> np.arange(taps.get("votes", 0), dtype=object) & 1
        answers >>= votes.shape[1]
        words = self.design.classifier.takes.words if "features" in taps else ()
        features = np.zeros((len(answers), len(words)), np.int64)
        for column, word in enumerate(words):
            features[:, column] = [word.decode(answer) for answer in answers]
            answers >>= word.bits
        classes = np.where(is_valid, classes, NO_ANSWER).astype(np.int64)
        return DeviceOutputs(classes, votes.astype(bool), features)

    def _configure(self, values: Mapping[int, int]) -> None:
        data_bits = self.layout.ports.get("config__data", 0)
        self._send_words(Command.CONFIGURE, values, data_bits, self.layout.write_bits)

    def _send_words(
        self, command: Command, words: Mapping[int, int], data_bits: int, bits: int
    ) -> None:
        joined = (address << data_bits | value for address, value in words.items())
        self.connection.ask(command, [word.to_bytes(whole_bytes(bits)) for word in joined])

    def _identify(self) -> Identity:
        (reply,) = self.connection.ask(Command.IDENTIFY, [b""])
        held = Identity(*IDENTITY.unpack(reply)) if len(reply) == IDENTITY.size else Identity(b"")
        port, design, has_muxes = self.connection.port, self.design, held.fault_nets > 0
        circuit = WordLayout(design, has_muxes).circuit
        if held.circuit == circuit:
            return held
        if any(stage.registers() for stage in design.stages):
            other = design.in_form("programmable" if design.form == "fixed" else "fixed")
            if held.circuit == WordLayout(other, has_muxes).circuit:
                raise InputError(
                    f"{port}: the board holds this design's {other.form} form, not the "
                    f"{design.form} one; see --form"
                )
        raise InputError(
            f"{port}: the board holds another design (circuit {reply[:8].hex()}, not "
            f"{circuit.hex()}); load this one with `evolith build --program`"
        )


@contextmanager
def open_board(
    port: str, design: Design, *, identity: Identity | None = None
) -> Iterator[BoardDevice]:
    """The board, without faults and holding `design`. `identity` is what it held last time."""
    with connect(port) as connection:
        yield BoardDevice(connection, design, identity)


class FaultyBoard(SimulatedDevice):
    """A board whose bitstream has these fault multiplexers. It gives the simulators' bits."""

    def __init__(self, board: BoardDevice, harness: Harness, muxes: FaultMuxes) -> None:
        super().__init__(harness)
        self._board, self._muxes = board, muxes
        if harness.design.has_state:
            board.pace = harness.pace

    def run(self, codes: Integers) -> DeviceOutputs:
        return self._board.run(codes)

    def _renew(self, faults: Faults) -> None:
        for site in faults:
            if site not in self._muxes.places:
                name = self.harness.netlist.name(site)
                raise InputError(f"the board has no fault multiplexer on the net {name!r}")
        self._board.reset()
        self._board.stick(self._muxes.words(faults))

    def _write(self, writes: list[tuple[int, int]]) -> None:
        self._board.write(writes)
