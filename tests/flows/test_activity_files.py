"""`energy --activity`, against Icarus on the exported netlist, with pyvcd as the reader."""

import re
from collections import Counter, defaultdict

import numpy as np
import pytest
from vcd.reader import TokenKind, tokenize

import evolith
from evolith.data.dataset import Dataset
from evolith.errors import InputError
from evolith.hw.testbench import port_widths
from tests.conformance.test_conformance import CASES
from tests.support import icarus

PERIOD_PS = 10_000
HALF_PS = PERIOD_PS // 2


def waveforms(path):
    """Each one-bit variable's (time, level) changes, by its path; and the last time."""
    scopes, paths, changes, now = [], {}, defaultdict(list), 0
    with path.open("rb") as file:
        for token in tokenize(file):
            match token.kind:
                case TokenKind.SCOPE:
                    scopes.append(token.scope.ident)
                case TokenKind.UPSCOPE:
                    scopes.pop()
                case TokenKind.VAR if token.var.size == 1:
                    paths["/".join([*scopes, token.var.ref_str])] = token.var.id_code
                case TokenKind.CHANGE_TIME:
                    now = token.time_change
                case TokenKind.CHANGE_SCALAR:
                    changes[token.data.id_code].append((now, token.data.value))
    return {path: changes[code] for path, code in paths.items()}, now


def levels(changes, times):
    when, level = zip(*changes, strict=True)
    return np.array(level)[np.searchsorted(when, times, side="right") - 1]


def replayed(folder, design, ours, end):
    """Icarus's own waveforms for the inputs in ours. They change just after the clock's edge."""
    ports = {name: bits for name, (way, bits) in port_widths(design).items() if way == "input"}
    del ports["clk"]
    starts = np.arange(0, end, PERIOD_PS)
    columns = [
        levels(ours[f"tb/dut/{name}" + f"[{bit}]" * (bits > 1)], starts)
        for name, bits in ports.items()
        for bit in reversed(range(bits))
    ]
    (folder / "inputs").write_text("\n".join(map("".join, zip(*columns, strict=True))))
    (folder / "tb.v").write_text(
        "`timescale 1ps/1ps\nmodule tb; reg clk = 0; integer n;\n"
        + "".join(f"reg [{bits - 1}:0] {name};\n" for name, bits in ports.items())
        + f"reg [{len(columns) - 1}:0] inputs [0:{len(starts) - 1}];\n"
        f"classifier dut(.clk(clk), {', '.join(f'.{name}({name})' for name in ports)});\n"
        f'initial begin $readmemb("inputs", inputs); $dumpfile("icarus.vcd"); $dumpvars(0, dut);\n'
        f"for (n = 0; n < {len(starts)}; n = n + 1) begin clk = n > 0;\n"
        f"#1 {{{', '.join(ports)}}} = inputs[n]; #{HALF_PS - 1} clk = 0; #{HALF_PS}; end\n"
        "end endmodule\n"
    )
    icarus(folder, "tb.v", "classifier_netlist.v", "classifier_cells.v")
    return waveforms(folder / "icarus.vcd")[0]


def saif_pins(text):
    """Each cell pin's toggles in a clock and its share of time at 1."""
    duration = int(re.search(r"\(DURATION (\d+)", text)[1])
    entry = r"\((\w+) \(T0 \d+\) \(T1 (\d+)\) \(TX 0\) \(TC (\d+)\)\)"
    return {
        f"tb/dut/{cell}/{pin}": (int(count) / duration * PERIOD_PS / 1000, int(high) / duration)
        for cell, body in re.findall(r"(?s)\(INSTANCE (_u\d+)\n(.*?)\n\)", text)
        for pin, high, count in re.findall(entry, body)
    }


def test_both_files_agree_with_icarus(tmp_path, capsys):
    design, examples = CASES["fur-smallest"], 640
    data = Dataset.from_arrays(design.takes.random(examples, np.random.default_rng(0)))
    evolith.export(design, tmp_path, netlist=True)
    for file in ("ours.saif", "ours.vcd"):
        evolith.energy(design, data, glitches=False, activity=tmp_path / file)
        assert ("holds samples of your data" in capsys.readouterr().err) == (file == "ours.vcd")
    ours, end = waveforms(tmp_path / "ours.vcd")
    theirs = replayed(tmp_path, design, ours, end)

    saif = (tmp_path / "ours.saif").read_text()
    pins = saif_pins(saif)
    netlist = (tmp_path / "classifier_netlist.v").read_text()
    assert len(pins) == len(re.findall(r"\.\w+\(", netlist))
    assert Counter(saif)["("] == Counter(saif)[")"]
    # Within each half of every clock, once Icarus has no unknown left.
    times = np.arange(end // 10 // PERIOD_PS * PERIOD_PS + HALF_PS // 2, end, HALF_PS)
    counted = []
    for pin in pins:
        wave = levels(theirs[pin], times)
        assert np.array_equal(wave, levels(ours[pin], times)), pin
        counted.append((2 * np.mean(wave[1:] != wave[:-1]), np.mean(wave == "1")))
    stated = np.array(list(pins.values()))
    assert np.abs(stated - counted).max() < 0.06
    assert stated.sum(axis=0) == pytest.approx(np.sum(counted, axis=0), rel=0.02)


def test_another_ending_is_refused_before_any_work(tmp_path):
    with pytest.raises(InputError, match=r"ends in \.saif or \.vcd"):
        evolith.energy(CASES["fur-smallest"], "no.csv", activity=tmp_path / "activity.txt")
