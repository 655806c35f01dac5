"""What a searched state machine computes, in an engineer's words. Its graphs define it.

At each tick it works out some signals, and adds a weighted sum of them to each leaky integrator.
Steps, tops and levels are in the input's codes.

| Function | Parameters | Value |
|---|---|---|
| `channel` | index | the sample |
| `scaled` | step, top, offset | a − offset in steps of 2^step, saturated at ±2^top |
| `delay`, `difference`, `mean` | ticks | a as it was; a less that; the mean of the two |
| `lowpass`, `highpass` | leak | a's leaky average over 2^leak ticks; a less that |
| `add`, `sub` | | a + b; a − b |
| `magnitude`, `positive`, `negative` | step, top | a's size, or that of one side, saturated |
| `above` | level | 1 where a is at least the level |
| `flip`, `gate` | | b, inverted or let through where the bit a is 1 |

A machine that finds events has no integrators. These signals have one value for each trigger.

| Function | Parameters | Value |
|---|---|---|
| `stretch` | first, stop, step | the sum of a over those ticks from the trigger, in 2^step |
| `interval` | most | the ticks since the trigger before; here codes are ticks |
| `deviation` | start | a less its running median, which moves by 1 at events where the bit b is 1 |
| `previous` | | a at the event before |
| `usual` | leak | a's leaky average over 2^leak events |

`stretch` and `deviation` wrap around within their words. A `deviation` whose b is its a learns from
every event.
"""

import itertools
from collections.abc import Sequence
from math import log, pi
from typing import NamedTuple, Self

from pydantic import Field, model_validator

from evolith.model.frozen import Frozen
from evolith.model.quantity import Quantity
from evolith.model.stages.event_outline import EventOutline
from evolith.model.wording import frequency_in_words, time_in_words, told_apart

# Each function's number of arguments and of parameters.
_SHAPES = {
    "channel": (0, 1),
    "scaled": (1, 3),
    **dict.fromkeys(("delay", "difference", "mean", "lowpass", "highpass", "above"), (1, 1)),
    **dict.fromkeys(("magnitude", "positive", "negative"), (1, 2)),
    **dict.fromkeys(("add", "sub", "flip", "gate"), (2, 0)),
    **{"stretch": (1, 3), "interval": (0, 1), "deviation": (2, 1)},
    **{"previous": (1, 0), "usual": (1, 1)},
}
_SIDES = {
    "magnitude": "the magnitude",
    "positive": "the positive part",
    "negative": "the negative part",
}


class OutlineSignal(NamedTuple):
    function: str
    arguments: tuple[int, ...]  # earlier signals
    parameters: tuple[int, ...]
    step: int  # one count is 2^step codes


class OutlineSum(NamedTuple):
    """An integrator, or of events a plain sum; and the classes for which it is low and high."""

    signals: tuple[int, ...]
    weights: tuple[int, ...]
    leak: int
    below: tuple[int, ...] = ()
    above: tuple[int, ...] = ()


class _Named(NamedTuple):
    """A signal in words. A code of it is `1 / gain` of the user's unit, and its 0 is `zero`."""

    name: str
    gain: float = 1.0
    zero: float = 0.0
    is_bit: bool = False
    unit: str = ""

    @classmethod
    def of(cls, channel: Quantity) -> Self:
        return cls(channel.name, channel.gain, channel.offset, unit=channel.unit)

    def amount(self, value: float, digits: int = 4) -> str:
        return f"{value:.{digits}g} {self.unit}".rstrip()


