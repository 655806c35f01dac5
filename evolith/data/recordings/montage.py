"""One set of channels, with one unit each and one rate, for recordings that differ in them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, partial
from statistics import median_low, mode
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evolith.data.converter import Converter
from evolith.data.dataset import Floats, numbered_columns
from evolith.data.names import chosen, find, listed
from evolith.data.rates import same_rate
from evolith.data.recordings.recording import MAX_SAMPLES, Channel, Recording, WindowOptions
from evolith.data.recordings.stretches import Stretches
from evolith.data.units import conversion
from evolith.errors import InputError
from evolith.tools.files import readable

Samples = NDArray[np.float32]  # half the memory, and as fine as a 24-bit converter


@dataclass(frozen=True, kw_only=True)
class Montage:
    wanted: tuple[str, ...]  # names, numbers, or alternatives such as "MLII|V5"
    names: tuple[str, ...]
    units: tuple[str, ...]
    rate_hz: float
    resampled_from_hz: tuple[float, ...]
    pooled_hz: tuple[float, ...]  # other clocks' readings of `rate_hz`, which count as that rate
    left_out: tuple[str, ...]  # channels that only some recordings have
    doubted: dict[str, str]  # and those that look like a signal in none, with the reason
    mixed_notes: tuple[str, ...]  # on a number that means different channels

    @classmethod
    def of(cls, recordings: Iterable[Recording], options: WindowOptions) -> Self:
        """By default, the channels that all recordings have, at the highest of their rates."""
        headers = [_without_samples(recording) for recording in recordings]
        wanted, left_out = (tuple(options.channels), ()) if options.channels else _common(headers)
        doubted = {} if options.channels else _doubted(wanted, headers)
        wanted = tuple(name for name in wanted if name not in doubted)
        picks = [[_pick(name, header) for header in headers] for name in wanted]
        names = [channels[0].name for channels in picks]
        if len(set(names)) < len(names):
            raise InputError(f"--channels: {listed(names)} holds a channel twice")
        for index, (name, channels) in enumerate(zip(wanted, picks, strict=True)):
            if any(find(names[index], [channel.name]) is None for channel in channels):
                names[index] = f"channel {name}" if name.isdecimal() else name.partition("|")[0]
        rates = sorted(channel.rate_hz for channels in picks for channel in channels)
        if min(rates) <= 0:
            raise InputError(f"a channel is sampled at {min(rates):g} Hz; pass --channels")
        # One recording's channels share a clock, so only its fastest can be another's rate.
        own = [max(c.rate_hz for c in channels) for channels in zip(*picks, strict=True)]
        highest = [] if options.resample_hz else [r for r in own if same_rate(r, rates[-1])]
        rate_hz = options.resample_hz or median_low(highest)
        return cls(
            wanted=wanted,
            names=tuple(names),
            units=tuple(next((c.unit for c in channels if c.unit), "") for channels in picks),
            rate_hz=rate_hz,
            resampled_from_hz=tuple(sorted(set(rates) - {rate_hz, *highest})),
            pooled_hz=tuple(sorted(set(highest) - {rate_hz})),
            left_out=left_out,
            doubted=doubted,
            mixed_notes=tuple(filter(None, map(partial(_mixed_note, headers), wanted, picks))),
        )

    def retimed(self, recording: Recording) -> Recording:
        """On the set's clock, if its own runs a little fast or slow. Labels keep their samples."""
        own_hz = max(_pick(name, recording).rate_hz for name in self.wanted)
        return recording.stretched(own_hz / self.rate_hz) if own_hz in self.pooled_hz else recording

    def converters(self, recording: Recording) -> list[Converter | None]:
        """Of each channel, in the set's unit. Resampled values are no converter's."""
        found = []
        for name, unit in zip(self.wanted, self.units, strict=True):
            channel = _pick(name, recording)
            converter = channel.converter if self._ratio(channel) == 1 else None
            found.append(converter and converter.scaled(_factor(channel, unit, recording)))
        return found

    def _ratio(self, channel: Channel) -> Fraction:
        return Fraction(self.rate_hz / channel.rate_hz).limit_denominator(10_000)

    def read(self, recording: Recording) -> Samples:
        """Channels × samples, with nothing for its gaps."""
        if (recording.duration_s - recording.gaps.lengths_s.sum()) * self.rate_hz > MAX_SAMPLES:
            raise InputError(f"{recording.path}: over the limit of {MAX_SAMPLES:,} samples")
        edges = Stretches.of(recording, self.rate_hz).edges
        samples = np.empty((len(self.wanted), edges[-1]), np.float32)
        for row, name, unit in zip(samples, self.wanted, self.units, strict=True):
            channel = _pick(name, recording)
            gain, ratio = _factor(channel, unit, recording), self._ratio(channel)
            pieces, parts = [channel.read()], [row]
            if ratio != 1:  # the filter must not reach across a gap
                own_edges = Stretches.of(recording, channel.rate_hz).edges
                pieces = [_resampled(p, ratio) for p in np.split(pieces[0], own_edges[1:-1])]
                parts = np.split(row, edges[1:-1])
            for piece, part in zip(pieces, parts, strict=True):
                with np.errstate(over="ignore"):  # what overflows is invalid, like NaN
                    np.multiply(piece[: len(part)], gain, out=part[: len(piece)])
                part[len(piece) :] = np.nan
        return samples


