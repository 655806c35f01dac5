"""Verilator at its best as a device: an optimised build, clocked by a loop of C++, with no cocotb.

A table design gets a new example in every clock, which is exact while the interface, which holds
all its state, is protected. A design that takes windows follows the harness's schedule.
"""

import ctypes
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from evolith.hw.fault_muxes import FaultMuxes
from evolith.model.device import NO_ANSWER, DeviceOutputs
from evolith.model.netlist.faults import Faults
from evolith.sim import mux_device
from evolith.sim.harness import Harness, SimulatedDevice
from evolith.tools import programs

_KEEP_APART = "/* verilator no_inline_module */"  # it shortens builds, but costs speed
# As AND and OR, it needs no branch. The level's bit is set only while the net is stuck.
_MULTIPLEXER = re.compile(r"= (faults\S+) \? (faults\S+) : (.*);")
_OPTIONS = (
    *("--cc", "--exe", "--build", "-O3", "--x-assign", "fast", "--x-initial", "fast"),
    *("--no-assert", "--no-timing", "-Wno-fatal", "-CFLAGS", "-fPIC -march=native"),
    *("-LDFLAGS", "-shared -static-libstdc++", "-MAKEFLAGS", "OPT_FAST=-O2", "-o", "device.so"),
)
_DRIVER = """
#include "Vtop.h"
#include <cstring>
static Vtop top;
static void tick() { top.clk = 0; top.eval(); top.clk = 1; top.eval(); }
extern "C" {
void reset() { top.rst = 1; tick(); top.rst = 0; }
void stick(unsigned address, unsigned word) {
  top.fault__write = 1; top.fault__address = address; top.fault__data = word;
  tick();
  top.fault__write = 0;
}
#if PROGRAMMABLE
void program(unsigned address, const char* data) {
  top.config__write = 1; top.config__address = address;
  std::memcpy(&top.config__data, data, sizeof top.config__data);
  tick();
  top.config__write = 0;
}
#endif
// After a clock the input register holds that example, and the output register the one before.
void run(int examples, int size, const char* payloads, long* classes, char* votes, int voted) {
  top.i__valid = top.o__ready = 1;
  for (int n = 0; n <= examples; n++) {
    if (n < examples) std::memcpy(&top.i__payload, payloads + n * size, size);
    tick();
    if (n) classes[n - 1] = top.o__payload;
#if PROGRAMMABLE
    if (n < examples) std::memcpy(votes + n * voted, &top.tap__votes, voted);
#endif
  }
}
// Each example has `frame` beats, and `beats` says which is offered in each clock.
void run_windows(int examples, int frame, int size, const char* payloads, long* classes,
                 int clocks, const long* beats) {
  top.o__ready = 1;
  for (int n = 0; n < examples; n++) {
    top.fault__restart = 1; tick(); top.fault__restart = 0;
    for (int now = 0; now < clocks - 1; now++) {
      top.i__valid = beats[now] >= 0;
      if (top.i__valid)
        std::memcpy(&top.i__payload, payloads + (n * frame + beats[now]) * size, size);
      tick();
    }
    classes[n] = top.o__valid ? long(top.o__payload) : NO_ANSWER;
  }
}
}
""".replace("__", "___05F")


class VerilatedDevice(SimulatedDevice):
    """A process has one chip, which each new device takes over."""

    def __init__(self, harness: Harness, muxes: FaultMuxes, chip: "VerilatedChip") -> None:
        super().__init__(harness)
        self._muxes, self._chip = muxes, chip
        self._renew({})

    def run(self, codes: np.ndarray) -> DeviceOutputs:
        chip, harness = self._chip, self.harness
        if not np.array_equal(codes, chip.codes):
            chip.codes = codes.copy()
            chip.payloads = np.packbits(harness.payloads(codes), 2, bitorder="little").copy()
        count, frame, size = chip.payloads.shape
        taps = len(harness.netlist.taps.get("votes", ()))
        classes, votes = np.empty(count, np.int64), np.empty((count, -(-taps // 8)), np.uint8)
        given = size, chip.payloads.ctypes, classes.ctypes
        if harness.frames == 1:
            chip.library.run(count, *given, votes.ctypes, votes.shape[1])
        else:
            beats = np.array(harness.schedule.beats)
            chip.library.run_windows(count, frame, *given, len(beats), beats.ctypes)
        votes = np.unpackbits(votes, axis=1, count=taps, bitorder="little").view(bool)
        return DeviceOutputs(classes, votes, np.zeros((count, 0), np.int64))

    def _renew(self, faults: Faults) -> None:
        chip, words = self._chip, self._muxes.words(faults)
        for address in chip.stuck_words - words.keys():
            chip.library.stick(address, 0)
        chip.library.reset()
        for address, word in words.items():
            chip.library.stick(address, ctypes.c_uint(word))
        chip.stuck_words = set(words)

    def _write(self, writes: list[tuple[int, int]]) -> None:
        size = len(self.harness.netlist.inputs["config__data"]) // 8 + 8
        for address, value in writes:
            self._chip.library.program(address, value.to_bytes(size, "little"))


class VerilatedChip:
    def __init__(self, muxes: FaultMuxes, folder: Path) -> None:
        programmable = "config__write" in muxes.netlist.inputs
        verilog = muxes.verilog("top").replace(_KEEP_APART, "")
        (folder / "top.v").write_text(_MULTIPLEXER.sub(r"= (\3) & ~\1 | \2;", verilog))
        defines = f"#define PROGRAMMABLE {programmable:d}\n#define NO_ANSWER {NO_ANSWER}"
        (folder / "driver.cpp").write_text(defines + _DRIVER)
        programs.require("verilator").run(*_OPTIONS, "top.v", "driver.cpp", cwd=folder)
        self.library = ctypes.CDLL(str(folder / "obj_dir/device.so"))
        self.stuck_words: set[int] = set()
        self.codes = self.payloads = np.zeros(0)  # the examples that it last ran, and as bytes


@contextmanager
def in_place_of_cocotb() -> Iterator[None]:
    """Inside, `simulator="verilator"` means this device. Each netlist is built once."""
    chips: dict[tuple[bytes, bytes], VerilatedChip] = {}

    def build(muxes: FaultMuxes) -> VerilatedChip:
        key = muxes.netlist.gates.tobytes(), muxes.muxed.tobytes()
        if key not in chips:
            chips[key] = VerilatedChip(muxes, Path(tempfile.mkdtemp(dir=folder)))
        return chips[key]

    @contextmanager
    def device(
        harness: Harness, muxes: FaultMuxes, chip: VerilatedChip
    ) -> Iterator[VerilatedDevice]:
        yield VerilatedDevice(harness, muxes, chip)

    with (
        tempfile.TemporaryDirectory() as folder,
        patch.multiple(mux_device, build=build, mux_device=device),
    ):
        yield
