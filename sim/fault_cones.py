"""Single faults on many examples: an example in each lane, and only the gates that may differ.

The sound circuit runs in step with all the faults, so no trace of it is stored. Faults go in
squads of neighbours, and a word has a bit for each squad. In each clock:

1. One pass marks the nets at which each squad may differ from the sound circuit. A difference
   stops at a gate or flip-flop that a sound net holds shut in every lane, as control logic does.
2. Each squad's marked gates become a short program, without those that reach no loading
   flip-flop or watched net. It reuses a few scratch rows, which stay in the processor's cache,
   and reads any other net from the sound circuit's rows.
3. Each fault of the squad runs that program, on a state of its own.
"""

from typing import NamedTuple

import numpy as np

from evolith.model.netlist.faults import DATA, ENABLE, RESET, STATE, FaultNetlist
from evolith.model.netlist.gates import ONE, Nets, Op
from evolith.model.port import Integers
from evolith.sim.faulty import levels, zeroed_values
from evolith.sim.gates import ALL, LANES, Words
from evolith.sim.vectors import VECTOR, copy_row, evaluate, kernel, load_flops, lowest_bit
from evolith.sim.workload import Workload

_SQUAD = 16  # faults
AT_ONCE = _SQUAD * LANES
_BLOCK = 4 * VECTOR  # the most words at a time; with more, the scratch rows outgrow the cache
_NONE = np.uint64(0)


class _Circuit(NamedTuple):
    gates: Nets
    flops: Nets
    states: Nets  # the flip-flops' `STATE` nets
    driven: Nets
    schedule: Integers
    watched: Nets
    reads: Integers
    lanes: int
    faults: Integers  # rows of site and level
    stuck: Words  # sites × levels: the squads that have that fault


class _Marks(NamedTuple):
    """What may differ in this clock."""

    nets: Words  # the squads at each net
    after: Words  # and at each flip-flop after the clock
    gates: Nets  # squads × their gates, in order
    flops: Nets  # squads × the flip-flops that they must load
    counts: Integers  # squads × the lengths of those two


class _Program(NamedTuple):
    """Of one squad in one clock, in rows of the values."""

    gates: Nets  # filled from the end
    flops: Nets
    watched: Nets
    fetched: Nets  # each flip-flop that it reads, and the row to copy its state to
    place: Nets  # of each site in `gates`, if it is there
    rows: Nets  # the scratch row of each net while it is needed, and otherwise 0
    free: Nets  # a stack of scratch rows, whose height is its first entry


