"""From a detector, and the terms of its events, to a state machine."""

from collections.abc import Sequence

from evolith.evo.events.course import RECOVERY
from evolith.evo.events.decisions import WeightedSum
from evolith.evo.events.detection import FoundDetector
from evolith.evo.events.detector import EnvelopeDetector
from evolith.evo.events.measures import window_of
from evolith.evo.events.task import EventTask
from evolith.evo.stream.forks import Fork
from evolith.evo.stream.formulas import Formula, in_order
from evolith.evo.stream.lowering import SignalCircuit, outlined
from evolith.model.port import Port
from evolith.model.stages.event_outline import EventOutline
from evolith.model.stages.stream import StateMachine
from evolith.model.stages.stream_outline import Outline, OutlineSum


def machine_of(
    found: FoundDetector,
    task: EventTask,
    sums: Sequence[WeightedSum] = (),
    forks: Sequence[Fork] = (),
) -> tuple[StateMachine, int]:
    """It gives `fired` and each sum; and that is so many samples after an event.

    `forks` may be empty; they only serve to explain it.
    """
    detector, decimation = found.detector, found.detector.decimation
    terms = [term for each in sums for term in each.terms]
    # A trigger may come before its event's annotation, but the output should not.
    window = max(window_of(terms), min(-(found.lag // decimation) - 1, detector.refractory - 1))
    limits = [each.parameters[0] for each in in_order(terms) if each.function == "interval"]
    circuit = _EventCircuit(
        task.port, detector, window, max(detector.refractory, window + 1, *limits)
    )
    place = circuit.build(terms)
    outline = Outline(
        decimation=decimation,
        signals=outlined(place),
        sums=[
            OutlineSum(tuple(place[term] for term in each.terms), each.weights, 0, *fork)
            for each, fork in zip(sums, forks or [Fork((), ())] * len(sums), strict=True)
        ],
        events=EventOutline(
            envelope=place[detector.envelope],
            attack=detector.attack,
            slowing=detector.slowing,
            gain=detector.gain,
            floor=detector.floor,
            refractory=detector.refractory,
            window=window,
        ),
    )
    machine = circuit.builder.machine(
        [circuit.fired, *(circuit.total(each.terms, each.weights) for each in sums)],
        rate_hz=task.rate_hz,
        settling_samples=RECOVERY * task.interval,
        outline=outline,
    )
    return machine, max(found.lag + (window + 1) * decimation - 1, 0)


class _EventCircuit(SignalCircuit):
    """One timer counts the ticks after a trigger, from 0 up to `limit`. It is the refractory time,
    the interval, and the clock of the stretches.

    `fired` is read from the states, so in the output it is 1 for the sample before the tick at
    which the medians move. Both then share the logic of the deviations.
    """

    def __init__(self, port: Port, detector: EnvelopeDetector, window: int, limit: int) -> None:
        super().__init__(port, detector.decimation)
        self.build([detector.envelope])
        builder, is_above = self.builder, self._is_above(detector)
        self._timer = builder.state(
            0, (1 << limit.bit_length()) - 1, max(detector.refractory, window + 1)
        )
        self._is_ready = builder.compared(self._timer, detector.refractory - 1)
        triggers = builder.every([is_above, self._is_ready])
        counted = self._wrapped(builder.plus(self._timer, 1), limit.bit_length())
        builder.update(
            self._timer,
            builder.apply("mux", triggers, builder.constant(0), counted),
            builder.every([self.tick, builder.some([triggers, self._before(limit)])]),
        )
        differs = builder.apply("xor", self._timer, builder.constant(window))
        self.fired = builder.every([self.tick, builder.compared(differs, 0, greater=False)])

    def _is_above(self, detector: EnvelopeDetector) -> int:
        builder, envelope, attack = self.builder, self.nodes[detector.envelope], detector.attack
        level = builder.state(0, (1 << detector.envelope.bits + attack) - 1, detector.start)
        threshold = builder.apply("shift", level, detector.gain - attack)
        floored = builder.apply("or", threshold, builder.constant((1 << detector.floor) - 1))
        is_above = builder.apply("greater", envelope, floored)
        slow = builder.once_in(detector.decimation << detector.slowing)
        moves = builder.some([builder.every([self.tick, is_above]), slow])
        builder.update(level, builder.apply("leak", level, envelope, attack), moves)
        return is_above

    def _built(self, signal: Formula) -> int:
        builder, (function, arguments, parameters, low, high, step) = self.builder, signal
        match function:
            case "stretch":
                return self._signed(self._stretch(signal), signal)
            case "interval":
                value = builder.apply("shift", self._timer, -step)
                return builder.delayed(value, builder.every([self.tick, self._is_ready]))
            case "deviation":
                return self._signed(self._deviation(signal), signal)
            case "previous":
                state = builder.state(low, high)
                builder.update(state, self.nodes[arguments[0]], self.fired)
                return state
            case "usual":
                (leak,), value = parameters, self.nodes[arguments[0]]
                state = builder.state(low << leak, (high + 1 << leak) - 1)
                builder.update(state, builder.apply("leak", state, value, leak), self.fired)
                return builder.apply("shift", state, -leak)
        return super()._built(signal)

    def _stretch(self, signal: Formula) -> int:
        """The timer is n − 1 at the nth tick after a trigger."""
        builder, (source,), (first, stop, fine) = self.builder, signal.arguments, signal.parameters
        value = builder.apply("shift", self.nodes[source], source.step - fine)
        bits = signal.bits + signal.step - fine
        state = builder.state(0, (1 << bits) - 1)
        if stop == first + 1:  # it follows its source until then
            moves = self._before(first) if first else self._is_ready
        else:
            has_begun = builder.compared(self._timer, first - 2)
            moves = builder.some(
                [builder.every([has_begun, self._before(stop - 1)]), self._is_ready]
            )
            added = builder.apply("add", state, value)
            value = builder.apply(
                "mux", self._is_ready, builder.constant(0), self._wrapped(added, bits)
            )
        builder.update(state, self._wrapped(value, bits), builder.every([self.tick, moves]))
        return builder.apply("shift", state, fine - signal.step)

    def _deviation(self, signal: Formula) -> int:
        """The state is minus the median, which saves inverting it."""
        builder, (a, learns), bits = self.builder, signal.arguments, signal.bits
        apply, ones = builder.apply, (1 << bits) - 1
        state = builder.state(0, ones, -signal.parameters[0] & ones)
        deviation = self._wrapped(apply("add", self.nodes[a], state), bits)
        # To count down is to count up with every bit inverted.
        down = apply(
            "mux", builder.bit(deviation, bits - 1), builder.constant(0), builder.constant(ones)
        )
        seen = apply("xor", state, down)
        toggles = self._wrapped(apply("xor", builder.plus(seen, 1), seen), bits)
        moves = builder.every([self.fired, *[self.nodes[learns]] * (learns != a)])
        builder.update(state, apply("xor", state, toggles), moves)
        return deviation

    def _before(self, count: int) -> int:
        return self.builder.compared(self._timer, count - 1, greater=False)

    def _wrapped(self, node: int, bits: int) -> int:
        low, high = self.builder.spans[node]
        fits = low >= 0 and high < 1 << bits
        return (
            node
            if fits
            else self.builder.apply("and", node, self.builder.constant((1 << bits) - 1))
        )

    def _signed(self, pattern: int, signal: Formula) -> int:
        """The bits of its word, read with their sign. Synthesis leaves only wires."""
        if not signal.low:
            return pattern
        builder = self.builder
        sign = builder.bit(pattern, signal.bits - 1)
        return builder.apply(
            "or",
            self._wrapped(pattern, signal.bits - 1),
            builder.apply("mux", sign, builder.constant(signal.low), builder.constant(0)),
        )
