"""The other way to build `dwt-pca`: a filter bank, then PCA on its coefficients.

Its energy is optimistic: it has 4-bit taps and 8-bit data
whatever the error, no buffers for the periodized edges, and no queue before the PCA.
"""

import numpy as np
from amaranth import Cat, Module, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from evolith.data.dataset import Dataset
from evolith.evo.dwt_pca import HIGH_PASS, LEVELS, LOW_PASS, DwtPca, wavelet_matrix
from evolith.evo.projection import quantised_projection
from evolith.families.references import DwtPcaFamily
from evolith.flows.stage_energy import feature_energy
from evolith.hw.arithmetic import total, wire
from evolith.hw.operators import CIRCUITS, Wires
from evolith.hw.verilog import convert
from evolith.model.design import Design
from evolith.model.scaling import Column
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import map_to_library
from evolith.synth.measure import measure_vectors

_TAP_POINT = 3


class FilterBank(wiring.Component):
    """Each level's taps move once for two of its inputs, so no dropped output is computed."""

    x: In(8)
    y: Out(8 * LEVELS)

    def elaborate(self, platform):
        m = Module()
        w, count = Wires(m, "fir"), Signal(LEVELS)
        m.d.sync += count.eq(count + 1)

        def filtered(taps, coefficients):
            factors = np.rint(coefficients * 2**_TAP_POINT).astype(int).tolist()
            terms = [CIRCUITS["scale"](w, t, f) for t, f in zip(taps, factors, strict=True) if f]
            return wire(m, total(terms).shift_right(_TAP_POINT + 1), signed(8), name="filtered")

        value, details = self.x.as_signed(), []
        for level in range(LEVELS):
            waiting, *taps = (Signal(signed(8)) for _ in range(len(LOW_PASS) + 1))
            with m.If(count[: level + 1] == 2**level - 1):
                m.d.sync += waiting.eq(value)
            with m.If(count[: level + 1].all()):
                m.d.sync += Cat(taps).eq(Cat(value, waiting, taps))
            value = filtered(taps, LOW_PASS)
            details.append(filtered(taps, HIGH_PASS))
        m.d.comb += self.y.eq(Cat(value, details[1:]))
        return m


def filter_bank_pj(design: Design, reference: DwtPca, train: Dataset, test: Dataset) -> float:
    """The dynamic energy for one window of one channel of 8-bit samples."""
    word, samples = design.scaling.word, train.samples
    stream = design.takes.to_bits(design.scaling.codes(test.x[::50]))[..., :8].reshape(-1, 8)
    mapped = map_to_library(convert(FilterBank(), "bank"), "bank", read_liberty())
    bank = measure_vectors(mapped, {"x": stream}, warm_up=128)

    wavelet = wavelet_matrix(samples)
    coefficients = design.scaling.codes(train.x) @ wavelet
    gain = word.high / np.abs(coefficients).max()
    codes = np.rint(gain * coefficients).astype(np.int64)
    axes = reference.matrix @ np.linalg.pinv(wavelet.T)
    pca = quantised_projection(axes, codes, word, DwtPcaFamily().reference_quality)
    scaling = design.scaling.replace(columns=[Column(name="coefficient")], samples=pca.samples)
    alone = Design(
        labels=design.labels,
        positive=design.positive,
        scaling=scaling,
        stages=(pca, design.classifier),
    )
    power = feature_energy(alone, codes).power
    idle_clock_pj = power.clock_pj * (samples / pca.samples - 1)
    return bank.power.dynamic_pj * samples + power.dynamic_pj + idle_clock_pj
