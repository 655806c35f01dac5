"""What a project's cocotb test sends, and what the model says must come of it."""

from typing import Any

import numpy as np

from evolith.hw.resets import random_value
from evolith.hw.tiny_tapeout.loader import Loader
from evolith.model.design import Design
from evolith.model.port import Integers

_CLOCKS = 1000  # for each part of the test
_FEWEST, _TRIES, _REWRITTEN = 4, 16, 0.15


def loader_vectors(loader: Loader, latency: int, codes: Integers) -> dict[str, Any]:
    """Some of the `codes`, for the trained values and, if there are registers, for others."""
    design = loader.design
    clocks = (design.takes.samples or 1) * (loader.beat_bytes + 1) + latency
    codes = _telling(design, codes, max(_CLOCKS // clocks, _FEWEST))
    bits = design.takes.to_bits(codes)[:, :, : loader.beat_bits]
    beats = np.packbits(bits, axis=2, bitorder="little")
    vectors = {
        "examples": [[beat.tobytes().hex() for beat in example] for example in beats],
        "results": design.classify(codes).tolist(),
    }
    if registers := design.registers():
        values = _other_values(design, codes)
        words = (
            address | value << 8 * loader.address_bytes
            for address, value in enumerate(values)
            if value != registers[address].value
        )
        vectors["writes"] = [word.to_bytes(loader.write_bytes, "little").hex() for word in words]
        vectors["rewritten_results"] = design.configured(values).classify(codes).tolist()
    return vectors


def _telling(design: Design, codes: Integers, count: int) -> Integers:
    """Examples of each class in turn, or a run that goes on beyond its first change of class."""
    classes = design.classify(codes)
    if design.has_state:
        return codes[: count + np.argmax(classes != classes[0])]
    turns = [np.count_nonzero(classes[:n] == each) for n, each in enumerate(classes)]
    return codes[np.argsort(turns, kind="stable")[:count]]


def _other_values(design: Design, codes: Integers) -> list[int]:
    """For the registers: if possible, values that change a result."""
    rng, trained = np.random.default_rng(0), design.classify(codes)
    for share in np.linspace(_REWRITTEN, 1, _TRIES):
        values = [
            random_value(bits, rng) if rng.random() < share else value
            for _, bits, value in design.registers()
        ]
        if (design.configured(values).classify(codes) != trained).any():
            break
    return values
