"""The C trainer, built for this computer and joined to a device."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolith.boards.c.trainer import TrainerSource
from evolith.boards.c.value import dtype_of
from evolith.errors import ToolError
from evolith.model.design import Design
from evolith.model.device import Device
from evolith.model.port import Integers
from evolith.tools import cache, programs


class Write(NamedTuple):
    after: int  # readings
    address: int
    value: int


class Exchange(NamedTuple):
    """All that passed between the trainer and the device, and the design that it left there."""

    readings: NDArray[Any]  # records of `features` and `votes`
    writes: list[Write]
    design: Design


def train(
    source: TrainerSource, device: Device, codes: Integers, seed: int, flags: Sequence[str] = ()
) -> Exchange:
    """The examples arrive in a ring, in a seeded order. `flags` go to the compiler."""
    design, array = source.design, source.array
    ring = np.random.default_rng(seed).permutation(len(codes))
    configuration = [register.value for register in design.registers()]
    features = ("features", dtype_of(source.offline.x_type), array.inputs)
    reading = np.dtype([features, ("votes", np.uint8, len(array.trees))], align=True)
    answers: list[tuple[int, NDArray[Any]]] = []
    writes: list[Write] = []

    def answer(taken: int) -> bytes:
        given = codes[ring.take(taken + np.arange(source.budget.measured), mode="wrap")]
        device.program(configuration)
        outputs, readings = device.run(given), np.zeros(len(given), reading)
        readings["features"] = outputs.tap("features") if len(design.stages) > 1 else given
        readings["votes"] = outputs.tap("votes")
        answers.append((taken, readings))
        return readings.tobytes()

    pipe = subprocess.PIPE
    with subprocess.Popen(_built(source, flags), stdin=pipe, stdout=pipe) as trainer:
        assert trainer.stdin and trainer.stdout
        for line in trainer.stdout:
            taken, *written = map(int, line.split())
            if written:
                writes.append(Write(taken, *written))
                configuration[writes[-1].address] = writes[-1].value
            else:
                trainer.stdin.write(answer(taken))
                trainer.stdin.flush()
    if trainer.returncode:
        raise ToolError(f"the C trainer stopped with status {trainer.returncode}")
    device.program(configuration)
    used = np.zeros(writes[-1].after, reading)
    for taken, readings in answers:  # each replaces what the one before had run ahead
        used[taken : taken + len(readings)] = readings[: len(used) - taken]
    return Exchange(used, writes, design.configured(configuration))


def compiler() -> str:
    if path := shutil.which("cc"):
        return path
    raise ToolError(
        "running the C trainer needs cc; on Debian or Ubuntu: sudo apt install gcc libc6-dev"
    )


def _built(source: TrainerSource, flags: Sequence[str]) -> Path:
    texts = source.files() | {"bridge.c": files(__package__).joinpath("bridge.c").read_text()}
    command = [compiler(), "-O1", f"-DAHEAD={source.budget.measured}", *flags, "-o", "trainer"]

    def build(folder: Path) -> None:
        for name, text in texts.items():
            (folder / name).write_text(text)
        units = [name for name in texts if name.endswith(".c")]
        programs.run([*command, *units], cwd=folder, environment=os.environ)

    return cache.ensure(cache.entry_path("trainer", *command, *texts.values()), build) / "trainer"
