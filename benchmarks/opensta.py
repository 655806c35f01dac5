"""Our energy and timing against OpenSTA's, on the same netlist with the same activity."""

import gzip
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.common import show
from evolith.data.dataset import Floats
from evolith.sim.activity import Activity
from evolith.synth.liberty import read_liberty
from evolith.synth.liberty_writer import liberty_text
from evolith.synth.library import InternalEnergy, Lookup
from evolith.synth.mapping import Mapped, map_to_library
from evolith.synth.measure import Measurement, measure_vectors
from evolith.synth.timing import INPUT_SLEW_NS, analyse

PERIOD_NS = 10
OSU018 = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
CIRCUITS = {
    "adder": "y <= a + b;",
    "multiplier": "y <= a * b;",
    "comparators": "y <= (a > 8'd91 && b <= 8'd200) + (a <= 8'd30) + (a > b);",
    "gated multiplier": "if (&a[1:0]) y <= a * b;",
}


@dataclass(frozen=True)
class Figures:
    """Energies are for one clock. The internal part includes the flip-flops' clock pins."""

    internal_pj: float
    switching_pj: float
    leakage_nw: float
    critical_path_ns: float

    @property
    def total_pj(self) -> float:
        return self.internal_pj + self.switching_pj + self.leakage_nw * PERIOD_NS * 1e-6


def registered(statement: str) -> str:
    return (
        "module top(input clk, input [15:0] x, output reg [15:0] y); reg [7:0] a, b;\n"
        f"always @(posedge clk) begin {{a, b}} <= x; {statement} end endmodule\n"
    )


def compare(verilog: str, liberty: Path) -> tuple[Figures, Figures]:
    """Ours and OpenSTA's, on random inputs and without glitches."""
    mapped = map_to_library(verilog, "top", read_liberty(liberty))
    stimulus = {"x": np.random.default_rng(0).integers(2, size=(4096, 16), dtype=np.uint8)}
    measured = measure_vectors(mapped, stimulus, warm_up=3, glitches=False)
    return ours(mapped, measured), opensta(mapped, measured.activity, liberty)


def ours(mapped: Mapped, measured: Measurement) -> Figures:
    """Divided as OpenSTA divides it. It charges no net that a port drives, and the clock is one."""
    power, activity, loads_pf = measured.power, measured.activity, analyse(mapped).load_pf
    root_pj, *gated_pj = (
        activity.toggles[net] * loads_pf[net] * mapped.library.voltage_v**2 / 2
        for net in (*mapped.netlist.inputs["clk"], *mapped.gated_clocks)
    )
    return Figures(
        (power.internal_pj + power.clock_pj - root_pj - sum(gated_pj)) / activity.cycles,
        (power.switching_pj + sum(gated_pj)) / activity.cycles,
        power.leakage_nw,
        measured.critical_path_ns,
    )


def opensta(mapped: Mapped, activity: Activity, liberty: Path) -> Figures:
    """OpenSTA's price for a toggle of each cell, times our count of them.

    It reads the library's own file, so this checks our reading of that too. Debian's release cannot
    be given the counts: it overwrites a pin's activity with its own guess, and takes a gated clock
    to pulse in every cycle. It does honour one activity for all pins.
    """
    content = liberty.read_bytes()
    cells = gzip.decompress(content) if liberty.suffix == ".gz" else content
    clock = f"n{mapped.netlist.inputs['clk'][0]}"
    (still, busy), path_ns = _prices(structural_verilog(mapped), cells, clock)
    toggles = activity.toggles / activity.cycles
    internal = switching = 0.0
    for number, instance in enumerate(mapped.instances):
        out = np.mean(toggles[list(instance.outputs().values())])
        data = [net for net in instance.inputs().values() if net != instance.clock]
        internal += (busy[number, 0] - still[number, 0]) * np.mean(toggles[data])
        switching += busy[number, 1] * (out / 2 if instance.cell.clock_gate else out)
        if instance.clock:  # it was priced at two toggles a cycle, as was a gate's output
            clocks = [toggles[instance.clock], *[out] * bool(instance.cell.clock_gate)]
            internal += still[number, 0] * np.mean(clocks) / 2
    leakage_nw = busy[:, 2].sum() / PERIOD_NS * 1e6
    return Figures(internal / edges_a_toggle(), switching, leakage_nw, path_ns)


