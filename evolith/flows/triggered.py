"""A framed design behind a detector: joining the two, and the files of their export."""

import numpy as np

from evolith.cost.buffer import stored_bits
from evolith.data.rates import same_rate
from evolith.data.units import conversion
from evolith.errors import InputError
from evolith.hw.triggered import TriggeredWrapper
from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.model.detector import FramingDetector
from evolith.model.port import Integers
from evolith.model.stages.stream import StateMachine
from evolith.model.stream_builder import MachineBuilder
from evolith.model.triggered import Triggered

_TRIALS, _PULSES, _MOST_SAMPLES = 16, 16, 2**14


def join(framed: Design, events: Design) -> Design:
    """`framed`, a design on windows around beats, behind the detector of `events`: a design that
    finds events, or one that is behind a detector itself. Neither is trained again."""
    ours, theirs, detector = framed.framing, events.framing, _detector_of(events)
    if framed.has_state or not ours or ours.beat_at is None:
        raise InputError(
            "the first design must take windows around beats, as `evolith windows --beats` cuts"
        )
    if not theirs or not same_rate(ours.rate_hz, theirs.rate_hz):
        rate = f"{theirs.rate_hz:g} Hz" if theirs else "an unknown rate"
        raise InputError(f"the framed design takes {ours.rate_hz:g} Hz, but the detector {rate}")
    if framed.columns != events.columns:
        raise InputError(
            f"the framed design takes the channels {list(framed.columns)}, "
            f"but the detector {list(events.columns)}"
        )
    for name, own, other in zip(framed.columns, ours.units, theirs.units, strict=False):
        if conversion(other, own, f"the detector's channel {name!r}") != 1:
            raise InputError(f"the framed design takes {name!r} in {own}, but the detector {other}")
    if training := framed.training:
        seen = events.training.witnesses if events.training else ()
        witnesses = tuple(dict.fromkeys([*training.witnesses, *seen]))
        # What the fit measured does not hold behind another detector.
        training = training.replace(
            witnesses=witnesses, confirmed=None, folds=(), front=None, operating_point=None
        )
    return framed.replace(detector=detector, training=training)


def _detector_of(design: Design) -> FramingDetector:
    """Without the states and operators that only the events' own classifier needs."""
    if design.detector:
        return design.detector
    machine, *others = design.stages
    if not design.events or not isinstance(machine, StateMachine) or len(others) > 1:
        raise InputError(
            "the second design has no detector; `fit --features stream` on beats makes one"
        )
    builder = MachineBuilder(machine.takes)
    fired = builder.included(machine, builder.all_inputs())[:1]
    return FramingDetector(
        scaling=design.scaling,
        machine=builder.machine(
            fired, **machine.model_dump(include={"rate_hz", "settling_samples"})
        ),
        delay_samples=design.events.delay_samples,
    )


def triggered(design: Design, rtl: Rtl) -> TriggeredWrapper:
    return TriggeredWrapper(Triggered(design), rtl, stored_bits(design))


def triggered_files(wrapper: TriggeredWrapper) -> dict[str, str]:
    recording = made_up_recording(wrapper.model, np.random.default_rng(0))
    return {
        f"{wrapper.name}.v": wrapper.verilog(),
        f"{wrapper.name}_tb.v": wrapper.bench(recording),
    }


def made_up_recording(model: Triggered, rng: np.random.Generator) -> Integers:
    """Of several trains of pulses, the one with the most classes, an early trigger, many beats."""

    def merit(recording: Integers) -> tuple[int, bool, int]:
        found = model.detector.events(recording)
        is_early = bool((found < model.beat_at).any())
        return len(np.unique(model.classify(recording))), is_early, len(found)

    return max((_pulses(model, rng) for _ in range(_TRIALS)), key=merit)


def _pulses(model: Triggered, rng: np.random.Generator) -> Integers:
    """Triangles of any width and sign, in noise, across the range that the framed design reads.

    One comes before the ring is full, and many within a window of another.
    """
    framed, framing = model.design.scaling, model.design.framing
    assert framing
    ends = [
        [code / column.gain + column.offset for column in framed.columns]
        for code in (framed.word.low, framed.word.high)
    ]
    low, high = model.detector.scaling.codes(np.array(ends))
    longest = max(model.depth, round(framing.hop or 0), 4)
    peaks = np.cumsum([model.beat_at // 2, *rng.integers(longest // 4, 3 * longest // 2, _PULSES)])
    clock = np.arange(min(peaks[-1], _MOST_SAMPLES) + 2 * model.depth)[:, None]
    size = (high - low + 1) << rng.integers(3) >> 1
    x = (low + high >> 1) + (rng.integers(-size, size + 1, (len(clock), len(size))) >> 6)
    for peak in peaks:
        width = rng.integers(2, 4 + longest // rng.choice([8, 32]))
        height = rng.integers(size // 2, size + 1) * rng.choice([-1, 1], len(size))
        x += height * np.maximum(width - abs(clock - peak), 0) // width
    clipped: Integers = x.clip(*model.takes.extremes())
    return clipped
