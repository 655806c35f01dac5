"""From a detector, and the terms of its events, to a state machine."""

from evolith.evo.events.course import RECOVERY
from evolith.evo.events.detection import FoundDetector
from evolith.evo.events.detector import Detector
from evolith.evo.events.task import EventTask
from evolith.evo.stream.lowering import SignalCircuit, outlined
from evolith.model.stages.event_outline import EventOutline
from evolith.model.stages.stream import StateMachine
from evolith.model.stages.stream_outline import Outline


def machine_of(found: FoundDetector, task: EventTask) -> tuple[StateMachine, int]:
    """It gives `fired`; and how many samples after an event it does."""
    detector, lag, *_ = found
    decimation = detector.decimation
    window = min(max(-(lag // decimation), 0), detector.refractory - 1)
    circuit = SignalCircuit(task.port, decimation)
    place, builder = circuit.build([detector.envelope]), circuit.builder
    timer = _timer(circuit, detector)
    is_due = builder.compared(builder.apply("xor", timer, builder.constant(window)), 0, False)
    events = EventOutline(
        envelope=place[detector.envelope],
        window=window,
        **dict(list(detector._asdict().items())[2:]),
    )
    machine = builder.machine(
        [builder.every([circuit.tick, is_due])],
        rate_hz=task.rate_hz,
        settling_samples=RECOVERY * task.interval,
        outline=Outline(decimation=decimation, signals=outlined(place), sums=(), events=events),
    )
    return machine, max(lag + (window + 1) * decimation - 1, 0)


def _timer(circuit: SignalCircuit, detector: Detector) -> int:
    builder, envelope = circuit.builder, circuit.nodes[detector.envelope]
    apply, constant = builder.apply, builder.constant
    level = builder.state(0, (1 << detector.envelope.bits + detector.attack) - 1, detector.start)
    threshold = apply("shift", level, detector.gain - detector.attack)
    is_above = apply(
        "greater", envelope, apply("or", threshold, constant((1 << detector.floor) - 1))
    )
    slow = builder.once_in(detector.decimation << detector.slowing)
    moves = builder.some([builder.every([circuit.tick, is_above]), slow])
    builder.update(level, apply("leak", level, envelope, detector.attack), moves)
    ones = (1 << detector.refractory.bit_length()) - 1
    timer = builder.state(0, ones, detector.refractory)
    is_ready = builder.compared(timer, detector.refractory - 1)
    counted = apply("and", builder.plus(timer, 1), constant(ones))
    moves = builder.every(
        [circuit.tick, builder.some([is_above, apply("xor", is_ready, constant(1))])]
    )
    builder.update(timer, apply("mux", is_ready, constant(0), counted), moves)
    return timer
