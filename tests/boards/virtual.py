"""A board's whole top level in Verilator, behind a pseudo-terminal whose bytes can be spoiled."""

import os
import re
import select
import shutil
import subprocess
import tempfile
import threading
import tty
from pathlib import Path

from evolith.boards.catalogue import BOARDS
from evolith.boards.toolchain import Project
from evolith.tools import cache, programs

BRIDGE = Path(__file__).with_name("bridge.cpp")
MODELS = {"ice40": "ice40/cells_sim.v", "ecp5": "ecp5/cells_sim.v"}
WRAPPER = """
module board(input clk, input rx, output tx);
  wire clk_pin = clk, rx_pin = rx;
  top top(.{clock}(clk_pin), .uart_0__rx__io(rx_pin), .uart_0__tx__io(tx));
endmodule
// The ECP5's pads, whose models are tristate, and its power-on reset, which has none.
module INPUT #(DIR = "") (input B, output O); assign O = B; endmodule
module OUTPUT #(DIR = "") (output B, input I, input T); assign B = I | T; endmodule
module SGSR(input CLK, input GSR); endmodule
"""


def simulator_of(image, board="icebreaker", *, synthesized=False):
    """The command that runs it: the top level as Yosys is given it, or as it gives it back."""
    yosys, target = programs.require("yosys"), BOARDS[board]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        project = Project(image, target, work)
        if synthesized:
            project.synthesize()
        # Single wires spare Verilator the false loops through a netlist's vectors.
        read = "read_json top.json; splitnets" if synthesized else "read_rtlil top.il"
        for pad in ("INPUT", "OUTPUT"):
            read += f"; chtype -set {pad} t:TRELLIS_IO r:DIR={pad} %i"
        yosys.run("-q", "-p", f"{read}; write_verilog -noattr whole.v", cwd=work)
        text = (work / "whole.v").read_text() + ("" if synthesized else image.verilog)
    text += WRAPPER.format(clock=re.search(r"clk\d+_0__io", text)[0])
    models = yosys.path.resolve().parents[1] / "share/yosys" / MODELS[target.fabric.name]
    return [_compiled(text, models), str(project.clock_mhz * 1.01)]


def _compiled(text, models):
    verilator = programs.require("verilator")
    runtime = cache.entry_path("test-board-runtime", str(verilator.path))

    def copy_runtime(source, target):
        for compiled in source.glob("verilated*.o"):
            shutil.copy(compiled, target)

    def compile_into(entry):
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            (work / "board.v").write_text(text)
            # Verilator cannot test an open input for high impedance, and no open one matters here.
            (work / "cells.v").write_text(re.sub(r"\w+ === 1'bz", "1'b0", models.read_text()))
            shutil.copy(BRIDGE, work)
            verilator.run(
                *("--cc", "--exe", "--Mdir", ".", "--top-module", "board", "--no-timing"),
                *("-Wno-fatal", "-Wno-lint", "-DNO_ICE40_DEFAULT_ASSIGNMENTS"),
                *("--output-split", "0", f"-I{models.parent}", "-v", "cells.v"),
                *("board.v", BRIDGE.name),
                cwd=work,
            )
            if cache.is_complete(runtime):
                copy_runtime(runtime, work)
            make = ["make", "-f", "Vboard.mk", "OPT_FAST=-Og", "OPT_GLOBAL="]
            programs.run(make, cwd=work, environment=verilator.environment)
            cache.ensure(runtime, lambda staging: copy_runtime(work, staging))
            shutil.copy(work / "Vboard", entry)

    entry = cache.entry_path("test-boards", text, BRIDGE.read_bytes(), str(verilator.path))
    return cache.ensure(entry, compile_into) / "Vboard"


class VirtualBoard:
    """`to_board` and `to_host` see each run of bytes, and return what gets through."""

    def __init__(self, command):
        self.to_board = self.to_host = bytes
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.port = os.ttyname(self._slave)
        self._chip, self._lock, self._plugged = None, threading.Lock(), True
        self.load(command)
        self._cable = threading.Thread(target=self._carry)
        self._cable.start()

    def load(self, command):
        """Power up again, with this top level."""
        with self._lock:
            self._stop()
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self._chip = subprocess.Popen(command, bufsize=0, **pipes)

    def unplug(self):
        self._plugged = False

    def _carry(self):
        while self._plugged:
            with self._lock:
                ready, _, _ = select.select([self._master, self._chip.stdout], [], [], 0)
                if self._master in ready:
                    self._chip.stdin.write(self.to_board(os.read(self._master, 4096)))
                if self._chip.stdout in ready:
                    os.write(self._master, self.to_host(self._chip.stdout.read(4096)))
            threading.Event().wait(0.002)
        os.close(self._master)

    def _stop(self):
        if self._chip:
            with self._chip:
                self._chip.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.unplug()
        self._cable.join()
        self._stop()
        os.close(self._slave)
