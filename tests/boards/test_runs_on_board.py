"""A streaming design behind the link: every sample goes in once, whatever the line does."""

import numpy as np
import pytest

import evolith
from evolith.boards import connection, device
from evolith.boards.device import open_board
from evolith.boards.protocol import Command, Packet
from evolith.errors import InputError, ToolError
from evolith.flows.board import image_with_muxes, on_board
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.netlist.faults import draw_faults
from tests.boards.designs import ALWAYS_ON, always_on, always_on_board, examples
from tests.boards.test_link import spoiling
from tests.boards.virtual import VirtualBoard, simulator_of

X = examples(ALWAYS_ON, 301)
OTHER = always_on(2)


@pytest.fixture
def wire(monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_S", 0.05)
    monkeypatch.setattr(connection, "ATTEMPTS", 100)  # a busy machine may then be late
    with VirtualBoard(always_on_board()) as virtual:
        yield virtual


def by_packet(change):
    """`change` gives the packets that arrive in the place of one."""
    unframed = bytearray()

    def carry(run):
        *whole, rest = (unframed + run).split(b"\x7e")
        unframed[:] = rest
        packets = filter(None, (Packet.decode(bytes(piece)) for piece in whole))
        return b"".join(arrived.encode() for packet in packets for arrived in change(packet))

    return carry


def check(outputs, design, x):
    assert np.array_equal(outputs.features, design.features(x))
    assert np.array_equal(outputs.votes.reshape(len(x), 2, 3).sum(axis=2), design.scores(x))
    assert np.array_equal(outputs.classes, design.classify(x))


def test_each_run_starts_afresh_and_keeps_the_registers(wire, monkeypatch):
    monkeypatch.setattr(device, "_BLOCK_BEATS", 100)
    assert not np.array_equal(ALWAYS_ON.classify(X), OTHER.classify(X))
    with open_board(wire.port, ALWAYS_ON) as board:
        check(board.run(X), ALWAYS_ON, X)
        board.program([register.value for register in OTHER.registers()])
        for x in (X[:1], X[5:]):
            check(board.run(x), OTHER, x)


def test_a_run_goes_on_across_calls_and_writes(wire):
    with open_board(wire.port, ALWAYS_ON) as board:
        with pytest.raises(InputError, match="no run is under way"):
            board.feed(X)
        board.run(X[:7])
        board.program([register.value for register in OTHER.registers()])
        assert np.array_equal(board.feed(X[7:]).classes, OTHER.classify(X)[7:])


@pytest.mark.parametrize("direction", ["to_board", "to_host"])
def test_damaged_bytes_change_nothing(wire, direction):
    def damaged(byte, rng):
        return [b"", bytes([byte ^ 1 << rng.integers(8)]), bytes([byte, 0x7E])][rng.integers(3)]

    with open_board(wire.port, OTHER) as board:
        setattr(wire, direction, spoiling(damaged, 200))
        check(board.run(X), OTHER, X)
        assert board.connection.repeats > 5


def test_packets_that_are_lost_or_come_again_much_later_change_nothing(wire):
    rng, earlier = np.random.default_rng(0), []

    def unreliable(packet):
        if packet.command != Command.RUN:
            return [packet]
        earlier.append(packet)
        again = [earlier[rng.integers(len(earlier))]] * (rng.random() < 0.2)
        return [packet] * rng.choice(3, p=[0.05, 0.8, 0.15]) + again

    with open_board(wire.port, OTHER) as board:
        wire.to_board, wire.to_host = by_packet(unreliable), by_packet(lambda reply: [reply] * 2)
        for x in (X[:100], X[100:]):
            check(board.run(x), OTHER, x)


def test_verify_takes_each_run_of_a_set_through_the_board(wire, run):
    np.savez("set.npz", X=X[:300].reshape(2, 150, 2).transpose(0, 2, 1), y=ALWAYS_ON.labels)
    evolith.save(ALWAYS_ON, "design.json")
    check = run("verify", "design.json", "set.npz", "--port", wire.port, "--json").json()
    assert (check["mismatches"], check["vectors_by_kind"]["data"]) == (0, 300)
    assert set(check["vectors_by_kind"]) == {"data", "boundary", "random", "reprogrammed"}


def test_a_reset_in_mid_run_is_an_error_and_ends_the_run(wire):
    resets = [Packet(Command.RESET, 0, b"")]
    with open_board(wire.port, OTHER) as board:
        board.run(X[:10])
        wire.to_board = by_packet(lambda packet: [packet, *[resets.pop() for _ in resets[:]]])
        with pytest.raises(ToolError, match="lost its place in the run"):
            board.feed(X)
        with pytest.raises(InputError, match="no run is under way"):
            board.feed(X)
        check(board.run(X[:20]), OTHER, X[:20])


def test_a_board_that_restarts_in_mid_run_gives_no_class(wire):
    with open_board(wire.port, OTHER) as board:
        board.run(X[:10])
        wire.load(always_on_board())
        with pytest.raises(ToolError, match="restarted or reloaded"):
            board.feed(X)


def test_a_faulty_board_gives_the_gate_simulators_bits_along_a_run(monkeypatch):
    monkeypatch.setattr(device, "_BLOCK_BEATS", 25)
    simulated, x, seen = CircuitUnderTest.of(ALWAYS_ON), X[:40], set()
    with VirtualBoard(simulator_of(image_with_muxes(ALWAYS_ON, "simple", 300, 0))) as virtual:
        with open_board(virtual.port, OTHER) as board:
            board.run(x[:7])
            assert np.array_equal(board.feed(x[7:]).classes, OTHER.classify(x)[7:])
        circuit, rng = on_board(simulated, virtual.port), np.random.default_rng(0)
        with circuit.device() as board, simulated.device() as gates:
            for rate in (0, 0.03, 0.1, 0.1, 0.2, 0.3):
                stuck = draw_faults(circuit.exposed, rate, rng)
                for chip in (board, gates):
                    chip.inject(stuck)
                    chip.program([register.value for register in OTHER.registers()])
                given = board.run(x)
                for ours, theirs in zip(given, gates.run(x), strict=True):
                    assert np.array_equal(ours, theirs)
                seen.add(given.features.tobytes())
    assert len(seen) > 3
