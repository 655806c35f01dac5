"""When a bench resets the circuit, and which decisions then show any state that survived.

Both benches follow this plan: the one in cocotb, and the one in an export.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, cycle, pairwise, zip_longest

import numpy as np

from evolith.hw.circuit import Mode
from evolith.hw.verilog import REGISTER_CLOCKS, Rtl
from evolith.model.design import Design
from evolith.model.port import Integers, Port

_MOST_CLOCKS = 150_000  # enough for every clock of a decision that takes about 300
_FEWEST_RESETS, _ENOUGH_RESETS, _SCRAMBLES = 32, 256, 32
_SCRAMBLE_CLOCKS = 512  # for the decisions that follow one
_VARIED, _MOST_PAIRS = 256, 64  # examples, and pairs of close calls
_MOST_BEATS = 2**15  # of the close calls, which an exported bench spells out


@dataclass(frozen=True, kw_only=True)
class Reset:
    """Offer an example over and over, reset for one clock, and then check some decisions.

    Both streams keep flowing, even during the reset. But if `blocked`, the sink is never ready,
    and the source gives up when the reset comes.
    """

    scrambles: bool  # first write a random value to every register
    mode: Mode | None  # written before the lost example, and again after the reset
    lost: int
    after_clocks: int
    blocked: bool
    checked: range
    latency: int


@dataclass(frozen=True, kw_only=True)
class ResetPlan:
    examples: Integers
    classes: Integers  # each in the mode in which it is checked
    resets: list[Reset]
    decision_clocks: int  # from the first beat to the result, both included

    @property
    def clocks_covered(self) -> int:
        """At how many of its clocks a decision of the design as trained is interrupted."""
        plain = (r for r in self.resets if not (r.blocked or r.scrambles or r.mode))
        return len({reset.after_clocks for reset in plain})


def plan_resets(design: Design, rtl: Rtl, vectors: Integers, rng: np.random.Generator) -> ResetPlan:
    """The plan's examples are `vectors`, and after them close calls for each mode."""
    examples, classes, resets = [vectors], [design.classify(vectors)], []
    beats = design.takes.samples or 1
    for mode in (None, *rtl.modes):
        # The design as trained gets the whole allowance, and its other modes share another.
        share = 1 / len(rtl.modes) if mode else 1
        model = _in_mode(design, mode) if mode else design
        pairs = int(np.clip(share * _MOST_BEATS / (2 * beats), 4, _MOST_PAIRS))
        start = sum(map(len, examples))
        examples.append(_close_calls(model, vectors, pairs, rng))
        classes.append(model.classify(examples[-1]))
        calls = range(start, start + len(examples[-1]))

        latencies = mode.latencies if mode else rtl.stage_latencies
        latency = sum(latencies) + REGISTER_CLOCKS
        trials = []
        if registers := len(design.registers()):
            every = calls if mode else range(calls.stop)
            trials += [
                (True, int(rng.integers(beats + latency)), False, checked)
                for checked in _after_scrambles(
                    every, calls, beats + sum(latencies), registers, share
                )
            ]
        trials += [
            (False, clocks, blocked, range(call, call + 1))
            for (clocks, blocked), call in zip(_moments(beats, latencies, share, rng), cycle(calls))
        ]
        resets += [
            Reset(
                scrambles=scrambles,
                mode=mode,
                lost=int(rng.integers(calls.stop)),
                after_clocks=clocks,
                blocked=blocked,
                checked=checked,
                latency=latency,
            )
            for scrambles, clocks, blocked, checked in trials
        ]
    return ResetPlan(
        examples=np.concatenate(examples),
        classes=np.concatenate(classes),
        resets=resets,
        decision_clocks=beats + rtl.latency,
    )


def _in_mode(design: Design, mode: Mode) -> Design:
    values = [register.value for register in design.registers()]
    values[mode.address] = mode.value
    return design.configured(values)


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
    beats: int, latencies: tuple[int, ...], share: float, rng: np.random.Generator
) -> Iterator[tuple[int, bool]]:
    """Every clock, flowing and blocked, as far as time allows; in a short decision, many times.

    A decision comes in, passes each stage, and stands in the output register. These spans take
    turns, each beginning with its ends, so that a long one crowds out no other.
    """
    ends = list(accumulate((beats + 1, *latencies, 1), initial=0))
    spans = [range(start, stop) for start, stop in pairwise(ends)]
    decision = ends[-1]
    jammed = 2 * decision + 2  # by now a second result waits behind the first
    orders = [[*span[:1], *span[1:][-1:], *rng.permutation(span[1:-1]).tolist()] for span in spans]
    flowing = [clocks for turn in zip_longest(*orders) for clocks in turn if clocks is not None]
    moments = [(clocks, True) for clocks in (jammed, jammed, decision, 0)]
    moments += [(clocks, False) for clocks in flowing]
    moments += [(clocks, True) for clocks in rng.permutation(range(1, jammed)).tolist()]
    fewest, spent = max(share, 0.5) * _FEWEST_RESETS, 0
    for count, (clocks, blocked) in enumerate(cycle(moments)):
        spent += clocks + 1 + decision
        is_complete = count >= max(len(moments), _ENOUGH_RESETS)
        if is_complete or (spent > share * _MOST_CLOCKS and count >= fewest):
            return
        yield clocks, blocked


def _close_calls(
    design: Design, vectors: Integers, pairs: int, rng: np.random.Generator
) -> Integers:
    """Neighbours on either side of a boundary between classes: a sum that is a little too high
    changes the class of one, and a sum that is a little too low that of the other."""
    port = design.takes
    pool = np.concatenate([rng.permutation(vectors)[:_VARIED], _varied(port, rng)])
    classes = design.classify(pool)
    starts = rng.integers(len(pool), size=pairs)
    if len(set(classes.tolist())) == 1:
        return pool[starts]
    ends = [rng.choice(np.flatnonzero(classes != classes[start])) for start in starts]
    inside, outside = pool[starts], pool[ends]
    # Mixing whole codes first finds boundaries at the edges too, where averaging would not look.
    mixes = inside[0].size.bit_length() + 2
    for step in range(mixes + max(word.bits for word in port.words)):
        coins = rng.integers(2, size=inside.shape)
        middle = np.where(coins, inside, outside) if step < mixes else inside + outside + coins >> 1
        same = design.classify(middle) == classes[starts]
        inside[same], outside[~same] = middle[same], middle[~same]
    return np.stack([inside, outside], axis=1).reshape(-1, *port.shape)


def _varied(port: Port, rng: np.random.Generator) -> Integers:
    """Noise of every loudness and pitch, since features may put all white noise in one class."""
    x = port.random(_VARIED, rng)
    centres = port.random(_VARIED, rng)
    if port.samples:
        hold = 1 << rng.integers(port.samples.bit_length(), size=(_VARIED, 1, 1))
        x = np.take_along_axis(x, np.arange(port.samples) // hold * hold, axis=2)
        centres = centres[:, :, :1]
    centres[::2] = port.extremes().sum(axis=0)[..., : centres.shape[-1]] + 1 >> 1
    quieter = rng.integers(max(word.bits for word in port.words), size=_VARIED)
    return centres + (x - centres >> quieter.reshape(-1, *[1] * len(port.shape)))