def _mixed_note(recordings: Sequence[Recording], wanted: str, picks: Sequence[Channel]) -> str:
    """MIT-BIH's record 114 has its leads in the other order."""
    usual = mode(channel.name for channel in picks)
    pairs = zip(recordings, picks, strict=True)
    odd = [readable(r.path.stem) for r, channel in pairs if find(usual, [channel.name]) is None]
    if not odd or not wanted.isdecimal():
        return ""
    return f"Channel {wanted} is {usual!r}, but not in {listed(odd)}; --channels takes names too."


def _factor(channel: Channel, unit: str, recording: Recording) -> float:
    return conversion(channel.unit, unit, f"{recording.path}: channel {channel.name!r}")


def _without_samples(recording: Recording) -> Recording:
    channels = tuple(replace(c, read=lambda: np.empty(0)) for c in recording.channels)
    return replace(recording, channels=channels, spans=None)


def _common(recordings: Sequence[Recording]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The channels that all recordings have, and the others."""
    lists = [[c.name for c in recording.channels if not c.spare] for recording in recordings]
    common = lists[0]
    for recording, names in zip(recordings, lists, strict=True):
        if not names:
            spare = listed([channel.name for channel in recording.channels])
            raise InputError(
                f"{recording.path}: there is no channel that looks like a signal; "
                f"choose among {spare} with --channels"
            )
        unnamed = set(names) <= set(numbered_columns(len(recording.channels)))
        if unnamed and len(recording.channels) != len(recordings[0].channels):
            raise InputError(f"{recording.path}: its columns differ from {recordings[0].path}'s")
        if not (shared := [name for name in common if find(name, names) is not None]):
            raise InputError(
                f"{recording.path}: it has {listed(names)}, but the recordings before it share "
                f"only {listed(common)}; leave it out, or name a stand-in, "
                f"as in --channels '{common[0]}|{names[0]}'"
            )
        common = shared
    others = (name for names in lists for name in names if find(name, common) is None)
    return tuple(common), tuple(dict.fromkeys(others))


def _doubted(names: Sequence[str], recordings: Sequence[Recording]) -> dict[str, str]:
    """An axis may lie still in one recording, so all must agree. The last channels stay."""
    doubts = {name: [_pick(name, recording).doubt for recording in recordings] for name in names}
    doubted = {name: reasons[0] for name, reasons in doubts.items() if all(reasons)}
    return doubted if len(doubted) < len(names) else {}


def _pick(wanted: str, recording: Recording) -> Channel:
    names = [channel.name for channel in recording.channels]
    present = (name for name in (wanted, *wanted.split("|")) if find(name, names) is not None)
    return recording.channels[chosen(next(present, wanted), names, "channel", recording.path)]


def _resampled(values: Floats, ratio: Fraction) -> Floats:
    """Through an anti-aliasing filter, across whose length an invalid sample spreads."""
    from scipy.signal import resample_poly  # takes a second to import

    if not ratio:
        raise InputError("--resample: the rate cannot fall more than 10,000 times")
    valid = np.isfinite(values)
    if len(values) < 2:  # too few to filter
        return values
    # The filter's gain ripples slightly from sample to sample, which a large offset would show.
    offset = values[valid].mean() if valid.any() else 0.0
    up, down = ratio.as_integer_ratio()
    low_pass = _low_pass(max(up, down))
    centred: Floats = resample_poly(values - offset, up, down, window=low_pass, padtype="edge")
    return centred + offset


@lru_cache(maxsize=4)
def _low_pass(factor: int) -> Floats:
    """SciPy's default. For an odd ratio, designing it takes longer than filtering a file."""
    from scipy.signal import firwin

    taps: Floats = firwin(20 * factor + 1, 1 / factor, window=("kaiser", 5.0))
    return taps
