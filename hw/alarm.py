"""An alarm as hardware: its scorer without the decision, a comparator, and a bit of state."""

from typing import Any

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import wiring

from evolith.hw.arithmetic import shape_of, wire
from evolith.hw.circuit import AnyCircuit, Combinational, Mode, Sequential, register_file
from evolith.hw.notes import MARGIN, named, noted
from evolith.hw.tally import exceeds
from evolith.model.bounds import Form
from evolith.model.graph.names import in_name
from evolith.model.port import Word
from evolith.model.stages.alarm import Alarm


class AlarmLogic(Combinational[Alarm]):
    """Without state, around a scorer without a clock."""

    method = "It gives class 1 while the scorer's margin is above the threshold."

    def __init__(self, stage: Alarm, form: Form, scorer: Combinational[Any]) -> None:
        super().__init__(stage, form)
        self.scorer = scorer

    def modes(self) -> list[Mode]:
        return self.scorer.modes() if self.scorer.registers else []

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.comb += [self.scorer.x.eq(self.x), self.y.eq(_decision(m, self, None))]
        return m


class AlarmCircuit(Sequential[Alarm]):
    """With the scorer's timing. Its state moves when a result is taken; only reset clears it."""

    method = (
        "It gives class 1 while the scorer's margin is above the threshold. Any hysteresis "
        "lowers the threshold after a result of class 1."
    )

    def __init__(self, stage: Alarm, form: Form, scorer: AnyCircuit) -> None:
        super().__init__(stage, form)
        self.scorer = scorer
        self.capacity = scorer.capacity if isinstance(scorer, Sequential) else 0

    def is_working(self) -> Value:
        return self.scorer.is_working() if isinstance(self.scorer, Sequential) else Const(0)

    def elaborate(self, platform: Any) -> Module:
        m, scorer = Module(), self.scorer
        if isinstance(scorer, Sequential):
            wiring.connect(m, wiring.flipped(self.i), scorer.i)
            m.d.comb += [self.o.valid.eq(scorer.o.valid), scorer.o.ready.eq(self.o.ready)]
        else:
            m.d.comb += [
                scorer.x.eq(self.i.payload),
                self.o.valid.eq(self.i.valid),
                self.i.ready.eq(self.o.ready),
            ]
        last = None
        if self.stage.hysteresis:
            last = noted(Signal(init=self.stage.start, name="last_class"), "the result before")
        m.d.comb += self.o.payload.eq(_decision(m, self, last))
        if last is not None:
            with m.If(self.o.valid & self.o.ready):
                m.d.sync += last.eq(self.o.payload)
        return m


def _decision(m: Module, outer: AlarmLogic | AlarmCircuit, last: Value | None) -> Value:
    alarm, scorer = outer.stage, outer.scorer
    m.submodules.scorer = scorer
    margin, word = _margin(m, scorer)
    if scorer.registers:  # they come first, so their addresses are the alarm's
        m.d.comb += [
            scorer.config.address.eq(outer.config.address),
            scorer.config.data.eq(outer.config.data),
            scorer.config.write.eq(
                outer.config.write & (outer.config.address < len(scorer.registers))
            ),
        ]
    if outer.registers and alarm.register_word:
        (held,) = register_file(m, outer.registers[-1:], outer.config, len(scorer.registers))
        level = (held.as_signed() if alarm.register_word.signed else held).shift_left(alarm.shift)
        return (margin if last is None else margin + Mux(last, alarm.hysteresis, 0)) > level
    unsigned = wire(m, margin ^ -word.low, shape_of(Word(bits=word.bits)), name="offset_margin")

    def above(level: int) -> Value | int:
        inside = word.low <= level < word.high
        if not inside:
            return int(level < word.low)
        return named(exceeds(unsigned, level - word.low), f"margin_above_{in_name(level)}")

    if last is None:
        return Value.cast(above(alarm.level))
    return last & above(alarm.level - alarm.hysteresis) | above(alarm.level)


def _margin(m: Module, scorer: AnyCircuit) -> tuple[Value, Word]:
    """A classifier's own circuit is tapped. Any other was made to give the margin."""
    if word := scorer.margin_word():
        scorer.margin = noted(Signal(shape_of(word), name="margin"), MARGIN)
        return scorer.margin, word
    (word,) = scorer.stage.gives.words
    given = scorer.o.payload if isinstance(scorer, Sequential) else scorer.y
    return wire(m, given, shape_of(word), name="margin"), word
