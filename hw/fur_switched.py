"""The programmable FUR array with a switch on each row."""

from typing import Any

from amaranth import Cat, Module, Signal

from evolith.hw.circuit import Combinational, Mode
from evolith.hw.fur import FurRow, FurVoter
from evolith.hw.part import Part
from evolith.model.stages.fur_switched import SwitchedFur


class SwitchedFurArray(Combinational[SwitchedFur]):
    def modes(self) -> list[Mode]:
        """Every row on."""
        return [Mode(len(self.registers) - 1, (1 << self.registers[-1].bits) - 1, ())]

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        fur = self.stage.array
        *settings, on = self.configuration(m)
        fires = Signal(len(on), name="fires")
        for number in range(len(on)):
            seen = Signal.like(self.x, name=f"row{number}_x")
            # A row that is off sees zeros, so nothing in it toggles.
            m.d.comb += seen.eq(self.x & on[number].replicate(len(self.x)))
            own = Cat(settings[number * fur.units : (number + 1) * fur.units])
            m.submodules[f"row{number}"] = Part(
                "row", lambda: FurRow(fur), x=seen, settings=own, fires=fires[number]
            )
        m.submodules.voter = Part("voter", lambda: FurVoter(fur), votes=fires & on, y=self.y)
        return m
