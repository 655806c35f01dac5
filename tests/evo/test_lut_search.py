import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from benchmarks import lut_plain as plain
from evolith.evo.bits import pack
from evolith.evo.lut import backfit
from evolith.evo.lut.augment import Blur, augment, supply_of
from evolith.evo.lut.bits import offered_bits
from evolith.evo.lut.packed import NO_CLASS, LutWiring
from evolith.evo.lut.sample import PULLS, Drawn, Softmax, batch_of, draw
from evolith.evo.lut.search import Backfitting, LutTask
from evolith.model.port import Word
from evolith.model.stages.lut import InputBit

FIRST, TABLES, CLASSES, EXAMPLES = 576, 14, 3, 2624  # more than a line of signals, and a tile
LOSS = Softmax(1.1, 1.5, np.array([0, 1, 0]))


def unpacked(words):
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), -1, bitorder="little") > 0


def tangle(width, rng):
    """Tables that read each other a lot, of which the first four are hidden."""
    nearby = [np.arange(FIRST - 8, FIRST + table) for table in range(TABLES)]
    reads = np.array([rng.choice(signals, width, replace=False) for signals in nearby])
    truths = rng.integers(2**64, size=TABLES, dtype=np.uint64) >> np.uint64(64 - 2**width)
    votes = np.where(np.arange(TABLES) < 4, NO_CLASS, np.arange(TABLES) % CLASSES)
    return LutWiring(FIRST, reads, truths, votes)


@pytest.mark.parametrize("width", [3, 6])
def test_each_step_of_a_sweep_is_the_best_that_plain_numpy_finds(width):
    rng = np.random.default_rng(width)
    inputs, y = rng.random((FIRST, EXAMPLES)) < 0.5, rng.integers(CLASSES, size=EXAMPLES)
    wiring, weights = tangle(width, rng), rng.uniform(1, 60, EXAMPLES).astype(np.float32)
    packed = pack(np.vstack([inputs, y == np.arange(CLASSES)[:, None]]))
    batch = batch_of(Drawn(packed, weights.reshape(-1, 64), EXAMPLES), wiring, LOSS)
    scratch = backfit.Scratch.sized(wiring, EXAMPLES // 64, rng)
    uses = np.bincount(wiring.reads.ravel(), minlength=FIRST + TABLES)
    prices, worth = np.zeros(len(uses), np.float32), np.zeros(TABLES, np.float32)
    prices[64 : FIRST - 8] = backfit.BARRED
    market = backfit.Market(FIRST + np.arange(TABLES), prices, uses, wiring.votes.clip(0), worth)
    for table in reversed(range(2, TABLES)):
        before, reads = plain.levels(wiring, inputs), wiring.reads[table].copy()
        exact = weights * plain.pulls(wiring, inputs, y, LOSS, table)
        backfit.refit(wiring, market, batch, scratch, table, 5)
        pulls, after = scratch.pulls.ravel(), plain.levels(wiring, inputs)
        if exact.any():  # else nothing reads it, and it learns for its home class
            assert np.abs(pulls - exact).max() < 1.1 and abs((pulls - exact).mean()) < 0.05
        readable = np.flatnonzero(prices[: FIRST + table] == 0)
        best = plain.most_satisfied(before, reads, pulls, readable)
        assert pulls[after[FIRST + table]].sum() == best
        assert np.array_equal(unpacked(batch.signals[: len(after)]), after)
    assert np.array_equal(uses, np.bincount(wiring.reads.ravel(), minlength=len(uses)))


def test_a_warp_is_a_bilinear_resampling():
    rng, word = np.random.default_rng(0), Word(bits=8)
    x, y = rng.integers(256, size=(64, 5 * 9)), np.arange(64) % 2
    bits = [InputBit(pixel, "above", 100) for pixel in range(45)]
    supply = supply_of(x, y, np.ones(2), word, bits, Blur(image=(5, 9)), rng)
    signals = np.zeros((45, 1), np.uint64)
    augment(supply, np.array([3]), np.array([7]), signals)
    images = supply.codes[3].T.reshape(64, 5, 9).astype(float)
    warped = np.array([map_coordinates(image, supply.warps[7].T, order=1) for image in images])
    assert np.array_equal(unpacked(signals).T, warped >= 100.5)
    assert not np.array_equal(warped >= 100.5, images.reshape(64, -1) > 100)


def test_the_weights_of_drawn_examples_undo_their_chances():
    rng, word = np.random.default_rng(0), Word(bits=1)
    y = (rng.random(5000) < 0.1).astype(int)
    x, weights = y[:, None], np.array([0.5, 5.4])
    supply = supply_of(x, y, weights, word, [InputBit(0, "bit", 0)], Blur(), rng)
    always_first = LutWiring(64, np.zeros((1, 2), int), np.array([15], np.uint64), np.array([0]))
    drawn = draw(supply, always_first, Softmax(2.0, 0.0, np.zeros(2, int)), 30_000, rng)
    bit, members = unpacked(drawn.signals[0]), unpacked(drawn.signals[64:])
    assert np.array_equal(bit, members[1]) and bit.mean() > 0.6
    masses, wanted = members @ drawn.weights.ravel(), np.bincount(y) * weights
    assert masses / masses.sum() == pytest.approx(wanted / wanted.sum(), abs=0.03)
    assert masses.sum() / PULLS < drawn.draws


def test_noise_follows_the_bulk_of_a_column_and_spares_flags():
    rng = np.random.default_rng(0)
    bulk, y = np.rint(rng.normal(100, 10, 2000)).astype(int), np.arange(2000) % 2
    skewed = np.rint(rng.lognormal(6, 1.5, 2000)).astype(int).clip(0, 60_000)
    x = np.column_stack([bulk, np.where(np.arange(2000) < 20, 60_000, bulk), 9 * y, skewed])
    word = Word(bits=16)
    bits = offered_bits(x, y, np.ones(2), word)
    spreads = supply_of(x, y, np.ones(2), word, bits, Blur(1), rng).spreads
    near_100, near_2000 = spreads @ [1, 100], spreads @ [1, 2000]
    assert 9 < near_100[0] < near_100[1] < 20 and near_100[2] == 0
    assert near_100[3] < 200 and near_2000[3] > 2000
    assert sum(bit.column == 2 for bit in bits) == 1


def test_a_second_thread_changes_nothing_and_the_room_is_kept():
    rng = np.random.default_rng(0)
    x = rng.integers(-16, 16, size=(3000, 6))
    y = ((x[:, 0] > 4) ^ (x[:, 1] >= 0)) + 1 * (x[:, 2] > x[:, 3])

    def trained(threads):
        shape = {"width": 5, "voters": 5, "room": 12, "price": lambda bit: bit.test == "above"}
        data = {"x": x, "y": y, "weights": np.ones(3), "word": Word(bits=5, signed=True)}
        work = {"sweeps": 40, "examples": 8000, "seed": 1, "threads": threads}
        search = Backfitting(LutTask(**data, **shape, **work, blur=Blur(0.02)))
        list(search.sweeps())
        search.settle()
        return search.network()

    network = trained(1)
    assert network == trained(2)
    assert np.mean(network.scores(x).argmax(axis=1) == y) > 0.93
    assert len(network.luts) + sum(bit.test == "above" for bit in network.bits) <= 15 + 12
