"""Fault multiplexers on the board, and the commands that take --port."""

import numpy as np
import pytest

import evolith
from evolith.boards.connection import connect
from evolith.boards.image import Image
from evolith.boards.protocol import Command, Packet, WordLayout
from evolith.evo.chip import Chip
from evolith.evo.fur import adapt
from evolith.flows.board import image_with_muxes, load, on_board
from evolith.flows.under_test import CircuitUnderTest
from evolith.hw.fault_muxes import FaultMuxes
from evolith.model.netlist.faults import draw_faults
from tests.boards.designs import (
    FAULT_NETS,
    MACHINE,
    ROWS,
    STREAM,
    SWITCHED,
    examples,
    faulty_board,
    rows_board,
)
from tests.boards.virtual import VirtualBoard, simulator_of


@pytest.fixture
def faulty():
    with VirtualBoard(faulty_board()) as virtual:
        yield virtual.port


@pytest.fixture
def rows():
    with VirtualBoard(rows_board()) as virtual:
        yield virtual.port


def test_a_faulty_board_gives_the_gate_simulators_bits(faulty):
    simulated, x = CircuitUnderTest.of(STREAM), examples(STREAM, 12)
    subject, rng, seen = on_board(simulated, faulty), np.random.default_rng(0), set()
    assert subject.exposed.sum() == FAULT_NETS
    with subject.device() as board, simulated.device() as gates:
        for rate in (0.01, 0.02, 0.02, 0.02, 0.05, 0.3):
            stuck = draw_faults(subject.exposed, rate, rng)
            for device in (board, gates):
                device.inject(stuck)
            given = board.run(x)
            for ours, theirs in zip(given, gates.run(x), strict=True):
                assert np.array_equal(ours, theirs)
            seen.add(given.features.tobytes())
    assert len(seen) > 3
    with subject.device() as board:  # no fault outlives the session that loaded it
        assert np.array_equal(board.run(x).features, STREAM.features(x))


def test_boosting_runs_against_the_board(run, faulty):
    x = examples(STREAM, 24)
    y = STREAM.features(x)[:, 1] > np.median(STREAM.features(x)[:, 1])
    np.savez("data.npz", X=x, y=np.array(STREAM.labels)[y.astype(int)])
    evolith.save(STREAM, "design.json")
    subject = on_board(CircuitUnderTest.of(STREAM), faulty)
    names = [subject.netlist.name(site) for site in np.flatnonzero(subject.exposed)]
    stuck = ",".join(f"{name}=1" for name in names if ".tree0." in name)
    command = "faults", "design.json", "data.npz", "--trainers", "paper", "--jobs", 1, "--json"
    on_it = run(*command, "--stuck", stuck, "--port", faulty).json()
    (simulated,) = run(*command, "--stuck", stuck).json()["rates"]
    assert on_it["simulator"] == "board"
    assert [on_it["rates"][0][key] for key in ("unaware", "paper")] == [
        simulated["unaware"],
        simulated["paper"],
    ]
    bare = subject.netlist.name(np.flatnonzero(~subject.exposed)[0])
    refused = run(*command, "--stuck", f"{bare}=1,{stuck}", "--port", faulty)
    assert refused.status == 2
    assert "no fault multiplexer on the net" in refused.err
    assert "--library simple" in run(*command, "--library", "nand", "--port", faulty).refusal()


def test_evolution_runs_against_the_board(rows, monkeypatch):
    monkeypatch.setattr(adapt, "RUNS", 12)
    x = examples(ROWS, 30)
    y = (x[:, 0] > 15).astype(np.int64)
    with evolith.open_board(rows, ROWS) as board, CircuitUnderTest.of(ROWS).device() as gates:
        on_it, simulated = (
            adapt.adapt_as_published(Chip(device, ROWS), ROWS.classifier, x, y, seed=0)
            for device in (board, gates)
        )
    assert on_it == simulated != ROWS.classifier


def test_a_switched_array_retrains_on_the_boards_votes(monkeypatch):
    monkeypatch.setattr(adapt, "RUNS", 12)
    monkeypatch.setattr(adapt, "_JITTERED_EXAMPLES", 1)
    x, array = examples(SWITCHED, 30), SWITCHED.classifier.array
    y = (x[:, 0] > 15).astype(np.int64)
    with VirtualBoard(simulator_of(Image(SWITCHED))) as virtual:
        with evolith.open_board(virtual.port, SWITCHED) as board:
            on_it = adapt.adapt(Chip(board, SWITCHED), array, x, y, seed=0)
    with CircuitUnderTest.of(SWITCHED).device() as gates:
        assert on_it == adapt.adapt(Chip(gates, SWITCHED), array, x, y, seed=0)
    retrained = SWITCHED.classifier.replace(array=on_it)
    assert np.mean(retrained.run(x)[:, 0] == y) > np.mean(SWITCHED.classify(x) == y) + 0.1


