"""When a bench resets the circuit, and which decisions then show any state that survived.

Both benches follow this plan: the one in cocotb, and the one in an export.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, cycle, pairwise, zip_longest

import numpy as np

from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.model.port import Integers, Port

_MOST_CLOCKS = 150_000  # enough for every clock of a decision that takes about 300
_FEWEST_RESETS, _ENOUGH_RESETS = 32, 256
_VARIED, _MOST_PAIRS = 256, 64  # examples, and pairs of close calls
_MOST_BEATS = 2**15  # of the close calls, which an exported bench spells out


@dataclass(frozen=True, kw_only=True)
class Reset:
    """Write the registers, offer examples back to back, reset for one clock, and then decide.

    Unless `blocked`, both streams keep flowing, even during the reset. If so, the sink is never
    ready, and the source gives up when the reset comes.
    """

    registers: tuple[int, ...] = ()  # a value for each, or none
    lost: int  # the example that is offered over and over
    after_clocks: int
    blocked: bool
    checked: range  # the examples that follow the reset


@dataclass(frozen=True, kw_only=True)
class ResetPlan:
    examples: Integers
    resets: list[Reset]
    decision_clocks: int  # from the first beat to the result, both included

    @property
    def clocks_covered(self) -> int:
        """At how many of a decision's clocks it is interrupted."""
        flowing = (reset for reset in self.resets if not reset.blocked and not reset.registers)
        return len({reset.after_clocks for reset in flowing})


def plan_resets(design: Design, rtl: Rtl, vectors: Integers, rng: np.random.Generator) -> ResetPlan:
    """The plan's examples are `vectors`, and after them some close calls."""
    # The clocks that a decision spends coming in, in each stage, and in the output register.
    lengths = (design.takes.samples or 1) + 1, *rtl.stage_latencies, 1
    spans = [range(*ends) for ends in pairwise(accumulate(lengths, initial=0))]
    decision_clocks = sum(lengths)
    examples = np.concatenate([vectors, _close_calls(design, vectors, rng)])

    def reset(clocks: int, blocked: bool, checked: range, values: tuple[int, ...] = ()) -> Reset:
        lost = int(rng.integers(len(examples)))
        return Reset(
            registers=values, lost=lost, after_clocks=clocks, blocked=blocked, checked=checked
        )

    every = range(len(examples))
    resets = [
        reset(int(rng.integers(decision_clocks)), False, every, values)
        for values in _other_configurations(design, rng)
    ]
    calls = cycle(range(len(vectors), len(examples)))
    for (clocks, blocked), call in zip(_moments(spans, rng), calls, strict=False):
        resets.append(reset(clocks, blocked, range(call, call + 1)))
    return ResetPlan(examples=examples, resets=resets, decision_clocks=decision_clocks)


def _moments(spans: list[range], rng: np.random.Generator) -> Iterator[tuple[int, bool]]:
    """Every clock, flowing and blocked, as far as time allows; in a short decision, many times.

    The spans take turns, each beginning with its ends, so that a long one crowds out no other.
    """
    decision = spans[-1].stop
    jammed = 2 * decision + 2  # by now a second result waits behind the first
    orders = [[*span[:1], *span[1:][-1:], *rng.permutation(span[1:-1]).tolist()] for span in spans]
    flowing = [clocks for turn in zip_longest(*orders) for clocks in turn if clocks is not None]
    moments = [(clocks, True) for clocks in (jammed, jammed, decision, 0)]
    moments += [(clocks, False) for clocks in flowing]
    moments += [(clocks, True) for clocks in rng.permutation(range(1, jammed)).tolist()]
    spent = 0
    for count, (clocks, blocked) in enumerate(chain(moments, cycle(moments))):
        spent += clocks + 1 + decision
        is_complete = count >= max(len(moments), _ENOUGH_RESETS)
        if is_complete or (spent > _MOST_CLOCKS and count >= _FEWEST_RESETS):
            return
        yield clocks, blocked


def _other_configurations(design: Design, rng: np.random.Generator) -> list[tuple[int, ...]]:
    """Every bit inverted, and random values."""
    if not (registers := design.registers()):
        return []
    return [
        tuple(value ^ (1 << bits) - 1 for _, bits, value in registers),
        tuple(int.from_bytes(rng.bytes(bits)) % (1 << bits) for _, bits, _ in registers),
    ]


def _close_calls(design: Design, vectors: Integers, rng: np.random.Generator) -> Integers:
    """Neighbours on either side of a boundary between classes: a sum that is a little too high
    changes the class of one, and a sum that is a little too low that of the other."""
    port = design.takes
    pool = np.concatenate([rng.permutation(vectors)[:_VARIED], _varied(port, rng)])
    classes = design.classify(pool)
    pairs = int(np.clip(_MOST_BEATS // (2 * (port.samples or 1)), 4, _MOST_PAIRS))
    starts = rng.integers(len(pool), size=pairs)
    if len(set(classes.tolist())) == 1:
        return pool[starts]
    ends = [rng.choice(np.flatnonzero(classes != classes[start])) for start in starts]
    inside, outside = pool[starts], pool[ends]
    # Rounding at random goes on halving the distance once no code differs by more than one.
    for _ in range(max(word.bits for word in port.words) + inside[0].size.bit_length()):
        middle = inside + outside + rng.integers(2, size=inside.shape) >> 1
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
