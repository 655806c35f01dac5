"""An export in a user's own system: AXI, the C header, lint, and a second export beside it."""

import json
import re
import subprocess

import numpy as np
import pytest

import evolith
from evolith.hw.axi import FIRST_REGISTER
from evolith.model.port import Word
from evolith.model.stages.fur_switched import SwitchedFur
from evolith.sim import verilator
from evolith.synth.yosys import UNKEEP
from evolith.tools import programs
from tests.boards.designs import always_on
from tests.c_programs import STRICT, compiled
from tests.conformance.cases.cgp import accelerator
from tests.conformance.cases.fur import random_fur
from tests.conformance.test_conformance import CASES
from tests.support import design_of, icarus


def _switched(seed):
    """Its 36 switches make a register of two words."""
    array = random_fur(2, 18, 1, 3, Word(bits=5), seed=seed)
    on = (np.random.default_rng(seed).random((2, 18)) < 0.6).tolist()
    return design_of(SwitchedFur(array=array, on=on), form="programmable")


# Prints the offset and value of each store that the header's function makes.
DRIVER = """
#include <stdio.h>
#include "other_axi.h"
int main(void) {
    static uint32_t bus[1024];
    uint32_t number, word;
    printf("%u %u\\n", OTHER_AXI_IDENTITY_OFFSET, OTHER_AXI_IDENTITY);
    for (number = 0; number < OTHER_AXI_REGISTERS; number++) {
        for (word = 0; word < 1024; word++) bus[word] = 0xdeadbeef;
        other_axi_write(bus, number, other_axi_trained[number]);
        for (word = 0; word < 1024; word++)
            if (bus[word] != 0xdeadbeef) printf("%u %u\\n", 4 * word, bus[word]);
    }
    return OTHER_AXI_ROWS_ON_OFFSET != OTHER_AXI_REGISTER_OFFSET(OTHER_AXI_REGISTERS - 1);
}
"""


STATUS_ONCE = [["SLVERR", 0], ["OKAY", 1], ["OKAY", 0]]


