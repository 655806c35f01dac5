"""Every bit of each feature, which a classifier behind it would hide; and the memories."""

import numpy as np
import pytest
from amaranth import Module, Signal, signed
from amaranth.sim import Simulator

from evolith.hw.circuits import circuit_of
from evolith.hw.memory import ram, rom
from evolith.model.port import Word
from evolith.model.stages.bands import BandSums, Biquad
from evolith.model.stages.fixed_point import Narrowing
from evolith.model.stages.projection import Projection

RNG = np.random.default_rng(0)


def outputs(count, word):
    offsets, shifts = RNG.integers(-9, 9, count), np.arange(count) % 4 - 1
    return Narrowing(word=word, offsets=offsets.tolist(), shifts=shifts.tolist())


def projection(word, channels, samples):
    weights = RNG.integers(-7, 8, (4, channels, samples))
    weights[1], weights[2] = abs(weights[1]), 0
    return Projection(
        word=word,
        channels=channels,
        samples=samples,
        weights=weights.tolist(),
        outputs=outputs(4, Word(bits=9, signed=True)),
    )


def bands(word, samples, decimation, logarithm=False):
    return BandSums(
        word=word,
        channels=2,
        samples=samples,
        decimation=decimation,
        biquads=[
            Biquad(input_shift=3, first=21, second=-12, point=4, bits=5, floor=3),
            Biquad(input_shift=-1, first=0, second=-3, point=2, bits=7),
        ],
        spans=[(0, 4), (2, samples // decimation)],
        logarithm=logarithm,
        outputs=outputs(8, Word(bits=8)),
    )


STAGES = {
    "projection": projection(Word(bits=5, signed=True), 2, 8),
    "projection-unsigned-one-sample": projection(Word(bits=4), 1, 1),
    "bands-undecimated": bands(Word(bits=6, signed=True), 14, 1),
    "bands-logarithm-leftover": bands(Word(bits=5, signed=True), 26, 3, logarithm=True),
    "bands-unsigned": bands(Word(bits=4), 24, 4),
}


def simulate(module, *benches):
    simulator = Simulator(module)
    simulator.add_clock(1e-6)
    for bench in benches:
        simulator.add_testbench(bench)
    simulator.run()


@pytest.mark.parametrize("stage", STAGES.values(), ids=STAGES)
def test_features_equal_the_models_under_stalls(stage):
    rng, circuit = np.random.default_rng(1), circuit_of(stage, "fixed")
    x = stage.takes.random(8, rng)
    x = np.concatenate([x, stage.takes.extremes(), stage.boundary_inputs(x, rng)])
    given = []

    async def send(context):
        for beat in np.ravel(stage.takes.to_hex(x)):
            while rng.random() < 0.3:
                context.set(circuit.i.payload, int(rng.integers(2**20)))
                await context.tick()
            context.set(circuit.i.payload, int(beat, 16))
            context.set(circuit.i.valid, 1)
            await context.tick().until(circuit.i.ready)
            context.set(circuit.i.valid, 0)

    async def receive(context):
        while len(given) < len(x):
            context.set(circuit.o.ready, ready := bool(rng.random() < 0.5))
            *_, valid, payload = await context.tick().sample(circuit.o.valid, circuit.o.payload)
            given.extend([payload] * (valid & ready))

    simulate(circuit, send, receive)
    assert given == [int(beat, 16) for (beat,) in stage.gives.to_hex(stage.run(x))]


def test_a_rom_gives_its_rows_then_zeros_and_a_ram_keeps_what_is_written():
    m, address, write = Module(), Signal(2), Signal()
    rows = [(5, -3), (0, 100), (2, -128)]
    columns = rom(m, address, rows, name="rom")
    words = ram(m, signed(8), 3, address=address, data=columns[1], write=write, name="ram")
    assert list(map(len, columns)) == [3, 8]

    async def bench(context):
        for index, row in enumerate([*rows, (0, 0)]):
            context.set(address, index)
            context.set(write, index != 1)
            assert tuple(map(context.get, columns)) == row
            await context.tick()
        assert list(map(context.get, words)) == [-3, 0, -128]

    simulate(m, bench)
