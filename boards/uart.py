"""A UART with eight data bits, no parity and one stop bit."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

_BITS = 10  # with start and stop


class Receiver(wiring.Component):
    """`byte` is whole in the clock in which `arrives` is high. The CRC is left to judge it."""

    line: Signal
    byte: Signal
    arrives: Signal

    def __init__(self, clocks_per_bit: int) -> None:
        self.clocks_per_bit = clocks_per_bit
        super().__init__({"line": In(1, init=1), "byte": Out(8), "arrives": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        level = Signal(init=1)
        m.submodules.synchronizer = FFSynchronizer(self.line, level, init=1)
        timer, left = Signal(range(self.clocks_per_bit)), Signal(range(_BITS + 1))
        with m.If(left == 0):
            with m.If(~level):  # each bit is sampled in its middle
                m.d.sync += [left.eq(_BITS), timer.eq(self.clocks_per_bit // 2 - 1)]
        with m.Elif(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Else():
            m.d.comb += self.arrives.eq(left == 1)
            m.d.sync += [
                self.byte.eq(Cat(self.byte[1:], level)),
                left.eq(left - 1),
                timer.eq(self.clocks_per_bit - 1),
            ]
        return m


class Transmitter(wiring.Component):
    line: Signal
    bytes: Any

    def __init__(self, clocks_per_bit: int) -> None:
        self.clocks_per_bit = clocks_per_bit
        super().__init__({"line": Out(1, init=1), "bytes": In(stream.Signature(8))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        timer, left = Signal(range(self.clocks_per_bit)), Signal(range(_BITS))
        waiting = Signal(8)
        with m.If(timer != 0):
            m.d.sync += timer.eq(timer - 1)
        with m.Elif(left != 0):
            m.d.sync += [
                Cat(self.line, waiting).eq(Cat(waiting, 1)),
                left.eq(left - 1),
                timer.eq(self.clocks_per_bit - 1),
            ]
        with m.Else():
            m.d.comb += self.bytes.ready.eq(1)
            with m.If(self.bytes.valid):
                m.d.sync += [
                    Cat(self.line, waiting).eq(self.bytes.payload << 1),
                    left.eq(_BITS - 1),
                    timer.eq(self.clocks_per_bit - 1),
                ]
        return m
