"""What a genome's streaming datapath would cost, quickly enough for a search.

The most bits held at once count for much, since each loads the clock throughout a frame.
"""

from typing import NamedTuple, Self

import numpy as np
from numba import njit

from evolith.cost.blocks import flag_cost, register_cost
from evolith.cost.energy_table import EnergyTable
from evolith.evo.gp.store import ADD, MUL, SUB, Outputs, Shorts, Store
from evolith.evo.gp.trees import ARITIES
from evolith.model.port import Integers, Port
from evolith.model.scaling import Floats
from evolith.model.stages.gp_primitives import MOST_BITS, PRIMITIVES, Arithmetic

SQUARE, SQRT, LOG = (PRIMITIVES.index(name) for name in ("square", "sqrt", "log"))
_ACCUMULATOR_BITS = 14
_STILL_CLOCKED = 0.16  # the share of that load which clock gates leave, theirs included
_STIRS = 2  # a unit rests at zero, so one use changes its operands twice
_GLITCHES = 2.2  # of chained units and their decoders; set from synthesized datapaths


class GpPrices(NamedTuple):
    """In pJ a decision, for all sites together."""

    frame: float  # the input register and the sample counter
    held_bit: float
    gene: float  # picking its samples out of the stream
    weight: float  # its multiplication by shifts and adds, and its part of the sum
    operations: Floats  # primitives × bits

    @classmethod
    def of(cls, table: EnergyTable, inputs: Port, sites: int) -> Self:
        clocks, arithmetic = (inputs.samples or 1) + 1, Arithmetic(inputs.words[0].bits)
        byte = register_cost(8, 0.5, table)
        clocked = _STILL_CLOCKED if table.is_gated else 1
        operators = [arithmetic.steps(name)[0][0] for name in PRIMITIVES]
        steering = table.array(["mux"], MOST_BITS) * (1 + np.array(ARITIES)[:, None])
        return cls(
            frame=(inputs.data_bits + clocks.bit_length() + 3) / 8 * byte.energy_pj(1, 0) * clocks,
            held_bit=sites * clocked * flag_cost(1, 0, table).clock_pj * clocks,
            gene=sites * table.cost("mux", arithmetic.sample_bits, 0.15).data_pj * clocks,
            weight=sites * _STIRS * (table.cost("scale", 6) + table.cost("add", 12)).data_pj,
            operations=sites * _STIRS * _GLITCHES * (table.array(operators, MOST_BITS) + steering),
        )


class Footprints(NamedTuple):
    """By slot."""

    bits: Shorts  # slots × samples: what a gene holds after each, until it is complete
    ready: Integers  # the sample that completes it
    signed: Integers  # 0 if its form shows that it is never negative, which saves a bit
    operations_pj: Floats


class Meter:
    def __init__(self, store: Store, prices: GpPrices, samples: int, features: int) -> None:
        self.store, self.prices, self.features = store, prices, features
        self.footprints = Footprints(
            np.empty((store.capacity, samples), np.int16),
            np.zeros(store.capacity, np.int64),
            np.zeros(store.capacity, np.int64),
            np.zeros(store.capacity),
        )

    def meet(self, slots: Integers, tokens: Integers, starts: Integers) -> None:
        """Take note of new genes."""
        arithmetic = self.store.arithmetic
        widths = arithmetic.sample_bits, arithmetic.word.bits
        _trace(self.footprints, slots, tokens, starts, self.prices.operations, *widths)

    def energies_pj(self, slots: Integers, starts: Integers, terms: Integers) -> Floats:
        accumulators = self.features * _ACCUMULATOR_BITS
        return _energies_pj(
            self.store.outputs, self.footprints, slots, starts, terms, self.prices, accumulators
        )


@njit(cache=True)
def _bits(size: float) -> int:
    return max(1, int(np.ceil(np.log2(size))))


@njit(cache=True)
def _hold(changes: Integers, partial: Floats, until: float) -> None:
    """A sum is built in the order of time: one accumulator from its first term to its last."""
    first, last, size, terms, _ = partial
    for start, stop, held in ((first, last, size - size / terms), (last, until, size)):
        if stop > start:
            changes[int(start)] += _bits(held)
            changes[int(stop)] -= _bits(held)


@njit(cache=True)
def _trace(
    footprints: Footprints,
    slots: Integers,
    tokens: Integers,
    starts: Integers,
    prices: Floats,
    sample_bits: int,
    word_bits: int,
) -> None:
    samples, sample_size, word_size = footprints.bits.shape[1], 2.0**sample_bits, 2.0**word_bits
    # Of each open sum: its first and last sample, how many values it can take, its terms,
    # and whether it has a sign.
    stack = np.empty((len(tokens) + 1, 5))
    for number, slot in enumerate(slots):
        changes, count, energy = np.zeros(samples, np.int64), 0, 0.0
        for node in tokens[starts[number] : starts[number + 1]][::-1]:
            if node >= 0:
                time = float(node % samples)
                stack[count] = time, time, sample_size, 1.0, 1.0
                count += 1
                continue
            a, primitive = stack[count - 1], ~node
            count -= ARITIES[primitive] - 1
            b = stack[count - 1]
            last, signed = max(a[1], b[1]), max(a[4], b[4], 1.0 * (primitive == SUB))
            energy += prices[primitive, _bits(max(a[2], b[2]))]
            if primitive in (ADD, SUB) and a[2] + b[2] <= word_size:
                b[:] = min(a[0], b[0]), last, a[2] + b[2], a[3] + b[3], signed
                continue
            _hold(changes, a, last)
            if ARITIES[primitive] == 2:
                _hold(changes, b, last)
            size = word_size
            if primitive in (MUL, SQUARE):
                size = min(a[2] * b[2] / sample_size, size)
            elif primitive in (SQRT, LOG):
                size = np.sqrt(a[2] / 2) if primitive == SQRT else 8.0 * _bits(a[2])
            b[:] = last, last, max(size, 2.0), 1.0, signed * (ARITIES[primitive] - 1)
        _hold(changes, stack[0], stack[0, 1])
        held = 0
        for sample in range(samples):
            held += changes[sample]
            footprints.bits[slot, sample] = held
        footprints.ready[slot], footprints.operations_pj[slot] = stack[0, 1], energy
        footprints.signed[slot] = stack[0, 4]


@njit(cache=True)
def _energies_pj(
    outputs: Outputs,
    footprints: Footprints,
    slots: Integers,
    starts: Integers,
    terms: Integers,
    prices: GpPrices,
    accumulator_bits: int,
) -> Floats:
    energies, samples = np.empty(len(terms)), footprints.bits.shape[1]
    for number in range(len(terms)):
        genes, energy = slots[starts[number] : starts[number + 1]], prices.frame
        busy, finished = np.zeros(samples, np.int32), np.zeros(samples, np.int32)
        for slot in genes:
            bits = footprints.bits[slot]
            for sample in range(samples):
                busy[sample] += bits[sample]
            finished[footprints.ready[slot]] += (
                outputs.word_bits[slot] - 1 + footprints.signed[slot]
            )
            energy += footprints.operations_pj[slot] + prices.gene
        held = holding = accumulating = 0
        for sample in range(samples):
            held += finished[sample]
            holding = max(holding, busy[sample] + held)
            accumulating = max(accumulating, busy[sample] + accumulator_bits)
        energy += min(holding, accumulating) * prices.held_bit
        energies[number] = energy + terms[number] * prices.weight
    return energies