@cache
def edges_a_toggle() -> int:
    """Debian's release charges a toggle both a rise and a fall of internal energy. Later ones
    charge their mean. This asks the one at hand, with a clock pin that takes 2 pJ a cycle."""
    library, one_pj = read_liberty(), (Lookup((0, 1), (0,), ((1,), (1,))),)
    flop = library.cells["dfxtp_1"]
    energy = InternalEnergy(related_pin=None, when=None, rise_pj=one_pj, fall_pj=one_pj)
    flop = replace(flop, pins={**flop.pins, "CLK": replace(flop.pins["CLK"], energies=(energy,))})
    cells = liberty_text(replace(library, cells={flop.name: flop})).encode()
    verilog = "module top(c, d, q); input c, d; output q; dfxtp_1 u0 (.CLK(c), .D(d), .Q(q));"
    (still, _), _ = _prices(f"{verilog} endmodule\n", cells, "c")
    return round(still[0, 0] / 2)


def _prices(verilog: str, cells: bytes, clock: str) -> tuple[Floats, float]:
    """Each cell's internal, switching and leakage pJ in a clock, when no data pin toggles and when
    each does once. Then the critical path."""
    script = f"""
        read_liberty cells.lib; read_verilog top.v; link_design top
        create_clock -period {PERIOD_NS} {clock}; set_clock_transition {INPUT_SLEW_NS} {clock}
        set_input_transition {INPUT_SLEW_NS} [all_inputs]
        foreach port [all_inputs] {{
          if {{[get_name $port] != "{clock}"}} {{ set_input_delay -clock {clock} 0 $port }}
        }}
        foreach activity {{0 1}} {{
          sta::set_power_global_activity $activity 0.5
          foreach cell [get_cells *] {{
            puts "@ $activity [get_name $cell] [sta::instance_power $cell [sta::cmd_corner]]"
          }}
        }}
        report_checks -digits 4
    """
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "cells.lib").write_bytes(cells)
        Path(folder, "top.v").write_text(verilog)
        Path(folder, "run.tcl").write_text(script)
        report = subprocess.check_output(["sta", "-exit", "run.tcl"], cwd=folder, text=True)
    rows = np.array(re.findall(r"(?m)^@ (\d) u(\d+) (\S+) (\S+) (\S+)", report), float)
    watts = rows[np.lexsort((rows[:, 1], rows[:, 0])), 2:].reshape(2, -1, 3)
    slack = min(map(float, re.findall(r"(\S+) +slack", report)), default=PERIOD_NS)
    return watts * PERIOD_NS * 1e3, PERIOD_NS - slack


def structural_verilog(mapped: Mapped) -> str:
    ports = {"input": mapped.netlist.inputs, "output": mapped.netlist.outputs}
    directions = {
        int(net): direction
        for direction, named in ports.items()
        for nets in named.values()
        for net in nets
        if net > 1
    }
    lines = [f"module top({', '.join(f'n{net}' for net in directions)});"]
    lines += [f"{direction} n{net};" for net, direction in directions.items()]
    for number, instance in enumerate(mapped.instances):
        pins = ", ".join(f".{pin}(n{net})" for pin, net in instance.nets.items())
        lines.append(f"{instance.cell.name} u{number} ({pins});")
    return "\n".join([*lines, "endmodule\n"])


def main() -> None:
    for library, path in (("sky130", Path(os.environ["EVOLITH_SKY130"])), ("osu018", OSU018)):
        for name, statement in CIRCUITS.items():
            mine, other = compare(registered(statement), path)
            for what, figure, target in (
                ("leakage", "leakage_nw", 10),
                ("switching", "switching_pj", None),
                ("critical path", "critical_path_ns", None),
                ("total", "total_pj", 25),
            ):
                apart = abs(getattr(mine, figure) / getattr(other, figure) - 1)
                show(f"{library} {name}, {what}", 100 * apart, "% apart", most=target)