class Outline(Frozen):
    decimation: int = Field(ge=1)
    signals: tuple[OutlineSignal, ...]
    sums: tuple[OutlineSum, ...]
    events: EventOutline | None = Field(default=None, exclude_if=lambda value: value is None)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for number, (function, arguments, parameters, step) in enumerate(self.signals):
            leading = 2 if len(parameters) > 1 else "pass" in function or function == "usual"
            exponents = (step, *parameters[: leading * (function != "stretch")])
            if (
                _SHAPES.get(function) != (len(arguments), len(parameters))
                or not all(0 <= argument < number for argument in arguments)
                or not all(0 <= exponent < 64 for exponent in exponents)
                or ("pass" in function and not parameters[0])
            ):
                raise ValueError(f"signal {number} of the outline is not valid")
        leaks = range(1) if self.events else range(1, 64)
        for each in self.sums:
            known = all(0 <= signal < len(self.signals) for signal in each.signals)
            if not known or len(each.signals) != len(each.weights) or each.leak not in leaks:
                raise ValueError("a sum of the outline is not valid")
        if self.events and not 0 <= self.events.envelope < len(self.signals):
            raise ValueError("the outline lacks the envelope of its events")
        return self

    @property
    def channels(self) -> set[int]:
        return {signal.parameters[0] for signal in self.signals if signal.function == "channel"}

    def reach(self, channel: int) -> tuple[int, int] | None:
        """The codes beyond which a channel saturates. None if it is unread, or read whole."""
        own = {n for n, each in enumerate(self.signals) if each[::2] == ("channel", (channel,))}
        readers = [each for each in self.signals if own & set(each.arguments)]
        if not readers or any(each.function != "scaled" for each in readers):
            return None
        spans = [
            (offset - 2**top, offset + 2**top - 1)
            for _, top, offset in (r.parameters for r in readers)
        ]
        return min(low for low, _ in spans), max(high for _, high in spans)

    def explain(
        self, inputs: Sequence[Quantity], labels: Sequence[str], rate_hz: float | None
    ) -> list[str]:
        clock = _Clock(self.decimation, rate_hz)
        lines, named = [clock.in_words()], list[_Named]()
        count = itertools.count(1)
        for number, signal in enumerate(self.signals):
            if signal.function == "channel":
                named.append(_Named.of(inputs[signal.parameters[0]]))
                continue
            result, words = _in_words(signal, [named[a] for a in signal.arguments], clock)
            if result.is_bit and signal.function in ("above", "delay"):  # short enough to repeat
                named.append(
                    result._replace(name=f"[{words}]" if signal.function == "above" else words)
                )
                continue
            named.append(result._replace(name=f"s{next(count)}"))
            lines.append(f"{named[-1].name} = {words}")
            if self.events and number == self.events.envelope:
                floor = result.amount(2 ** (signal.step + self.events.floor) / result.gain)
                lines += self.events.trigger(named[-1].name, floor, clock.time)
        features = self.measures(inputs, labels, rate_hz)
        if self.events:
            after = clock.time(self.events.window + 1)
            lines.append(f"{features[0].name} is 1 for one sample, {after} after each trigger")
        for number, each in enumerate(self.sums, bool(self.events)):
            if not each.signals:
                continue
            name, average = features[number].name, "a leaky average of " * bool(each.leak)
            lines.append(f"{name} = {average}this sum, with each signal counted in its steps:")
            terms = zip(each.weights, each.signals, strict=True)
            lines += [f"  {weight:+} × {named[signal].name}" for weight, signal in terms]
            if each.above and max(each.above + each.below) < len(labels):
                high, low = (
                    " or ".join(labels[n] for n in side) for side in (each.above, each.below)
                )
                lines.append(f"  it is high for {high}, and low for {low}")
        return lines

    def roles(self, labels: Sequence[str]) -> list[str]:
        """What each sum tells, in a few words."""
        return told_apart(
            [
                f"evidence for {labels[each.above[0]]}"
                if len(each.above) == 1 and each.above[0] < len(labels)
                else ("event shape" if self.events else "activity")
                for each in self.sums
            ]
        )

    def measures(
        self, inputs: Sequence[Quantity], labels: Sequence[str], rate_hz: float | None
    ) -> list[Quantity]:
        """What the machine gives: any flag for its events, and then each sum."""
        reads: list[set[int]] = []
        for function, arguments, parameters, _ in self.signals:
            own = {parameters[0]} if function == "channel" else set()
            reads.append(own.union(*(reads[argument] for argument in arguments)))
        features = [Quantity(name="the event flag", rate_hz=rate_hz)] * bool(self.events)
        for each, role, time in zip(
            self.sums, self.roles(labels), self.pace(rate_hz)[1], strict=True
        ):
            read = [
                inputs[n] for n in sorted({n for signal in each.signals for n in reads[signal]})
            ]
            features.append(Quantity.feature(role, read, f"over {time}" * bool(each.leak)))
        return features

    def phrases(self, inputs: Sequence[Quantity], rate_hz: float | None) -> list[str]:
        """For a drawing: what each signal does to its one argument, or to its two, A and B."""
        clock, named, phrases = _Clock(self.decimation, rate_hz), list[_Named](), []
        for signal in self.signals:
            if signal.function == "channel":
                result = _Named.of(inputs[signal.parameters[0]])
                words = result.name
            else:
                names = zip(signal.arguments, "AB" if signal.arguments[1:] else "\0", strict=False)
                given = [named[argument]._replace(name=name) for argument, name in names]
                result, words = _in_words(signal, given, clock)
                words = words.replace(" of \0", "").replace("\0", "").strip()
            named.append(result)
            phrases.append(words)
        return phrases

    def pace(self, rate_hz: float | None) -> tuple[str, list[str]]:
        """In words: how often it works, and each integrator's time constant."""
        clock = _Clock(self.decimation, rate_hz)
        return clock.in_words(), [clock.time(1 << each.leak) for each in self.sums]


