"""What `verify` has a bench do, and what the model says must come of it."""

from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from evolith.data.dataset import Dataset
from evolith.flows.vectors import bench_vectors, boundary_vectors, random_vectors
from evolith.hw.resets import Reset, ResetPlan, plan_resets, random_value
from evolith.hw.signals import tour
from evolith.hw.stream_resets import plan_stream_resets
from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.model.port import Integers, Port
from evolith.sim.script import Interruption, Phase

MAX_BEATS = 200_000  # of the user's data; beyond it, a seeded sample
_MOST_VALUES = 2**23  # likewise; MNIST's test set has fewer
_STALLED_SAMPLES = 4096  # of a run, for each way of stalling


class Check(NamedTuple):
    kind: str
    phase: Phase
    expected: list[int]  # for each frame of the right length
    latency: int | None = None  # of the first result, if that is checked
    reset: Reset | None = None


def checks_of_examples(
    design: Design, rtl: Rtl, data: Dataset | None, rng: np.random.Generator
) -> tuple[list[Check], ResetPlan]:
    """For a design that takes rows or frames."""
    beats = design.takes.samples or 1
    typical = random = random_vectors(design, rng)
    checks = []
    if data is not None:
        most = max(len(random), MAX_BEATS // (beats + sum(rtl.stage_latencies)))
        most = min(most, max(len(random), _MOST_VALUES // data.x[0].size))
        rows = slice(None) if len(data) <= most else rng.permutation(len(data))[:most]
        typical = design.scaling.codes(data.x[rows])
        checks.append(check_of("data", design, typical))
    mixed = rng.permutation(np.concatenate([typical, random]))[: len(random)]
    few = mixed[: len(mixed) // 4]
    boundary = boundary_vectors(design, np.concatenate([typical[:4096], random]), rng)
    checks += [
        check_of("boundary", design, boundary),
        check_of("random", design, random),
        check_of("stalls", design, few, idle=0.5),
        check_of("back-pressure", design, few, stall=0.7),
        check_of("stalls and back-pressure", design, mixed, idle=0.3, stall=0.3),
    ]
    if registers := design.registers():
        # Random values alone may silence the circuit, so the first round changes only some.
        for share in (0.15, 1.0):
            values = [
                random_value(bits, rng) if rng.random() < share else value
                for _, bits, value in registers
            ]
            other = design.configured(values)
            x = np.concatenate([boundary_vectors(other, mixed, rng), few])
            checks.append(check_of("reprogrammed", other, x, writes=list(enumerate(values))))
    checks[0] = checks[0]._replace(latency=rtl.latency)
    plan = plan_resets(design, rtl, np.concatenate([boundary, mixed]), rng)
    return checks + _after_resets(design, plan, rng), plan


def checks_of_runs(
    design: Design, rtl: Rtl, runs: list[Integers], rng: np.random.Generator
) -> tuple[list[Check], ResetPlan]:
    """For a streaming design. Of the user's `runs` these take only a stretch, to stall it."""

    def stalled(kind: str, x: Integers, **how: float) -> Check:
        x = x[rng.integers(max(len(x) - _STALLED_SAMPLES, 0) + 1) :][:_STALLED_SAMPLES]
        return check_of(kind, design, x, restarts=True, **how)

    lively, boundary = tour(design, rng), bench_vectors(design, rng)
    longest = max([lively[:_STALLED_SAMPLES], *runs], key=len)
    plan = plan_stream_resets(design, rtl, boundary, rng)
    random = check_of("random", design, lively, restarts=True)
    checks = [
        random._replace(latency=rtl.latency),
        stalled("stalls", lively, idle=0.5),
        stalled("back-pressure", lively, stall=0.7),
        stalled("stalls and back-pressure", longest, idle=0.3, stall=0.3),
        check_of("boundary", design, boundary, restarts=True),
    ]
    for address, value, samples in plan.rewrites:  # these go on with that last run
        frames = design.takes.to_hex(plan.examples[samples])
        phase = Phase(frames=frames, writes=[(address, value)], idle=0.1, stall=0.1)
        checks.append(Check("reprogrammed", phase, plan.classes[samples.start : samples.stop]))
    return checks + _after_resets(design, plan, rng), plan


def checks_of_wrong_frames(
    design: Design, plan: ResetPlan, rng: np.random.Generator
) -> list[Check]:
    """From reset, with a sink that is ready and one that jams; and after registers were written."""
    port, registers = design.takes, design.registers()
    examples = plan.examples[[example for example, _ in plan.garbled]]
    lengths = [length for _, length in plan.garbled]
    frames = [_resized(port, *pair) for pair in zip(port.to_hex(examples), lengths, strict=True)]
    values = [random_value(bits, rng) if rng.random() < 0.15 else v for _, bits, v in registers]
    other = design.configured(values) if registers else design

    def check(model: Design, **how: Any) -> Check:
        classes = model.classify(examples[np.array(lengths) == port.samples]).tolist()
        return Check("among wrong frames", Phase(frames=frames, restarts=True, **how), classes)

    return [
        check(design),
        check(design, jams=True),
        check(other, idle=0.3, stall=0.3, writes=list(enumerate(values))),
    ]


def check_of(kind: str, model: Design, x: Integers, **how: Any) -> Check:
    return Check(kind, Phase(frames=model.takes.to_hex(x), **how), model.classify(x).tolist())


def _resized(port: Port, frame: list[str], length: int) -> list[str]:
    """The frame cut short, or repeated, with `last` on its new last beat."""
    last = 1 << port.data_bits
    *beats, final = (int(beat, 16) & ~last for beat in islice(cycle(frame), length))
    return [f"{beat:0{len(frame[0])}x}" for beat in (*beats, final | last)]


def _after_resets(design: Design, plan: ResetPlan, rng: np.random.Generator) -> list[Check]:
    frames, registers, checks = design.takes.to_hex(plan.examples), design.registers(), []
    for reset in plan.resets:
        scrambled = [random_value(r.bits, rng) for r in registers] if reset.scrambles else []
        mode = [(reset.mode.address, reset.mode.value)] if reset.mode else []
        lost = frames[reset.lost]
        if design.has_state:
            clocks = sum(drive.clocks for drive in reset.drives)
            lost = [beat for (beat,) in frames[reset.lost : reset.lost + clocks]]
        elif reset.endless:
            lost = _resized(design.takes, lost, len(lost) + 1)[:-1]
        interruption = Interruption(
            writes=[*enumerate(scrambled), *mode],
            frame=lost[reset.first_beat :] + lost[: reset.first_beat],
            drives=list(reset.drives),
            port=reset.port if registers else None,
        )
        checked = slice(reset.checked.start, reset.checked.stop)
        phase = Phase(reset=interruption, writes=mode, frames=frames[checked])
        checks.append(Check("reset", phase, plan.classes[checked], reset.latency, reset))
    return checks
