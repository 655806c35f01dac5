"""A proof's counter-example, replayed in the simulator and told in the user's names and units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evolith.flows.exported import Pins
from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.model.lean import slices_of
from evolith.proof.verdict import CounterExample
from evolith.sim.clock_by_clock import play_clocks
from evolith.tools import progress
from evolith.tools.files import AnyPath, replacing


@dataclass(frozen=True, kw_only=True)
class Moment:
    """A clock of a counter-example in which something happens. The first clock is 1.

    `offered` has a value for each column, in its own units, that gives the code at the port.
    """

    clock: int
    resets: bool
    writes: dict[str, int]
    offered: dict[str, float] | None
    is_taken: bool
    result: str | None  # the label that the circuit offers
    sink_is_ready: bool


@dataclass(frozen=True, kw_only=True)
class ReplayedFailure:
    """What goes wrong in the last of so many `clocks`, and the moments that lead up to that."""

    symptom: str
    clocks: int
    start: Mapping[str, int]  # bits of registers, where the circuit does not start from power-up
    moments: tuple[Moment, ...]
    simulator_agrees: bool | None  # None if the claim knows no right value to compare with
    needs_undefined: bool
    waveform: Path | None


def failure_of(
    design: Design, rtl: Rtl, ports: Pins, found: CounterExample, waveform: AnyPath | None
) -> ReplayedFailure:
    inputs = [port for port, (way, _) in ports.items() if way == "input" and port != "clk"]
    with progress.task("Replaying the counter-example"):
        seen, vcd = play_clocks(
            rtl.verilog,
            rtl.name,
            [{port: clock.get(port, 0) for port in inputs} for clock in found.clocks],
            [port for port, (direction, _) in ports.items() if direction == "output"],
            start=found.start,
            stops_clock=found.stops_clock,
        )
    if waveform:
        with replacing(waveform) as scratch:
            scratch.write_bytes(vcd)
    wrong = {port: right for port, right in found.expected.items() if seen[-1][port] != right}
    symptom = found.symptom
    if "o__payload" in wrong:
        given, right = (_label(design, each["o__payload"]) for each in (seen[-1], wrong))
        symptom += f": the circuit gives {given!r} in place of {right!r}"
    return ReplayedFailure(
        symptom=symptom,
        clocks=len(seen),
        start=found.start,
        moments=tuple(_moments(design, found.clocks, seen)),
        simulator_agrees=bool(wrong) if found.expected else None,
        needs_undefined=found.needs_undefined,
        waveform=Path(waveform) if waveform else None,
    )


def _moments(
    design: Design, clocks: Sequence[Mapping[str, int]], seen: Sequence[Mapping[str, int]]
) -> Iterator[Moment]:
    registers = design.registers()
    for number, (given, outputs) in enumerate(zip(clocks, seen, strict=True), 1):
        writes = {}
        if given.get("config__write") and (at := given.get("config__address", 0)) < len(registers):
            name, bits, _ = registers[at]
            writes[name] = given.get("config__data", 0) & (1 << bits) - 1
        resets, offers = bool(given.get("rst")), bool(given.get("i__valid"))
        if resets or writes or offers or outputs["o__valid"]:
            yield Moment(
                clock=number,
                resets=resets,
                writes=writes,
                offered=_row(design, given.get("i__payload", 0)) if offers else None,
                is_taken=offers and bool(outputs["i__ready"]) and not resets,
                result=_label(design, outputs["o__payload"]) if outputs["o__valid"] else None,
                sink_is_ready=bool(given.get("o__ready")),
            )


def _row(design: Design, payload: int) -> dict[str, float]:
    row = {}
    for column, slices in zip(design.scaling.columns, slices_of(design.takes), strict=True):
        pattern = sum((payload >> wire & (1 << bits) - 1) << lsb for lsb, bits, wire in slices)
        code = design.scaling.word.decode(pattern)
        exact = code / column.gain + column.offset
        # The fewest digits that still give this code.
        rounded = (float(f"{exact:.{digits}g}") for digits in range(1, 18))
        close = (value for value in rounded if abs(value - exact) * column.gain < 0.25)
        row[column.name] = next(close, exact)
    return row


def _label(design: Design, output: int) -> str:
    labels = {number: label for label, number in design.outputs.items()}
    return labels.get(output, "no event" if design.events and not output else f"class {output}")