class _Clock(NamedTuple):
    decimation: int
    rate_hz: float | None

    def in_words(self) -> str:
        which = "every sample" if self.decimation == 1 else f"one sample in {self.decimation}"
        rate = f", at {self.rate_hz / self.decimation:.4g} Hz" if self.rate_hz else ""
        return f"it works on {which}{rate}"

    def time(self, ticks: int) -> str:
        return time_in_words(ticks * self.decimation, self.rate_hz)

    def frequency(self, cycles_a_tick: float) -> str:
        return frequency_in_words(cycles_a_tick / self.decimation, self.rate_hz)


def _in_words(signal: OutlineSignal, given: list[_Named], clock: _Clock) -> tuple[_Named, str]:
    function, _, parameters, step = signal
    if function == "interval":
        ticks_a_ms = clock.rate_hz / clock.decimation / 1e3 if clock.rate_hz else 1.0
        unit, most = "ms" if clock.rate_hz else "ticks", clock.time(parameters[0])
        return _Named("", ticks_a_ms, unit=unit), f"the time since the trigger before, up to {most}"
    a, b = given[0], given[-1]
    centred = _Named("", a.gain, unit=a.unit if b.is_bit or a.unit == b.unit else "")
    match function:
        case "stretch":
            first, stop, _ = parameters
            if stop == first + 1:
                when = f"{clock.time(first)} after" if first else "at"
                return a, f"the value of {a.name} taken {when} the trigger"
            times = f"from {clock.time(first)} to {clock.time(stop - 1)} after the trigger"
            return a._replace(gain=a.gain * (stop - first)), f"the mean of {a.name} {times}"
        case "deviation":
            where = f" where {b.name}" * b.is_bit
            moves = f"which moves by {a.amount(2**step / a.gain)} at each event{where}"
            return centred, f"{a.name} − its running median, {moves}"
        case "previous":
            return a, f"{a.name} at the event before"
        case "usual":
            return a, f"the leaky average of {a.name} over {1 << parameters[0]} events"
        case "scaled":
            reach, middle = 2 ** parameters[1] / a.gain, a.zero + parameters[2] / a.gain
            limits = f"limited to the range {middle - reach:.5g} to {a.amount(middle + reach, 5)}"
            steps = a.amount(2**step / a.gain)
            return a._replace(zero=middle), f"{a.name} {limits}, in steps of {steps}"
        case "delay":
            return a, f"{a.name} {clock.time(parameters[0])} ago"
        case "difference":
            peak = clock.frequency(0.5 / max(parameters[0], 1))
            return (
                centred,
                f"the change of {a.name} in {clock.time(parameters[0])} (most at {peak})",
            )
        case "mean":
            return a, f"the mean of {a.name} now and {clock.time(parameters[0])} ago"
        case "lowpass" | "highpass":
            corner = clock.frequency(-log(1 - 0.5 ** parameters[0]) / (2 * pi) or 0.0)
            kept = "below" if function == "lowpass" else "above"
            return a if function == "lowpass" else centred, f"{a.name} filtered to {kept} {corner}"
        case "add":
            return centred._replace(zero=a.zero + b.zero * b.gain / a.gain), f"{a.name} + {b.name}"
        case "sub":
            return centred._replace(zero=a.zero - b.zero * b.gain / a.gain), f"{a.name} − {b.name}"
        case "above":
            level = a.zero + parameters[0] / a.gain
            return _Named("", is_bit=True), f"{a.name} ≥ {a.amount(level)}"
        case "flip" if b.is_bit:
            return b, f"1 where {a.name} differs from {b.name}"
        case "flip":
            return b, f"{b.name}, inverted where {a.name}"
        case "gate":
            return b, f"{b.name} where {a.name}, or else 0"
    about = f" about {a.amount(a.zero)}" if a.zero else ""
    most = a.amount(2 ** parameters[1] / a.gain, 5)
    limit = f"up to {most}, in steps of {a.amount(2**step / a.gain)}"
    return centred, f"{_SIDES[function]} of {a.name}{about}, {limit}"
