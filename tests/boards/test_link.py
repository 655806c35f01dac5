"""The unchanged host driver, over a pseudo-terminal, against the top level in Verilator."""

import time
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolith.boards import connection
from evolith.boards.device import open_board
from evolith.boards.protocol import Command, Packet, WordLayout, whole_bytes
from evolith.errors import InputError, ToolError
from tests.boards.designs import ROWS, STREAM, examples, faulty_board, rows_board
from tests.boards.virtual import VirtualBoard
from tests.conformance.cases.fur import random_fur

X = examples(ROWS, 200)
OTHER = ROWS.replace(stages=[random_fur(2, 3, 2, 3, ROWS.classifier.word, seed=5)])


@pytest.fixture
def wire():
    with VirtualBoard(rows_board()) as virtual:
        yield virtual


def spoiling(change, every):
    """Replaces about one byte in `every` by what `change` makes of it."""
    rng = np.random.default_rng(0)
    return lambda run: b"".join(
        change(byte, rng) if rng.random() < 1 / every else bytes([byte]) for byte in run
    )


def test_a_frame_is_as_documented():
    crc = zlib.crc32(bytes.fromhex("05 007e 7d")).to_bytes(4, "little")
    assert Packet(5, 0x7E, b"\x7d").encode() == bytes.fromhex("7e 05 007d5e 7d5d") + crc + b"\x7e"


@given(st.lists(st.sampled_from(b"\x7e\x7d\x5e\x5d\0")).map(bytes), st.integers(0, 0xFFFF))
def test_escapes_are_undone(body, sequence):
    frame = Packet(Command.RUN, sequence, body)
    assert Packet.decode(frame.encode()[1:-1]) == frame


@given(st.binary(max_size=40), st.integers(0), st.integers(0, 4), st.binary(max_size=4))
def test_a_damaged_frame_is_never_taken_for_another(body, place, lost, added):
    frame = Packet(Command.RUN, 0x7D7E, body)
    sent = frame.encode()
    place %= len(sent)
    pieces = (sent[:place] + added + sent[place + lost :] + sent).split(b"\x7e")
    *damaged, following = (Packet.decode(piece) for piece in pieces[:-1])
    assert set(damaged) <= {None, frame}
    assert following == frame


@given(st.binary())
def test_noise_is_no_frame(noise):
    assert Packet.decode(noise) is None


def test_the_board_ignores_damaged_and_misshapen_requests(wire):
    rng, size = np.random.default_rng(0), whole_bytes(WordLayout(ROWS).write_bits)
    noise = [rng.bytes(300), Packet(Command.RESET, 0, b"\0").encode()]
    for _ in range(20):
        sound = Packet(Command.CONFIGURE, 0, rng.bytes(size)).encode()
        place = rng.integers(1, len(sound) - 1)
        noise.append(
            sound[:place] + bytes([sound[place] ^ rng.integers(1, 256)]) + sound[place + 1 :]
        )
    # Sound checksums on wrong lengths, among them those at which a counter might wrap.
    for extra in (-1, 1, 16, 32, 64):
        noise.append(Packet(Command.CONFIGURE, 0, bytes(size + extra)).encode())
    heard = []
    with open_board(wire.port, OTHER) as board:
        wire.to_host = lambda run: heard.append(run) or run
        wire.to_board = lambda run: b"".join(noise.pop() for _ in noise[:]) + run
        board.connection.ask(Command.IDENTIFY, [b""])
        replies = filter(None, map(Packet.decode, b"".join(heard).split(b"\x7e")))
        assert {reply.command for reply in replies} == {Command.IDENTIFY}
        assert np.array_equal(board.run(X).classes, OTHER.classify(X))


def test_the_board_gives_the_models_classes_and_votes(wire):
    assert not np.array_equal(ROWS.classify(X), OTHER.classify(X))
    with open_board(wire.port, ROWS) as board:
        for design in (ROWS, OTHER):
            board.program([register.value for register in design.registers()])
            classes, votes, _ = board.run(X)
            assert np.array_equal(classes, design.classify(X))
            assert np.array_equal(votes.reshape(len(X), 2, 3).sum(axis=2), design.scores(X))
        with pytest.raises(InputError, match="does not fit class0_row0_unit0"):
            board.write([(0, -1)])
        for codes in (X + 32, X - 32, X / 2, X[:, :2], X[:0]):
            with pytest.raises(InputError, match="takes examples of"):
                board.run(codes)


def test_a_circuit_serves_other_register_values_but_no_other_design(wire):
    with open_board(wire.port, OTHER) as board:
        assert np.array_equal(board.run(X).classes, OTHER.classify(X))
    for design, cause in ((STREAM, "another design"), (ROWS.in_form("fixed"), "programmable form")):
        with pytest.raises(InputError, match=cause), open_board(wire.port, design):
            pass
    assert WordLayout(ROWS.in_form("fixed")).circuit != WordLayout(OTHER.in_form("fixed")).circuit


@pytest.mark.parametrize("direction", ["to_board", "to_host"])
@pytest.mark.parametrize(
    "change",
    [
        lambda byte, rng: b"",
        lambda byte, rng: bytes([byte ^ 1 << rng.integers(8)]),
        lambda byte, rng: bytes([byte, rng.choice([0x7E, 0x7D, 0])]),
    ],
    ids=["dropped", "flipped", "added"],
)
def test_damaged_bytes_are_sent_again(wire, direction, change):
    setattr(wire, direction, spoiling(change, 100))
    with open_board(wire.port, OTHER) as board:
        assert np.array_equal(board.run(X).classes, OTHER.classify(X))
        assert board.connection.repeats > 5


@pytest.mark.parametrize("direction", ["to_board", "to_host"])
def test_late_bytes_are_not_taken_for_later_answers(wire, direction):
    pauses = [1.5 * connection.PATIENCE_S]

    def late(run):
        time.sleep(pauses.pop() if pauses else 0)
        return run

    with open_board(wire.port, ROWS) as board:
        setattr(wire, direction, late)
        for part in (X[:40], X[40:80]):
            assert np.array_equal(board.run(part).classes, ROWS.classify(part))
        assert board.connection.repeats > 0


@pytest.mark.parametrize("noise", [lambda run: b"", lambda run: b"login: " * len(run)])
def test_a_silent_or_foreign_board_is_an_error(wire, impatient, noise):
    wire.to_host = noise
    with pytest.raises(ToolError, match="no sound reply"), open_board(wire.port, ROWS):
        pass


def test_an_unplugged_board_is_an_error(wire):
    with open_board(wire.port, ROWS) as board:
        wire.to_host = lambda run: wire.unplug() or run
        with pytest.raises(ToolError, match="unplugged"):
            board.run(X)


def test_a_board_that_lost_its_configuration_gives_no_class(wire):
    with open_board(wire.port, OTHER) as board:
        wire.load(rows_board())
        with pytest.raises(ToolError, match="restarted or reloaded"):
            board.run(X)


def test_a_board_that_was_given_another_design_gives_no_class(wire):
    with open_board(wire.port, ROWS) as board:
        wire.load(faulty_board())
        with pytest.raises(InputError, match="another design"):
            board.reset()


def test_a_port_that_cannot_be_used_is_named(wire, tmp_path):
    (tmp_path / "file").touch()
    causes = {tmp_path / "absent": "No such file", tmp_path / "file": "not a serial port"}
    with open_board(wire.port, ROWS):
        for port, cause in (causes | {wire.port: "another program"}).items():
            with pytest.raises(InputError, match=cause), open_board(str(port), ROWS):
                pass
