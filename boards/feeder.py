"""The gateware that gives a streaming circuit each sample of a run exactly once."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from evolith.boards.protocol import KEPT_TURNS, TURN_BITS, TURNS_SKIPPED, WordLayout


class Feeder(wiring.Component):
    """`start` brings a chunk of `count` samples that is meant for `turn`. `done` follows, beside
    the `answer`: the turn that is due next, above the results that were kept for `turn`.

    Only the chunk whose turn is due has an effect, so one that comes twice or too early does no
    harm. If it is empty, it pulses `clears`. Otherwise each of its samples in order, numbered by
    `beat` a clock ahead, is offered until it `is_taken`, and the next waits for `has_result`.
    `skip` tells of a reset, after which no chunk of an earlier run may be taken.
    """

    start: Signal
    turn: Signal
    count: Signal
    skip: Signal
    is_taken: Signal
    has_result: Signal
    result: Signal
    beat: Signal
    offers: Signal
    clears: Signal
    done: Signal
    answer: Signal

    def __init__(self, layout: WordLayout) -> None:
        self.layout = layout
        request = {"start": In(1), "turn": In(TURN_BITS), "count": In(8), "skip": In(1)}
        circuit = {"is_taken": In(1), "has_result": In(1), "result": In(layout.result_bits)}
        drives = {"beat": Out(range(layout.beats + 1)), "offers": Out(1), "clears": Out(1)}
        reply = {"done": Out(1), "answer": Out(layout.answer_bits)}
        super().__init__(request | circuit | drives | reply)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        due, results = Signal(TURN_BITS), Signal(self.layout.answer_bits - TURN_BITS)
        kept: Memory = Memory(shape=len(results), depth=KEPT_TURNS, init=[])
        m.submodules.kept = kept
        write, read = kept.write_port(), kept.read_port()
        m.d.comb += [
            write.addr.eq(self.turn),
            write.data.eq(results),
            read.addr.eq(self.turn),
            self.answer.eq(Cat(read.data, due)),
        ]
        with m.If(write.en | self.skip):
            m.d.sync += due.eq(due + Mux(self.skip, TURNS_SKIPPED, 1))
        with m.FSM():
            with m.State("idle"), m.If(self.start):
                m.d.sync += [self.beat.eq(0), results.eq(0)]
                with m.If((self.turn == due) & (self.count <= self.layout.beats)):
                    m.next = "fetch"
                with m.Else():
                    m.next = "recall"
            with m.State("fetch"):
                m.d.comb += self.clears.eq(self.count == 0)
                with m.If(self.beat == self.count):
                    m.d.comb += write.en.eq(1)
                    m.next = "recall"
                with m.Else():
                    m.next = "offer"
            with m.State("offer"):
                m.d.comb += self.offers.eq(1)
                with m.If(self.is_taken):
                    m.next = "wait"
            with m.State("wait"), m.If(self.has_result):
                m.d.sync += [self.beat.eq(self.beat + 1), results.eq(Cat(self.result, results))]
                m.next = "fetch"
            with m.State("recall"):
                m.d.comb += self.done.eq(1)
                m.next = "idle"
        return m
