"""A detector of events: an envelope, a threshold that follows it, and a refractory time."""

from typing import NamedTuple

from evolith.evo.events import kernel
from evolith.evo.events.course import Course
from evolith.evo.stream.formulas import Formula
from evolith.evo.stream.prices import Footprint, control, footprint, leaky, pieces_of
from evolith.model.port import Integers


class EnvelopeDetector(NamedTuple):
    """It triggers where the envelope is above the threshold, unless it has in the last
    `refractory` ticks.

    The threshold is 2^`gain` times the envelope's level, with its lowest `floor` bits set. The
    level is a leaky average over 2^`attack` ticks. It moves at every tick above the threshold, but
    otherwise only at one in 2^`slowing`. So it rises with an event and sinks between them, from
    any value, and the signal's amplitude does not matter.
    """

    decimation: int
    envelope: Formula
    attack: int
    slowing: int
    gain: int
    floor: int
    refractory: int

    @property
    def start(self) -> int:
        """The level's integrator after reset."""
        return (1 << self.envelope.bits + self.attack) >> 4

    @property
    def size(self) -> Footprint:
        """With the handshake, and a timer that stops after the refractory time."""
        bits, timer = self.envelope.bits, self.refractory.bit_length()
        comparison = 4 * (bits - self.floor) if self.gain else bits + 2 * self.floor
        own = Footprint(comparison + 2 * self.slowing + 5 * timer + 22, self.slowing + timer)
        level = leaky(bits, self.attack)
        return footprint([*pieces_of(self.envelope), level, own, control(self.decimation, 2)])

    def triggers(self, course: Course, bias: int = 8) -> Integers:
        """In ticks."""
        envelope = course.signals.values(self.envelope)
        threshold = self.attack, self.slowing, self.gain, self.floor
        found: Integers = kernel.triggers(
            envelope, course.starts, *threshold, self.refractory, self.start, bias
        )
        return found
