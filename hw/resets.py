"""When a bench resets the circuit, and which decisions then show any state that survived.

Both benches follow this plan: the one in cocotb, and the one in an export.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, cycle, islice, pairwise, zip_longest
from typing import Any, NamedTuple

import numpy as np

from evolith.hw.circuit import Mode
from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.model.port import Integers
from evolith.model.stage import Register
from evolith.model.trials import VARIED, close_calls, varied

_MOST_CLOCKS = 150_000  # enough for every clock of a decision that takes about 300
_FEWEST_RESETS, _ENOUGH_RESETS, _SCRAMBLES = 32, 192, 32
_FEWEST_MOMENTS, _MOST_UNUSUAL = 21, 90  # with the unusual kinds, that makes _FEWEST_RESETS
_LONG_HOLD = 40  # clocks beyond a decision
_SCRAMBLE_CLOCKS = 512  # for the decisions that follow one
_MOST_PAIRS = 64  # of close calls
_MOST_BEATS = 2**15  # of the close calls, which an exported bench spells out


class Drive(NamedTuple):
    """What the control inputs are for some clocks."""

    clocks: int = 1
    rst: bool = True
    valid: bool = True
    ready: bool = True
    write: bool = False


@dataclass(frozen=True, kw_only=True)
class Reset:
    """Offer an example over and over, reset, and then check some decisions.

    Unless it has an `ending` of its own, the reset takes one clock, and both streams keep flowing
    through it. But if `blocked`, the sink is never ready, and the source gives up when it comes.
    """

    scrambles: bool = False  # first write a random value to every register
    mode: Mode | None  # written before the lost example, and again after the reset
    lost: int
    first_beat: int = 0  # of the lost example
    endless: bool = False  # `last` never comes
    warm_up: int = 0  # clocks for which a streaming design first takes samples from `lost` on
    after_clocks: int
    blocked: bool = False
    ending: tuple[Drive, ...] = ()
    port: tuple[int, int] = (0, 0)  # the address and data on the write port meanwhile
    checked: range
    latency: int

    @property
    def drives(self) -> tuple[Drive, ...]:
        flows = not self.blocked
        warm_up = [Drive(self.warm_up, rst=False)] if self.warm_up else []
        work = Drive(self.after_clocks, rst=False, ready=flows)
        return *warm_up, work, *(self.ending or [Drive(valid=flows, ready=flows)])


class Rewrite(NamedTuple):
    """A write in the middle of a run, and the samples that come before the next."""

    address: int
    value: int
    checked: range


@dataclass(frozen=True, kw_only=True)
class ResetPlan:
    """Its first examples are checked from power-up, then the `rewrites`, and then the `resets`."""

    examples: Integers
    classes: list[int]  # each in the mode in which it is checked
    resets: list[Reset]
    decision_clocks: int  # from the first beat to the result, both included
    rewrites: list[Rewrite] = field(default_factory=list)
    # A series of examples, each with the length of its frame. Some of those are wrong.
    garbled: list[tuple[int, int]] = field(default_factory=list)

    @property
    def clocks_covered(self) -> int:
        """At how many of its clocks a decision of the design as trained is interrupted."""
        plain = (r for r in self.resets if not (r.blocked or r.scrambles or r.mode or r.ending))
        return len({reset.after_clocks for reset in plain})


def plan_resets(design: Design, rtl: Rtl, vectors: Integers, rng: np.random.Generator) -> ResetPlan:
    """The plan's examples are `vectors`, one of loud noise, and those that each mode needs."""
    port, beats = design.takes, design.takes.samples or 1
    examples: list[Integers] = []
    classes: list[int] = []
    resets: list[Reset] = []
    garbled: list[tuple[int, int]] = []
    registers = design.registers()

    def numbered(x: Integers, model: Design) -> range:
        examples.append(x)
        classes.extend(model.classify(x).tolist())
        return range(len(classes) - len(x), len(classes))

    numbered(vectors, design)
    lows, highs = port.extremes()
    (loud,) = numbered(np.where(rng.integers(2, size=(1, *port.shape)), lows, highs), design)
    pool = np.concatenate([rng.permutation(vectors)[:VARIED], varied(port, rng)])
    for mode in (None, *rtl.modes):
        # The design as trained gets the whole allowance, and its other modes share another.
        share = 1 / len(rtl.modes) if mode else 1
        model = _written(design, mode.address, mode.value) if mode else design
        latencies = mode.latencies if mode else rtl.stage_latencies
        reset = partial(Reset, mode=mode, latency=sum(latencies) + rtl.register_clocks)
        affordable = share * max(_FEWEST_RESETS, _MOST_BEATS / beats)
        close = close_calls(model, pool, int(np.clip(affordable / 2, 4, _MOST_PAIRS)), rng)
        calls = numbered(close, model)

        if registers:
            every, clocks_each = calls if mode else range(calls.stop), beats + sum(latencies)
            checks = _after_scrambles(every, calls, clocks_each, len(registers), share)
            for checked, ending in zip(checks, cycle(single_clocks(writes=True))):
                clocks = int(rng.integers(clocks_each + rtl.register_clocks))
                scramble = partial(reset, scrambles=True, lost=loud, after_clocks=clocks)
                write = random_write(registers, rng)
                resets.append(scramble(ending=ending, port=write, checked=checked))
        moments = _moments(beats + rtl.has_input_register, latencies, share, rng)
        for (clocks, blocked), call in zip(moments, cycle(calls)):
            lost, checked = int(rng.integers(calls.stop)), range(call, call + 1)
            resets.append(reset(lost=lost, after_clocks=clocks, blocked=blocked, checked=checked))
        if port.is_stream:  # at the end of a loud frame, every sum holds the most
            telltales = _telltales(model, np.concatenate([close, pool]), share)
            for number in numbered(telltales, model):
                checked = range(number, number + 1)
                resets.append(reset(lost=loud, after_clocks=beats, checked=checked))
        if not mode:
            unusual = list(unusual_resets(beats, beats + rtl.latency, bool(registers), rng))
            writes = _telling_writes(design, close, min(len(unusual), _SCRAMBLES), rng)
            for fields, (write, call) in zip(unusual, cycle(writes)):
                checked = calls[call : call + 1]
                resets.append(reset(lost=loud, port=write, checked=checked, **fields))
        if port.is_stream and not mode:
            garbled = list(zip(cycle(calls), _frame_lengths(beats)))
            for fields, call in zip(_in_wrong_frames(beats), cycle(calls)):
                resets.append(reset(lost=loud, checked=range(call, call + 1), **fields))
    return ResetPlan(
        examples=np.concatenate(examples),
        classes=classes,
        resets=resets,
        decision_clocks=beats + rtl.latency,
        garbled=garbled,
    )


