"""The C trainer on the simulated chip, against a recorded exchange with a device."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolith.boards.c.host import Exchange
from evolith.boards.c.trainer import TrainerSource
from evolith.boards.msp430 import chip
from evolith.errors import CheckError

_TAPE = chip.FLASH[-8192:]


@dataclass(frozen=True, kw_only=True)
class TrainerCost:
    """For a whole training. The cycles and the code include the stand-in for the device."""

    cycles: int
    code_bytes: int
    ram_bytes: int  # with one reading, which a real device call would hold in RAM
    examples: int


def require_room(source: TrainerSource) -> None:
    with _built(source, 1):
        pass


@contextmanager
def _built(source: TrainerSource, tape_calls: int) -> Iterator[chip.Firmware]:
    """The tape counts as code."""
    chip.require_fit(source.offline.table_bytes + len(_TAPE), source.batch_bytes)
    sources = source.files() | {"replay.c": chip.own_text("replay.c")}
    with chip.built(sources, f"-DTAPE={_TAPE.start}u", f"-DTAPE_CALLS={tape_calls}") as program:
        chip.require_fit(program.code_bytes + len(_TAPE), program.static_bytes)
        yield program


def replay(source: TrainerSource, exchange: Exchange) -> TrainerCost:
    """`CheckError` unless the chip writes every register as the recording does."""
    calls = _calls(exchange)
    each = len(_TAPE) // calls.itemsize
    with _built(source, each) as program:
        script = ["reset", "run"]
        for start in range(0, len(calls), each):
            (program.folder / f"tape{start}").write_bytes(calls[start : start + each].tobytes())
            script += [f"load_raw tape{start} {_TAPE.start}", "set 0 reloading", "run"]
        script.append("save_raw matched 4 matched")
        clock, ram_bytes = program.simulate(["reloading", "finished"], script)
        matched = int.from_bytes((program.folder / "matched").read_bytes(), "little")
    if matched != len(calls):
        raise CheckError(
            f"on the MSP430, {len(calls) - matched} of the trainer's {len(calls):,} device calls "
            "differ from the recording"
        )
    return TrainerCost(
        cycles=clock[-1],
        code_bytes=program.code_bytes,
        ram_bytes=ram_bytes + exchange.readings.itemsize,
        examples=len(exchange.readings),
    )


def _calls(exchange: Exchange) -> NDArray[Any]:
    """As `replay.c` reads them. The chip aligns nothing to more than two bytes."""
    readings = exchange.readings
    fields = [(name, readings.dtype[name]) for name in ("features", "votes")]
    padding = ("padding", np.uint8, sum(kind.itemsize for _, kind in fields) % 2)
    call = np.dtype([("address", "<i4"), ("value", "<u8"), *fields, padding])
    runs, writes = np.zeros(len(readings), call), np.zeros(len(exchange.writes), call)
    runs["address"], runs["features"], runs["votes"] = -1, readings["features"], readings["votes"]
    after, writes["address"], writes["value"] = zip(*exchange.writes, strict=True)
    return np.insert(runs, after, writes)