def streamed(design, x):
    size, data = -(-design.takes.data_bits // 8), (1 << design.takes.data_bits) - 1
    packets = [
        b"".join((int(beat, 16) & data).to_bytes(size, "little") for beat in beats).hex()
        for beats in design.takes.to_hex(x)
    ]
    classes = design.classify(x).tolist()
    assert len(set(classes)) > 1
    return "stream", packets, classes


def follow(design, script, folder, **options):
    evolith.export(design, folder, axi=True, **options)
    text = "".join((folder / name).read_text() for name in ("classifier_axi.v", "classifier.v"))
    (folder / "script.json").write_text(json.dumps(script))
    simulator = verilator.build(text, "classifier_axi")
    verilator.run_bench(simulator, "classifier_axi", "tests.hw.axi_bench", folder)


def test_the_headers_writes_reprogram_the_wrapper(tmp_path):
    design, other = _switched(1), _switched(2)
    x = design.takes.random(150, np.random.default_rng(0))
    assert not np.array_equal(design.classify(x), other.classify(x))
    evolith.export(other, tmp_path, name="other", axi=True)
    (tmp_path / "main.c").write_text(DRIVER)
    printed = subprocess.check_output(compiled(tmp_path, "main.c"), text=True)
    (at, identity), *stores = (map(int, line.split()) for line in printed.splitlines())
    writes = [(offset, value.to_bytes(4, "little").hex()) for offset, value in stores]
    last, (_, packets, classes) = writes[-1][0], streamed(design, x)
    # A part of a word, the identity, a gap, and the word after the last register.
    refused = [(last, "00"), (at, "00" * 4), (0xFC, "00" * 4), (last + 4, "00" * 4)]
    script = [
        ("read", [at, last, at], [["OKAY", identity], ["SLVERR", 0], ["OKAY", identity]]),
        streamed(design, x),
        ("write", writes, ["OKAY"] * len(writes)),
        ("write", refused, ["SLVERR"] * len(refused)),
        streamed(other, x),
        ("reset", None, None),
        streamed(design, x),
        ("race", packets, len(x) - 1),
        ("offer", packets[0], classes[0]),
        ("abandon", None, [1, 1]),
        ("reset", None, None),
    ]
    follow(design, script, tmp_path)


def test_a_fixed_design_takes_packets_of_samples(tmp_path):
    design = accelerator()
    x = design.takes.random(40, np.random.default_rng(1))
    _, packets, _ = run = streamed(design, x)
    race = "race", packets, (len(x) - 1) * design.takes.samples
    follow(design, [("write", [(0, "00" * 4)], ["SLVERR"]), run, race], tmp_path)


def test_a_lean_circuit_keeps_the_layout_of_the_bus(tmp_path):
    design = CASES["tally-signed"]
    _, packets, _ = run = streamed(design, design.takes.random(200, np.random.default_rng(1)))
    follow(design, [run, ("race", packets, 199)], tmp_path, lean="both")
    assert not combinational_paths(tmp_path, "classifier")
    assert "%Warning" not in lint(tmp_path, "classifier_axi.v", "classifier.v")
    with pytest.raises(evolith.InputError, match="TREADY would follow TLAST"):
        evolith.export(accelerator(), tmp_path, axi=True, lean="register")


def test_a_packet_of_a_wrong_length_gives_no_result_and_sets_the_status(tmp_path):
    design = accelerator()
    good = streamed(design, design.takes.random(40, np.random.default_rng(1)))
    packet, digits = good[1][0], 2 * -(-design.takes.data_bits // 8)
    script = [good, ("read", [4], [["OKAY", 0]])]
    for wrong in (packet[digits:], packet * 2):
        script += [("send", wrong, None), good, ("read", [0xC, 4, 4], STATUS_ONCE)]
    follow(design, script, tmp_path)


def test_a_streaming_design_keeps_its_state_until_reset(tmp_path):
    design = CASES["stream"]
    run = streamed(design, design.takes.random(1500, np.random.default_rng(1)))
    follow(design, [run, ("reset", None, None), run], tmp_path)


def test_a_write_in_mid_stream_keeps_the_state_and_the_result_on_offer(tmp_path):
    design, other = always_on(0), always_on(2)
    x = design.takes.random(400, np.random.default_rng(1))
    (_, packets, before), after = streamed(design, x), other.classify(x).tolist()
    at = next(n for n in range(100, len(x)) if before[n] != after[n])
    writes = [
        (FIRST_REGISTER + 4 * number, register.value.to_bytes(4, "little").hex())
        for number, register in enumerate(other.registers())
    ]
    script = [
        ("stream", packets[:at], before[:at]),
        ("offer", packets[at], before[at]),
        ("write", writes, ["OKAY"] * len(writes)),
        ("take", None, before[at]),
        ("stream", packets[at + 1 :], after[at + 1 :]),
        ("reset", None, None),
        ("stream", packets, before),
    ]
    follow(design, script, tmp_path)
    assert "%Warning" not in lint(tmp_path, "classifier_axi.v", "classifier.v")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """An export of every kind of stage, all in one folder."""
    folder = tmp_path_factory.mktemp("project")
    names = [name.replace("-", "_") for name in CASES]
    for name, design in zip(names, CASES.values(), strict=True):
        evolith.export(design, folder, name=name, axi=True)
    return folder, names


def lint(folder, *files):
    options = "--lint-only", "-Wall", "-Wno-MULTITOP"
    return programs.require("verilator").run(*options, *files, cwd=folder)


def test_exports_share_a_project_without_a_warning(project):
    folder, names = project
    files = [f"{name}{suffix}.v" for name in names for suffix in ("", "_axi")]
    modules = re.findall(r"^module (\w+)", "".join((folder / f).read_text() for f in files), re.M)
    assert len(set(modules)) == len(modules)
    assert "%Warning" not in lint(folder, *files)
    (folder / "main.c").write_text(
        "".join(f'#include "{name}_axi.h"\n' for name in names) + "int main(void) { return 0; }\n"
    )
    assert compiled(folder, "main.c", flags=STRICT).exists()


def combinational_paths(folder, *names, top="{}_axi"):
    """The outputs that Yosys reaches from an input without passing a flip-flop."""
    script = []
    for name in names:
        script += [
            f"read_verilog {name}_axi.v {name}.v; hierarchy -top {top.format(name)}",
            f"{UNKEEP}; proc -noopt -norom; flatten",
            "tee -q -a paths.txt select -list i:* %co*:-$dff:-$adff o:* %i; design -reset",
        ]
    (folder / "paths.txt").write_text("")
    programs.require("yosys").run("-q", "-p", "; ".join(script), cwd=folder)
    return (folder / "paths.txt").read_text().split()


def test_no_output_follows_an_input_without_a_flip_flop_between(project):
    folder, names = project
    assert not combinational_paths(folder, *names)
    assert "fur_fixed/i__ready" in combinational_paths(folder, "fur_fixed", top="{}")


def test_each_of_two_exports_keeps_its_own_parts(project):
    folder, _ = project
    pair = "fur_programmable_signed", "fur_switched"  # both have rows and a voter
    for name in pair:
        assert icarus(folder, f"{name}_tb.v", *(f"{n}.v" for n in pair)).startswith("PASS")


def test_the_waivers_end_with_the_file(project):
    folder, _ = project
    (folder / "mine.v").write_text(
        '`include "fur_fixed.v"\nmodule mine(input [1:0] a, output b); assign b = a; endmodule\n'
    )
    with pytest.raises(evolith.ToolError, match="warning"):
        lint(folder, "mine.v")


@pytest.mark.parametrize("name", ["a_core", "a_tb", "a_axi", "a_faults", "a__row"])
def test_a_name_that_could_clash_with_another_export_is_refused(name, tmp_path):
    with pytest.raises(evolith.InputError, match="the name"):
        evolith.export(CASES["fur-fixed"], tmp_path, name=name)
