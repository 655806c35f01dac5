"""A framed design behind its detector, as one circuit on the raw stream."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evolith.errors import InputError
from evolith.model.design import Design
from evolith.model.detector import FramingDetector
from evolith.model.port import Integers, Port, Word
from evolith.model.rescaling import rescaled
from evolith.model.stages.stream import StateMachine
from evolith.model.stream_builder import MachineBuilder

_BATCH_VALUES = 2**22
_SHIFT_BITS = 48


@dataclass(frozen=True)
class Triggered:
    """The integer model of the module `NAME_triggered`, for a `design` that has a detector.

    `front` finds the triggers, and scales each sample as the framed design wants it. A ring keeps
    the last `depth` of those. A trigger waits `wait` samples for the end of its window, and then
    the stream stands still while the framed design is given that window. So no beat is lost,
    however close it comes to the one before. Only a window that began before reset is skipped.
    """

    design: Design

    @property
    def detector(self) -> FramingDetector:
        assert self.design.detector
        return self.design.detector

    @property
    def window(self) -> int:
        assert self.design.takes.samples
        return self.design.takes.samples

    @property
    def beat_at(self) -> int:
        assert self.design.framing and self.design.framing.beat_at is not None
        return self.design.framing.beat_at

    @property
    def delay_samples(self) -> int:
        """From a beat to its result, which needs both the trigger and the window's last sample."""
        return max(self.detector.delay_samples, self.window - 1 - self.beat_at, 1)

    @property
    def wait(self) -> int:
        """Samples from a trigger to its result."""
        return self.delay_samples - self.detector.delay_samples

    @property
    def depth(self) -> int:
        """Samples from a window's first to its result."""
        return self.beat_at + self.delay_samples

    @property
    def takes(self) -> Port:
        return self.detector.scaling.gives

    @property
    def gives(self) -> Port:
        return Port(words=(Word.holding(0, len(self.design.labels)),))

    @cached_property
    def front(self) -> StateMachine:
        """It gives the framed design's code for each channel, and a trigger that has waited."""
        builder = MachineBuilder(self.takes)
        sample = builder.all_inputs()
        (trigger,) = builder.included(self.detector.machine, sample)
        try:
            codes = rescaled(builder, sample, self.detector.scaling, self.design.scaling)
        except ValueError as error:
            raise InputError(str(error)) from error
        word, held = self.design.scaling.word, []
        for code in codes:
            held.append(builder.state(word.low, word.high))
            builder.update(held[-1], code)
        return builder.machine([*held, _later(builder, trigger, self.wait)])

    def decisions(self, codes: Integers) -> tuple[Integers, Integers]:
        """For a run from reset: the samples that give a class, and the classes' scores at each."""
        front = self.front.run(codes)
        at = np.flatnonzero(front[self.depth :, -1]) + self.depth
        if not len(at):
            return at, np.zeros((0, len(self.design.labels)), np.int64)
        windows = sliding_window_view(front[:, :-1], self.window, axis=0)
        count = min(len(at), 1 + len(at) * windows[0].size // _BATCH_VALUES)
        batches = np.array_split(at - self.depth, count)
        return at, np.concatenate([self.design.scores(windows[starts]) for starts in batches])

    def classify(self, codes: Integers) -> Integers:
        """The result for each sample of a run: 0, or once a beat the class index plus 1."""
        at, scores = self.decisions(codes)
        results = np.zeros(len(codes), np.int64)
        results[at] = scores.argmax(axis=1) + 1
        return results


def _later(builder: MachineBuilder, bit: int, samples: int) -> int:
    """An output of one bit, through a shift register that is held in words."""
    for first in range(0, samples, _SHIFT_BITS):
        bits = min(samples - first, _SHIFT_BITS)
        word = builder.state(0, 2**bits - 1)
        kept = builder.apply("and", word, builder.constant(2 ** (bits - 1) - 1))
        builder.update(word, builder.apply("or", builder.apply("shift", kept, 1), bit))
        bit = builder.apply("shift", word, 1 - bits)
    return bit
