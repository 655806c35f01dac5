"""What a user's own circuit is given: one vector of its inputs in each clock."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evolith.data.stimulus_table import table_vectors
from evolith.data.stimulus_vcd import file_and_scope, vcd_vectors
from evolith.errors import InputError
from evolith.model.port import Bits
from evolith.tools.files import AnyPath

MOST_EXHAUSTIVE_BITS = 16
RANDOM_VECTORS = 4096
RESET_CLOCKS = 4  # enough to pass a synchroniser


class PortShape(NamedTuple):
    """Like a `Word`, but of any width."""

    bits: int
    signed: bool = False


class ResetInput(NamedTuple):
    port: str
    level: int  # at which it resets


@dataclass(frozen=True, kw_only=True)
class Stimulus:
    """`bits` is vectors × bits for each input, lowest bit first. The reset is among them only if
    the user's file drives it."""

    bits: dict[str, Bits]
    vectors: int
    basis: str  # in words
    is_exhaustive: bool = False

    def from_power_up(self, reset: ResetInput | None) -> tuple[dict[str, Bits], int]:
        """Every input from the first clock on, and how many clocks pass before reset is over.

        Unless the file drives the reset, it is held for `RESET_CLOCKS` with the other inputs low.
        """
        if reset is None:
            return self.bits, 0
        if reset.port in self.bits:
            return self.bits, int(np.argmax(self.bits[reset.port][:, 0] != reset.level))
        bits = {port: np.pad(each, ((RESET_CLOCKS, 0), (0, 0))) for port, each in self.bits.items()}
        levels = [reset.level] * RESET_CLOCKS + [1 - reset.level] * self.vectors
        return bits | {reset.port: np.array(levels, np.uint8)[:, None]}, RESET_CLOCKS


def stimulus_for(
    inputs: Mapping[str, PortShape],
    file: AnyPath | None = None,
    *,
    seed: int = 0,
    at_least: int = 1,
    outputs: Collection[str] = (),
    clock: str | None = None,
    falling_edge: bool = False,
    reset: ResetInput | None = None,
) -> Stimulus:
    """The user's table or VCD; else every combination of a few bits, or random vectors.

    Combinations come in a seeded order, since counting toggles too little, and each comes as often
    as it takes to make `at_least` vectors. A file may also have the `clock` and the `reset`.
    """
    widths = {port: shape.bits for port, shape in inputs.items()}
    if file is not None:
        port = reset.port if reset else None
        if vcd := file_and_scope(file):
            bits = vcd_vectors(
                *vcd, widths, outputs=outputs, clock=clock, falling_edge=falling_edge, reset=port
            )
        else:
            bits = table_vectors(file, widths, clock, port)
        if reset and port in bits and np.all(bits[reset.port] == reset.level):
            raise InputError(f"{file}: {port!r} is always {reset.level}, so the reset never ends")
        count = len(next(iter(bits.values())))
        return Stimulus(bits=bits, vectors=count, basis=f"{count:,} vectors of {file}")
    rng, total = np.random.default_rng(seed), sum(widths.values())
    if is_exhaustive := total <= MOST_EXHAUSTIVE_BITS:
        repeats = -(-at_least // 2**total)
        order = rng.permutation(repeats << total)
        wires = (order[:, None] >> np.arange(total) & 1).astype(np.uint8)
        basis = f"all {2**total:,} input vectors" + f", {repeats:,} times each," * (repeats > 1)
        basis = f"{basis} in random order" if total else f"{repeats:,} clocks"
    else:
        wires = rng.integers(2, size=(max(RANDOM_VECTORS, at_least), total), dtype=np.uint8)
        basis = f"{len(wires):,} uniform random vectors"
    ports = np.split(wires, np.cumsum(list(widths.values()), dtype=int), axis=1)
    return Stimulus(
        bits=dict(zip(widths, ports, strict=False)),
        vectors=len(wires),
        basis=basis,
        is_exhaustive=is_exhaustive,
    )
