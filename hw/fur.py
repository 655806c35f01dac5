"""The programmable FUR arrays: units, rows, category counters and the vote."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from evolith.hw.arithmetic import argmax, multiplexer, pieces, shape_of, total, unpack, wire
from evolith.hw.circuit import Combinational, Mode
from evolith.hw.notes import MARGIN, WITHOUT_CLOCK, ModuleNotes, class_index, layout, named
from evolith.hw.part import Part
from evolith.model.port import Word
from evolith.model.stages.fur import Fur
from evolith.model.stages.fur_switched import SwitchedFur


def programmable_unit(
    m: Module, inputs: Sequence[Value], setting: Value, word: Word, name: str = "unit"
) -> Value:
    """One comparator serves both functions, since `<=` is the inverse of `>`."""
    constant, greater, select = setting[: word.bits], setting[word.bits], setting[word.bits + 1 :]
    chosen = multiplexer(named(select, f"{name}_select"), inputs)
    value = wire(m, chosen, shape_of(word), name=f"{name}_input")
    level = named(constant.as_signed() if word.signed else constant, f"{name}_constant")
    return named((value > level) == named(greater, f"{name}_greater"), f"{name}_holds")


class FurRow(wiring.Component):
    """A programmable row. `settings` holds its units' registers."""

    x: Signal
    settings: Signal
    fires: Signal

    def __init__(self, fur: Fur) -> None:
        self.fur = fur
        bits = fur.units * (fur.word.bits + 1 + fur.select_bits)
        super().__init__({"x": In(fur.takes.data_bits), "settings": In(bits), "fires": Out(1)})

    def notes(self) -> ModuleNotes:
        ports = {
            "x": layout(self.fur.takes),
            "settings": "for each unit, from the lowest bit: its constant, 1 for > or 0 for <=, "
            "and the index of its input",
            "fires": "high if the comparison of every unit holds",
        }
        job = "A row of units, each of which compares one input with a constant."
        return ModuleNotes(job, WITHOUT_CLOCK, ports)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        inputs = unpack(self.x, self.fur.takes, "input")
        holds = Cat(
            programmable_unit(m, inputs, setting, self.fur.word, f"unit{number}")
            for number, setting in enumerate(pieces(self.settings, self.fur.units))
        )
        m.d.comb += self.fires.eq(holds.all())
        return m


class FurVoter(wiring.Component):
    """Counts each class's firing rows. `votes` has the rows of class 0 lowest.

    For an alarm, `y` is not the class but the margin, in `margin_bits`.
    """

    votes: Signal
    y: Signal

    def __init__(self, fur: Fur, margin_bits: int | None = None) -> None:
        self.fur, self.gives_margin = fur, margin_bits is not None
        super().__init__({"votes": In(fur.vote_bits), "y": Out(margin_bits or fur.gives.data_bits)})

    def notes(self) -> ModuleNotes:
        ports = {
            "votes": "a bit for each row that fires, with the rows of class 0 lowest",
            "y": MARGIN if self.gives_margin else class_index(self.fur.classes),
        }
        return ModuleNotes(
            "The voter counts the rows that fire for each class.", WITHOUT_CLOCK, ports
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        width = shape_of(Word.holding(0, self.fur.rows))
        counts = [
            wire(m, total(pieces(fired, len(fired))), width, name=f"class{category}_votes")
            for category, fired in enumerate(pieces(self.votes, self.fur.classes))
        ]
        m.d.comb += self.y.eq(counts[1] - counts[0] if self.gives_margin else argmax(m, counts))
        return m


def _row(fur: Fur, settings: Sequence[Value], number: int, x: Value, fires: Value) -> Part:
    own = Cat(settings[number * fur.units : (number + 1) * fur.units])
    return Part("row", lambda: FurRow(fur), x=x, settings=own, fires=fires[number])


def _voter(fur: Fur, votes: Value, y: Signal, margin: Signal | None) -> Part:
    y, bits = (y, None) if margin is None else (margin, len(margin))
    return Part("voter", lambda: FurVoter(fur, bits), votes=votes, y=y)


class FurArray(Combinational[Fur]):
    method = "Each row that fires is one vote for its class."

    def margin_word(self) -> Word:
        return Word.holding(-self.stage.rows, self.stage.rows)

    def elaborate(self, platform: Any) -> Module:
        m, fur = Module(), self.stage
        votes, settings = Signal(fur.vote_bits, name="votes"), self.configuration(m)
        for number in range(len(votes)):
            m.submodules[f"row{number}"] = _row(fur, settings, number, self.x, votes)
        m.submodules.voter = _voter(fur, votes, self.y, self.margin)
        return m


class SwitchedFurArray(Combinational[SwitchedFur]):
    method = (
        "Each row that is on and fires is one vote for its class. A row that is off sees zeros."
    )

    def margin_word(self) -> Word:
        return Word.holding(-self.stage.array.rows, self.stage.array.rows)

    def modes(self) -> list[Mode]:
        """Every row on."""
        return [Mode(len(self.registers) - 1, (1 << self.registers[-1].bits) - 1, ())]

    def elaborate(self, platform: Any) -> Module:
        m, fur = Module(), self.stage.array
        *settings, on = self.configuration(m)
        fires = Signal(len(on), name="fires")
        for number in range(len(on)):
            seen = Signal.like(self.x, name=f"row{number}_x")
            # A row that is off sees zeros, so nothing in it toggles.
            m.d.comb += seen.eq(self.x & on[number].replicate(len(self.x)))
            m.submodules[f"row{number}"] = _row(fur, settings, number, seen, fires)
        m.submodules.voter = _voter(fur, fires & on, self.y, self.margin)
        return m