def differences_in_cones(netlist: FaultNetlist, work: Workload, faults: Integers) -> Words:
    """Faults × watched nets × words, for up to `AT_ONCE` rows of site and level. One more comes
    last, which holds the sound circuit's own values."""
    nets, gates, flops = netlist.nets, netlist.gates, netlist.flops
    stuck = np.zeros((len(gates), 2), np.uint64)
    squad = np.arange(len(faults), dtype=np.uint64) // _SQUAD
    np.bitwise_or.at(stuck, (faults[:, 0], faults[:, 1]), np.uint64(1) << squad)
    ports = flops[:, STATE].copy(), work.driven, work.schedule, work.watched, work.reads
    circuit = _Circuit(gates, flops, *ports, work.lanes, faults, stuck)
    marks = _Marks(
        nets=np.zeros(nets, np.uint64),
        after=np.zeros(len(flops), np.uint64),
        gates=np.empty((LANES, len(gates)), np.int32),
        flops=np.empty((LANES, len(flops)), np.int32),
        counts=np.zeros((LANES, 2), np.int64),
    )
    program = _Program(
        gates=np.empty_like(gates),
        flops=np.empty_like(flops),
        watched=np.empty_like(work.watched),
        fetched=np.empty((len(flops), 2), np.int32),
        place=np.empty(len(gates), np.int32),
        rows=np.zeros(nets, np.int32),
        free=np.array([nets, *range(2 * nets - 1, nets - 1, -1)], np.int32),
    )
    seen, words = np.zeros((len(faults) + 1, *work.result_shape), np.uint64), 0
    for first in range(0, -(-work.lanes // LANES), _BLOCK):
        given = _block(work, first)
        if given.shape[2] != words:
            words = given.shape[2]
            values = zeroed_values(2 * nets, words)
            states = zeroed_values(len(faults) * len(flops), words)
        values[ONE], values[circuit.states], marks.nets[:] = ALL, levels(work.state), 0
        own = states.reshape(len(faults), len(flops), words)
        _run(circuit, marks, program, given, values, own, seen, first)
    return seen


def row_words(lanes: int) -> int:
    return min(-(-lanes // (LANES * VECTOR)) * VECTOR, _BLOCK)


def _block(work: Workload, first: int) -> Words:
    """The inputs from that word on, in whole vectors. Spare lanes repeat the first, or else
    they would keep gates from being shut in every lane."""
    lanes, given = work.lanes - first * LANES, work.values[:, :, first : first + _BLOCK]
    words, in_use = min(-(-lanes // LANES), _BLOCK), np.arange(row_words(lanes) * LANES) < lanes
    mask = np.packbits(in_use, bitorder="little").view("<u8")
    block: Words = ALL * (given[:, :, :1] & np.uint64(1)) & ~mask
    block[:, :, :words] |= given[:, :, :words] & mask[:words]
    return np.ascontiguousarray(block)


@kernel
def _run(
    circuit: _Circuit,
    marks: _Marks,
    program: _Program,
    given: Words,
    values: Words,
    states: Words,
    seen: Words,
    first_word: int,
) -> None:
    faults, watched, read = circuit.faults, circuit.watched, 0
    for now in range(len(circuit.schedule)):
        inputs, is_read = given[circuit.schedule[now]], now == circuit.reads[read]
        for index in range(len(circuit.driven)):
            copy_row(inputs, index, values, circuit.driven[index])
        evaluate(circuit.gates, values)
        _mark_gates(circuit, values, marks)
        _mark_flops(circuit.flops, values, marks)
        bit, lanes = read * circuit.lanes + first_word * LANES, circuit.lanes - first_word * LANES
        for squad in range(-(-len(faults) // _SQUAD)):
            if not (is_read or marks.counts[squad, 1]):
                continue
            start, fetches = _compile(circuit, marks, squad, is_read, program)
            loaded = marks.flops[squad, : marks.counts[squad, 1]]
            for fault in range(squad * _SQUAD, min((squad + 1) * _SQUAD, len(faults))):
                state = states[fault]
                for index in range(fetches):
                    copy_row(state, program.fetched[index, 0], values, program.fetched[index, 1])
                _evaluate_stuck(program, start, faults[fault, 0], faults[fault, 1], values)
                load_flops(program.flops[: len(loaded)], values, state, loaded)
                for index in range(len(watched) if is_read else 0):
                    row = program.watched[index]
                    if row != watched[index]:
                        _note(values[row], values[watched[index]], seen[fault, index], bit, lanes)
        for index in range(len(watched) if is_read else 0):
            _note(values[watched[index]], values[0], seen[-1, index], bit, lanes)
        read += is_read
        load_flops(circuit.flops, values, values, circuit.states)
        for flop in range(len(circuit.states)):
            marks.nets[circuit.states[flop]] = marks.after[flop]


@kernel
def _is_all(values: Words, net: int, level: bool) -> bool:
    wanted = ALL if level else _NONE
    for word in range(values.shape[1]):  # noqa: SIM110  # Numba has no generator expressions
        if values[net, word] != wanted:
            return False
    return True


@kernel
def _mark_gates(circuit: _Circuit, values: Words, marks: _Marks) -> None:
    gates, marked, counts = circuit.gates, marks.nets, marks.counts
    for squad in range(LANES):
        counts[squad, 0] = counts[squad, 1] = 0
    for gate in range(len(gates)):
        op, out, a, b = gates[gate, 0], gates[gate, 1], gates[gate, 2], gates[gate, 3]
        squads = marked[a] | marked[b]
        if squads and op < Op.XOR.value:
            for net in (a, b):
                if squads != marked[net] and _is_all(values, net, op >= Op.OR.value):
                    squads &= marked[net]
        for level in range(2):
            if circuit.stuck[gate, level] and not _is_all(values, out, level == 1):
                squads |= circuit.stuck[gate, level]
        marked[out] = squads
        _enlist(gate, squads, marks.gates, counts, 0)


@kernel
def _mark_flops(flops: Nets, values: Words, marks: _Marks) -> None:
    marked = marks.nets
    for flop in range(len(flops)):
        enable, reset = flops[flop, ENABLE], flops[flop, RESET]
        new, old = marked[flops[flop, DATA]], marked[flops[flop, STATE]]
        loading, holding = marked[reset], _NONE
        if new | old | marked[enable] and not _is_all(values, reset, True):
            loading |= marked[enable]
            if not _is_all(values, enable, False):
                loading |= new if _is_all(values, enable, True) else new | old
            elif _is_all(values, reset, False):
                holding = old
            else:
                loading |= old
        marks.after[flop] = loading | holding
        _enlist(flop, loading, marks.flops, marks.counts, 1)


@kernel
def _enlist(item: int, squads: np.uint64, lists: Nets, counts: Integers, column: int) -> None:
    while squads:
        squad = lowest_bit(squads)
        lists[squad, counts[squad, column]] = item
        counts[squad, column] += 1
        squads &= squads - np.uint64(1)


@kernel
def _compile(
    circuit: _Circuit, marks: _Marks, squad: int, is_read: bool, program: _Program
) -> tuple[int, int]:
    """Returns the program's first gate, and how many states it fetches. It goes backwards, so a
    net takes a scratch row at its last use, and gives it back at its driver."""
    bit, rows, free, marked = (
        np.uint64(1) << np.uint64(squad),
        program.rows,
        program.free,
        marks.nets,
    )
    for index in range(len(circuit.watched) if is_read else 0):
        program.watched[index] = _row_of(circuit.watched[index], marked, bit, rows, free)
    for index in range(marks.counts[squad, 1]):
        for pin in range(STATE + 1):
            net = circuit.flops[marks.flops[squad, index], pin]
            program.flops[index, pin] = _row_of(net, marked, bit, rows, free)
    for fault in range(squad * _SQUAD, min((squad + 1) * _SQUAD, len(circuit.faults))):
        program.place[circuit.faults[fault, 0]] = -1
    start, fetches = len(program.gates), 0
    for index in range(marks.counts[squad, 0] - 1, -1, -1):
        gate = marks.gates[squad, index]
        out = circuit.gates[gate, 1]
        if rows[out]:
            start -= 1
            program.place[gate], program.gates[start, 0] = start, circuit.gates[gate, 0]
            program.gates[start, 1] = _release(out, rows, free)
            for pin in (2, 3):
                net = circuit.gates[gate, pin]
                program.gates[start, pin] = _row_of(net, marked, bit, rows, free)
    for flop in range(len(circuit.states)):
        if rows[circuit.states[flop]]:
            program.fetched[fetches, 0] = flop
            program.fetched[fetches, 1] = _release(circuit.states[flop], rows, free)
            fetches += 1
    return start, fetches


@kernel
def _row_of(net: int, marked: Words, squad: np.uint64, rows: Nets, free: Nets) -> int:
    if not marked[net] & squad:
        return net
    if not rows[net]:
        rows[net] = free[free[0]]
        free[0] -= 1
    return rows[net]  # type: ignore[no-any-return]


@kernel
def _release(net: int, rows: Nets, free: Nets) -> int:
    row: int = rows[net]
    free[0] += 1
    free[free[0]], rows[net] = row, 0
    return row


@kernel
def _evaluate_stuck(program: _Program, start: int, site: int, level: int, values: Words) -> None:
    gates, at = program.gates, program.place[site]
    if at < 0:
        evaluate(gates[start:], values)
        return
    evaluate(gates[start:at], values)
    copy_row(values, level, values, gates[at, 1])  # the constant nets are the first two
    evaluate(gates[at + 1 :], values)


@kernel
def _note(row: Words, sound: Words, seen: Words, bit: int, lanes: int) -> None:
    """Puts the difference of two rows in `seen`, from that bit on."""
    first, shift = bit // LANES, np.uint64(bit % LANES)
    for word in range(min(len(row), -(-lanes // LANES))):
        wrong = (row[word] ^ sound[word]) & ALL >> np.uint64(max((word + 1) * LANES - lanes, 0))
        seen[first + word] |= wrong << shift
        if shift and first + word + 1 < len(seen):
            seen[first + word + 1] |= wrong >> np.uint64(LANES) - shift
