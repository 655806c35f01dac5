"""Our energy and timing against OpenSTA's, on the same netlist with the same activity."""

import gzip
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.common import show
from evolith.sim.activity import Activity, vector_activity
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import Mapped, map_to_library
from evolith.synth.power import power_of
from evolith.synth.timing import INPUT_SLEW_NS, analyse

PERIOD_NS = 10
OSU018 = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
CIRCUITS = {
    "adder": "y <= a + b;",
    "multiplier": "y <= a * b;",
    "comparators": "y <= (a > 8'd91 && b <= 8'd200) + (a <= 8'd30) + (a > b);",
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

    def one_edge_a_toggle(self) -> "Figures":
        """Debian's OpenSTA, of 2019, charges every toggle a rise and a fall of internal energy.
        Later releases charge their mean, as we do."""
        return replace(self, internal_pj=self.internal_pj / 2)


def registered(statement: str) -> str:
    return (
        "module top(input clk, input [15:0] x, output reg [15:0] y); reg [7:0] a, b;\n"
        f"always @(posedge clk) begin {{a, b}} <= x; {statement} end endmodule\n"
    )


def compare(verilog: str, liberty: Path) -> tuple[Figures, Figures]:
    """Ours and OpenSTA's, on random inputs and without glitches."""
    mapped = map_to_library(verilog, "top", read_liberty(liberty))
    stimulus = {"x": np.random.default_rng(0).integers(2, size=(4096, 16), dtype=np.uint8)}
    activity = vector_activity(mapped.netlist, stimulus, warm_up=3, delays=None)
    timing = analyse(mapped)
    power = power_of(mapped, timing, activity)
    # OpenSTA charges no net that a port drives, and the clock is one.
    clock_net_pj = timing.load_pf[mapped.netlist.inputs["clk"][0]] * mapped.library.voltage_v**2
    ours = Figures(
        power.internal_pj + power.clock_pj - clock_net_pj,
        power.switching_pj,
        power.leakage_nw,
        timing.critical_path_ns,
    )
    return ours, opensta(mapped, activity, liberty)


def opensta(mapped: Mapped, activity: Activity, liberty: Path) -> Figures:
    """OpenSTA reads the library's own file, so this checks our reading of it too."""
    (clock,) = mapped.netlist.inputs["clk"]
    script = [
        "read_liberty cells.lib; read_verilog top.v; link_design top",
        f"create_clock -period {PERIOD_NS} n{clock}; set_clock_transition {INPUT_SLEW_NS} n{clock}",
        f"set_input_transition {INPUT_SLEW_NS} [all_inputs]",
        *(
            # Debian's build has a broken `set_power_activity -pins`; this is what it calls.
            f"sta::set_power_pin_activity [get_pins u{number}/{pin}] "
            f"{activity.toggles[net]} {activity.high[net]}"
            for number, instance in enumerate(mapped.instances)
            for pin, net in instance.nets.items()
            if net != clock
        ),
        "report_power -digits 6; report_checks -digits 4",
    ]
    with tempfile.TemporaryDirectory() as folder:
        content = liberty.read_bytes()
        unpacked = gzip.decompress(content) if liberty.suffix == ".gz" else content
        Path(folder, "cells.lib").write_bytes(unpacked)
        Path(folder, "top.v").write_text(structural_verilog(mapped))
        Path(folder, "run.tcl").write_text("\n".join(script) + "\n")
        report = subprocess.check_output(["sta", "-exit", "run.tcl"], cwd=folder, text=True)
    internal, switching, leakage = map(
        float, re.findall(r"(?m)^Total +(\S+) +(\S+) +(\S+)", report)[0]
    )
    slack = float(re.findall(r"(\S+) +slack", report)[0])
    return Figures(
        internal * PERIOD_NS * 1e3, switching * PERIOD_NS * 1e3, leakage * 1e9, PERIOD_NS - slack
    )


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
            ours, printed = compare(registered(statement), path)
            corrected = printed.one_edge_a_toggle()
            for what, mine, theirs, target in (
                ("leakage", ours.leakage_nw, printed.leakage_nw, 10),
                ("switching", ours.switching_pj, printed.switching_pj, None),
                ("critical path", ours.critical_path_ns, printed.critical_path_ns, None),
                ("total as printed", ours.total_pj, printed.total_pj, 25),
                ("total, one edge a toggle", ours.total_pj, corrected.total_pj, 25),
            ):
                show(
                    f"{library} {name}, {what}",
                    100 * abs(mine / theirs - 1),
                    "% apart",
                    most=target,
                )