def _frame_lengths(beats: int) -> list[int]:
    """Each wrong one alone, then with several good frames on their way, and several in a row."""
    wrong = sorted({1, beats // 2, beats - 1, beats + 1, 2 * beats, 2 * beats + 3} - {0, beats})
    alone = [length for each in wrong for length in (each, beats)]
    return [*alone, beats, beats, wrong[0], beats, beats, beats + 1, *wrong[:2], wrong[0], beats]


def _in_wrong_frames(beats: int) -> Iterator[dict[str, Any]]:
    """Fields of resets that come while a short frame is filled up, and a long one thrown away."""
    idle = (Drive(valid=False),)
    yield {"first_beat": beats - 1, "after_clocks": 2, "ending": idle}
    yield {"endless": True, "after_clocks": beats + 2, "ending": idle}


def _written(design: Design, address: int, value: int) -> Design:
    values = [register.value for register in design.registers()]
    values[address] = value
    return design.configured(values)


def random_value(bits: int, rng: np.random.Generator) -> int:
    return int.from_bytes(rng.bytes(bits)) % (1 << bits)


def random_write(registers: Sequence[Register], rng: np.random.Generator) -> tuple[int, int]:
    address = int(rng.integers(len(registers)))
    return address, random_value(registers[address].bits, rng)


def _telling_writes(
    design: Design, close: Integers, tries: int, rng: np.random.Generator
) -> list[tuple[tuple[int, int], int]]:
    """Writes, each with a close call whose class it would change if it outlasted a reset."""
    registers, classes, found = design.registers(), design.classify(close), []
    for _ in range(tries if registers else 0):
        write = random_write(registers, rng)
        changed = np.flatnonzero(_written(design, *write).classify(close) != classes)
        if changed.size:
            found.append((write, int(rng.choice(changed))))
    return found or [((0, 0), call) for call in range(len(close))]


def single_clocks(*, writes: bool) -> list[tuple[Drive, ...]]:
    """A reset of one clock at each level of the other inputs. The first few differ the most."""
    streams = [(True, True), (False, False), (True, False), (False, True)]
    levels = zip(streams * 2, (True, False, False, True, False, True, True, False), strict=True)
    return [
        (Drive(valid=valid, ready=ready, write=write),)
        for (valid, ready), write in levels
        if writes or not write
    ]


def unusual_resets(
    beats: int, decision: int, writes: bool, rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    """Fields of resets that show a circuit which heeds another input, or what came just before.

    Each kind comes once where ignoring it leaves the most behind, and then at random.
    """
    rst, work = Drive(write=writes), Drive(rst=False, write=writes)
    pause = Drive(rst=False, valid=False)
    held = [(rst._replace(clocks=clocks),) for clocks in (2, 3)]
    twice = [(rst, work._replace(clocks=clocks), rst) for clocks in (1, 2, 3)]

    for ending in single_clocks(writes=writes):  # a result is on its way
        yield {"after_clocks": beats, "ending": ending}
    for ending in (*held, *twice):  # the frame's last beat comes in the last clock of `rst`
        first_beat = -sum(drive.clocks for drive in ending) % beats
        yield {"after_clocks": 0, "first_beat": first_beat, "ending": ending}
    yield {"after_clocks": 0, "ending": (rst._replace(clocks=decision + _LONG_HOLD),)}
    # The input register has run empty, in the middle of the frame if there is one.
    yield {"after_clocks": max(beats - 1, 1), "ending": (pause, Drive(valid=False))}

    def random(*, rst: bool, most: int) -> Drive:
        valid, ready, write = (rng.random(3) < (0.7, 0.5, 0.5 * writes)).tolist()
        return Drive(int(rng.integers(most)) + 1, rst, valid, ready, write)

    def endings() -> Iterator[tuple[Drive, ...]]:
        for usual in cycle((*held, *twice)):
            yield from (usual, usual)  # for both of a pair of close calls
            yield (random(rst=True, most=1),)
            yield random(rst=True, most=4), random(rst=True, most=4)
            yield random(rst=True, most=2), random(rst=False, most=8), random(rst=True, most=1)
            yield pause._replace(clocks=int(rng.integers(decision)) + 1), random(rst=True, most=1)

    for ending in islice(endings(), min(_MOST_UNUSUAL, _MOST_CLOCKS // 32 // decision)):
        blocked = rng.random() < 1 / 3
        clocks = int(rng.integers(2 * decision if blocked else decision)) + 1
        yield {"after_clocks": clocks, "blocked": blocked, "ending": ending}


def _after_scrambles(
    every: range, calls: range, clocks_each: int, registers: int, share: float
) -> Iterator[range]:
    """The examples to check after each. A register that keeps its value may matter for few
    examples, so two checks are long, or at few values, so there are many short ones."""
    allowed = int(share * _MOST_CLOCKS / 4)
    yield from [every[: max(2, allowed // clocks_each)]] * 2
    count = min(max(2, _SCRAMBLE_CLOCKS // clocks_each), len(calls))
    rounds = allowed // (registers + (count + 1) * clocks_each)
    for number in range(min(max(2, rounds), _SCRAMBLES)):
        among = every if number % 2 else calls
        yield among[number // 2 * count % (len(among) - count + 1) :][:count]


def _moments(
    entering: int, latencies: tuple[int, ...], share: float, rng: np.random.Generator
) -> Iterator[tuple[int, bool]]:
    """Every clock, flowing and blocked, as far as time allows; in a short decision, many times.

    A decision comes in, passes each stage, and stands in the output register. These spans take
    turns, each beginning with its ends, so that a long one crowds out no other.
    """
    ends = list(accumulate((entering, *latencies, 1), initial=0))
    spans = [range(start, stop) for start, stop in pairwise(ends)]
    decision = ends[-1]
    jammed = 2 * decision + 2  # by now a second result waits behind the first
    orders = [[*span[:1], *span[1:][-1:], *rng.permutation(span[1:-1]).tolist()] for span in spans]
    flowing = [clocks for turn in zip_longest(*orders) for clocks in turn if clocks is not None]
    moments = [(clocks, True) for clocks in (jammed, jammed, decision, 0)]
    moments += [(clocks, False) for clocks in flowing]
    moments += [(clocks, True) for clocks in rng.permutation(range(1, jammed)).tolist()]
    fewest, spent = max(share * _FEWEST_MOMENTS, _FEWEST_RESETS / 2), 0
    for count, (clocks, blocked) in enumerate(cycle(moments)):
        spent += clocks + 1 + decision
        is_complete = count >= max(len(moments), _ENOUGH_RESETS)
        if is_complete or (spent > share * _MOST_CLOCKS and count >= fewest):
            return
        yield clocks, blocked


def _telltales(design: Design, pool: Integers, share: float) -> Integers:
    """A few examples such that each feature, if far too high or too low, changes some class.

    A tree may heed a feature in so few examples that none of the close calls turns on it.
    """
    classifier, features = design.classifier, design.features(pool)
    classes = classifier.run(features)
    shows = []
    for index, word in enumerate(classifier.takes.words):
        for extreme in (word.low, word.high):
            wrong = features.copy()
            wrong[:, index] = extreme
            shows.append((classifier.run(wrong) != classes)[:, 0])
    hidden, chosen = np.array(shows), [0]
    while len(chosen) < share * _FEWEST_RESETS and hidden.any():
        chosen.append(int(hidden.sum(axis=0).argmax()))
        hidden = hidden[~hidden[:, chosen[-1]]]
    return pool[chosen]
