"""The plan of both benches for a streaming design, where each reset begins a new run."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np

from evolith.hw.resets import (
    Drive,
    Reset,
    ResetPlan,
    Rewrite,
    random_write,
    single_clocks,
    unusual_resets,
)
from evolith.hw.signals import close_calls, pool_for, signal_length
from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.running import after_reset, follow

_CALL_SAMPLES, _FEWEST_PAIRS, _MOST_PAIRS = 2**14, 8, 32
_BRIEF = 16  # samples that show a reset which was missed altogether
_REWRITES, _TRIES = 8, 8
_MOST_MOMENTS, _UNUSUAL = 32, 32


def plan_stream_resets(
    design: Design, rtl: Rtl, run: Integers, rng: np.random.Generator
) -> ResetPlan:
    """The plan's examples are samples: those of `run`, and then those of each later run."""
    length, registers = signal_length(design), design.registers()
    examples, classes = [run], design.classify(run).tolist()

    def numbered(x: Integers, results: Integers | None = None) -> range:
        examples.append(x)
        classes.extend((design.classify(x) if results is None else results).tolist())
        return range(len(classes) - len(x), len(classes))

    rewrites = [
        Rewrite(*write, numbered(x, results)) for write, x, results in _rewrites(design, run, rng)
    ]
    pool, calls = pool_for(design, rng), list[range]()
    pairs = min(max(_CALL_SAMPLES // length, _FEWEST_PAIRS), _MOST_PAIRS)
    for shorter in (3, 2, 1, 0):  # what survives a reset fades, so some calls must come early
        calls += map(numbered, close_calls(design, pool[:, : length >> shorter], pairs // 4, rng))

    telling = np.flatnonzero(np.not_equal(classes[: len(run)], classes[calls[0].start]))

    def lost(*, anywhere: bool) -> dict[str, Any]:
        """A stretch of the run: if need be, one that ends in another class than a reset gives."""
        end = rng.choice(len(run) if anywhere or not telling.size else telling)
        warm_up = int(min(end + 1, length - rng.integers(_BRIEF)))
        return {"lost": int(end + 1 - warm_up), "warm_up": warm_up}

    reset, decision = partial(Reset, mode=None, latency=rtl.latency), 1 + rtl.latency
    moments = [(clocks, False) for clocks in range(min(decision, _MOST_MOMENTS))]
    moments += [(2 * decision, True), (1, True)]
    resets = [
        reset(after_clocks=clocks, blocked=blocked, checked=call, **lost(anywhere=number % 3 > 0))
        for number, (call, (clocks, blocked)) in enumerate(zip(calls, cycle(moments)))
    ]
    idle = Drive(valid=False)
    for stretch, number in _telltales(design, run, examples[-len(calls) :]):
        from_reset = idle, Drive(len(stretch), rst=False), idle
        resets.append(
            reset(lost=stretch.start, after_clocks=0, ending=from_reset, checked=calls[number])
        )
    unusual = islice(unusual_resets(1, decision, bool(registers), rng), _UNUSUAL)
    for fields, call in zip(unusual, cycle(calls)):
        write = random_write(registers, rng) if registers else (0, 0)
        checked = call if registers else call[:_BRIEF]
        resets.append(reset(port=write, checked=checked, **fields, **lost(anywhere=False)))
    for number, ending in enumerate(single_clocks(writes=True) if registers else ()):
        scramble = partial(reset, scrambles=True, lost=0, after_clocks=number, ending=ending)
        checked = calls[number] if number else range(len(run))
        resets.append(scramble(port=random_write(registers, rng), checked=checked))
    return ResetPlan(
        examples=np.concatenate(examples),
        classes=classes,
        resets=resets,
        decision_clocks=decision,
        rewrites=rewrites,
    )


def _telltales(design: Design, run: Integers, calls: list[Integers]) -> Iterator[tuple[range, int]]:
    """For each state, a stretch of `run` that leaves it far from its start, and a call whose
    classes change if that value survives the reset."""
    clean, length = after_reset(design), signal_length(design)
    classes, states = [design.classify(call) for call in calls], follow(design, run, clean).states

    def trials(state: int) -> Iterator[tuple[range, int]]:
        for furthest in (np.argmax, np.argmin):
            first = max(0, int(furthest(states[:, state])) + 1 - length)
            values = follow(design, run[first : first + length], clean).states[:, state]
            start, last = clean.copy(), int(furthest(values))
            start[state] = values[last]
            for number, call in enumerate(calls if start[state] != clean[state] else ()):
                if not np.array_equal(follow(design, call, start).classes, classes[number]):
                    yield range(first, first + last + 1), number

    for state in range(len(clean)):
        yield from islice(trials(state), 1)


def _rewrites(
    design: Design, run: Integers, rng: np.random.Generator
) -> Iterator[tuple[tuple[int, int], Integers, Integers]]:
    """Writes that follow `run`, each with more of its samples and with their classes.

    Of a few random writes the first is taken that changes those classes and leaves them varied.
    """
    registers, length = design.registers(), min(len(run), 2 * signal_length(design))
    values = [register.value for register in registers]
    if not registers:
        return
    states = follow(design, run, after_reset(design)).states[-1]
    for _ in range(_REWRITES):
        for _ in range(_TRIES):
            x = run[rng.integers(len(run) - length + 1) :][:length]
            address, value = random_write(registers, rng)
            # Only some low bits change, since a wild threshold silences the circuit.
            value = values[address] ^ value >> int(rng.integers(registers[address].bits))
            written = design.configured([*values[:address], value, *values[address + 1 :]])
            (before, _), (classes, after) = (follow(d, x, states) for d in (design, written))
            if not np.array_equal(before, classes) and np.ptp(classes):
                break
        yield (address, value), x, classes
        design, states, values[address] = written, after[-1], value