def test_a_board_taps_the_features_of_a_classifier_that_takes_many_clocks():
    simulated, x = CircuitUnderTest.of(MACHINE), examples(MACHINE, 8)
    with VirtualBoard(simulator_of(image_with_muxes(MACHINE, "simple", 40, 0))) as virtual:
        subject = on_board(simulated, virtual.port)
        with subject.device() as board, simulated.device() as gates:
            assert np.array_equal(board.run(x).features, MACHINE.features(x))
            for device in (board, gates):
                device.inject(draw_faults(subject.exposed, 0.1, np.random.default_rng(0)))
            for ours, theirs in zip(board.run(x), gates.run(x), strict=True):
                assert np.array_equal(ours, theirs)


def test_only_a_bitstream_that_lacks_its_taps_must_be_built_again():
    """These are the circuits that the first release's bitstreams name."""
    assert WordLayout(ROWS).circuit.hex() == "3b4f5a549286fe44"
    assert WordLayout(SWITCHED).circuit.hex() != "2b8ecd99a6e72ac2"


def test_faults_finds_the_gates_of_a_board_without_a_frame_check(run):
    """The first release built such boards."""
    circuit, x = CircuitUnderTest.of(STREAM, checks_frames=False), examples(STREAM, 6)
    image = Image(STREAM, FaultMuxes(circuit.netlist, circuit.drawn(8, 0)))
    del image.layout.ports["frame_error"]
    np.savez("data.npz", X=x, y=np.resize(STREAM.labels, len(x)))
    evolith.save(STREAM, "design.json")
    stuck = ",".join(f"{circuit.netlist.name(site)}=1" for site in image.muxes.places)
    command = "faults", "design.json", "data.npz", "--stuck", stuck, "--json"
    command += "--trainers", "unaware"
    with VirtualBoard(simulator_of(image)) as virtual:
        (on_it,) = run(*command, "--port", virtual.port).json()["rates"]
    (simulated,) = run(*command, "--no-tmr", "--jobs", 1).json()["rates"]
    assert on_it["unaware"] == simulated["unaware"]


def test_verify_checks_the_board(run, rows):
    evolith.save(ROWS, "rows.json")
    check = run("verify", "rows.json", "--port", rows, "--json").json()
    assert (check["mismatches"], check["port"]) == (0, rows)
    assert set(check["vectors_by_kind"]) == {"boundary", "random", "reprogrammed"}
    evolith.save(STREAM, "other.json")
    assert "another design" in run("verify", "other.json", "--port", rows).refusal()


def test_resize_leaves_the_board_running_the_new_array(run, rows, ecp5):
    x = examples(SWITCHED, 40)
    labels = np.array(SWITCHED.labels)[(x[:, 0] > 15).astype(int)]
    np.savetxt("data.csv", np.c_[x, labels], "%s", ",", header="x0,x1,x2,y", comments="")
    evolith.save(SWITCHED, "old.json")
    command = "resize", "old.json", "data.csv", "--rows", 4, "--generations", 50, "--paper"
    command += "-o", "new.json", "--port"
    assert "another design" in run(*command, rows).refusal()
    assert "--capacity" in run(*command, ecp5, "--capacity", 5).refusal()
    assert "now runs it" in run(*command, ecp5).out
    with connect(ecp5) as link:  # opening the device would load its registers anew
        bodies = [bytes.fromhex(beat.zfill(4)) for (beat,) in SWITCHED.takes.to_hex(x)]
        classes = [reply[-1] >> 1 & 1 for reply in link.ask(Command.RUN, bodies)]
    assert classes == evolith.load("new.json").classify(x).tolist() != SWITCHED.classify(x).tolist()


def test_a_board_that_differs_from_the_model_fails_the_checks():
    """Its register writes are swapped for sound frames that clear the first register."""

    def zeroed(run):
        frames = filter(None, map(Packet.decode, run.split(b"\x7e")))
        return b"".join(
            (f._replace(body=bytes(len(f.body))) if f.command == Command.CONFIGURE else f).encode()
            for f in frames
        )

    with VirtualBoard(rows_board()) as virtual:
        virtual.to_board = zeroed
        assert evolith.verify(ROWS, port=virtual.port).mismatches > 0
        with pytest.raises(evolith.CheckError, match="differs from the model"):
            load(virtual.port, ROWS.configured([0] * len(ROWS.registers())), examples(ROWS, 40))


def test_faults_need_multiplexers(rows):
    with pytest.raises(evolith.InputError, match="build with --fault-muxes"):
        on_board(CircuitUnderTest.of(ROWS), rows)
