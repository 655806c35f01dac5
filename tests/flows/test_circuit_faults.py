"""`faults FILE.v`. Icarus, forcing the user's own nets, is the reference."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from amaranth import Module, Signal
from amaranth.lib import wiring

import evolith
from evolith.campaigns.output_errors import ErrorMeter
from evolith.sim.gates import pack_lanes
from tests.support import icarus

MACHINE = """
module counter(input clk, rst_n, step, output [2:0] q);
  reg [4:2] count;
  wire [0:2] next = count + step;
  always @(posedge clk, negedge rst_n) if (!rst_n) count <= 5; else count <= next;
  assign q = count;
endmodule
module machine(input clk, rst_n, input [2:0] a, output signed [69:0] y, output [2:0] n, output v);
  reg [3:0] total = 9;
  reg r1 = 0, r2 = 0, r3 = 0;
  wire [3:0] sum = total + a;
  always @(posedge clk) {total, r1, r2, r3} <= {a == 7 ? 4'd0 : sum, {3{a[0]}}};
  counter u(clk, rst_n, a[1] ^ total[0], n);
  assign y = {total[3:1], 65'b0, total[0], ^a};
  assign v = r1 & r2 | r2 & r3 | r1 & r3;
endmodule
"""
NETLIST = """
module half(input a, b, output s, c);
  xor (s, a, b);
  and (c, a, b);
endmodule
module gates(input [2:0] x, output y, z);
  wire s, c, same, twin, n1, unread;
  half h(x[0], x[1], s, c);
  buf (same, s);
  and (twin, x[0], x[1]);
  nand (n1, same, c, x[2]);
  not (unread, n1);
  nor (y, n1, twin);
  or (z, s, twin);
endmodule
"""
RESETS, VECTORS = (0, 1, 32), 40  # the first two clocks are not read
A = np.random.default_rng(0).integers(8, size=VECTORS + 2)


@pytest.fixture
def machine(tmp_path):
    (tmp_path / "machine.v").write_text(MACHINE)
    rows = "".join(f"{a},{clock not in RESETS:d}\n" for clock, a in enumerate(A))
    (tmp_path / "vectors.csv").write_text(f"a,rst_n\n{rows}")
    return "machine.v", "--top", "machine", "--stimulus", "vectors.csv"


def by_icarus(folder, file, chips):
    """The figures of each chip, which is statements about `chip`, against a sound one."""
    lines = ["module bench; reg clk = 0, rst_n; reg [2:0] a;"]
    for number, statements in enumerate(["", *chips]):
        lines += [
            # Expressions keep a forced port apart from the other chips'.
            f"machine c{number}(.clk(clk), .rst_n(~(~rst_n)), .a(~(~a)));",
            f"initial begin {statements.replace('chip.', f'c{number}.')} end",
            f'always @(posedge clk) $display("{number} %0d %0d %0d", '
            f"$signed(c{number}.y), c{number}.n, c{number}.v);",
        ]
    steps = (
        f"a = {a}; rst_n = {n not in RESETS:d}; #5 clk = 1; #5 clk = 0;" for n, a in enumerate(A)
    )
    (folder / "bench.v").write_text("\n".join([*lines, "initial begin", *steps, "end endmodule"]))
    runs = [[] for _ in range(len(chips) + 1)]
    for number, *outputs in map(str.split, icarus(folder, "bench.v", file).splitlines()):
        runs[int(number)].append(outputs)
    sound, *faulty = (np.array([list(map(int, row)) for row in run[2:]], object) for run in runs)
    return [figures(sound, run) for run in faulty]


def figures(sound, faulty):
    flips = sum(((a ^ b) % 2**70).bit_count() for a, b in zip(sound.flat, faulty.flat, strict=True))
    errors = abs(faulty - sound)
    return {
        "changed": pytest.approx(errors.any(axis=1).astype(bool).mean()),
        "bits_changed": pytest.approx(flips / (74 * len(sound))),
        "errors": {
            port: {
                "mean_absolute": pytest.approx(errors[:, n].mean()),
                "worst": errors[:, n].max(),
                "mean_relative": pytest.approx(
                    (errors[:, n] / np.maximum(abs(sound[:, n]), 1)).mean()
                ),
            }
            for n, port in enumerate("yn")
        },
    }


def test_a_named_net_sticks_as_if_it_were_forced_in_the_users_verilog(run, machine, tmp_path):
    result = run("faults", *machine, "--single", "--json").json()
    named = [harm for harm in result["ranked"] if not re.search(r"\bn\d+$", harm["net"])]
    assert {harm["net"] for harm in named} == {
        *(f"{wire}[{bit}]" for wire in ("a", "u.next") for bit in range(3)),
        *(f"{wire}[{bit}]" for wire in ("total", "sum") for bit in range(4)),
        *(
            "u.count[2]",
            "u.count[3]",
            "u.count[4]",
            "u.step",
            "rst_n",
            "r1",
            "r2",
            "r3",
            "v",
            "y[0]",
        ),
    }
    assert (result["flip_flops"], result["vectors"]) == (10, VECTORS)
    assert len(result["ranked"]) == 2 * result["exposed_nets"] == 2 * (result["gates"] + 10 + 4)
    # Without its reset, the counter is unknown to Icarus. Ours starts at 0.
    forced = [
        "chip.u.count = 0; " + f"force chip.{harm['net']} = {harm['fault'][-1]};" for harm in named
    ]
    for harm, expected in zip(named, by_icarus(tmp_path, "machine.v", forced), strict=True):
        assert {key: harm[key] for key in expected} == expected, harm["net"]
    harmless = [harm["net"] for harm in result["ranked"] if not harm["changed"]]
    assert harmless.count("r2") == 2
    assert result["harmless"] == len(harmless)
    assert result["coverage"] == pytest.approx(1 - len(harmless) / len(result["ranked"]))


@pytest.mark.parametrize("library", ["simple", "nand"])
def test_chips_with_many_faults_equal_the_written_gates(run, machine, tmp_path, library):
    options = "--rates", "0,10%", "--instances", 10, "--library", library, "-o", "out"
    _, faulty = run("faults", *machine, *options, "--json").json()["rates"]
    gates, forced = Path("out/gates.v").read_text(), []
    assert ("^" in gates) == (library == "simple")
    for number in range(10):
        rows = Path(f"out/rate-0.1/instance-{number}.faults.csv").read_text().split()[1:]
        stuck = [row.replace("rst_n", "rst_n$").replace("v,", "v$,").split(",") for row in rows]
        assert len(stuck) == faulty["stuck_nets"][number] > 3
        forced.append(" ".join(f"force chip.\\{net} = {level};" for net, level in stuck))
    for number, expected in enumerate(by_icarus(tmp_path, "out/gates.v", forced)):
        for key in ("changed", "bits_changed"):
            assert faulty[key][number] == expected[key]
        for port, errors in expected["errors"].items():
            assert {key: faulty["errors"][port][key][number] for key in errors} == errors


def test_upsets_equal_flips_of_the_users_registers(run, machine, tmp_path):
    result = run("faults", *machine, "--upsets", "--json").json()
    ranked, times = result["ranked"], [10 * (vector + 2) + 1 for vector in result["upset_vectors"]]
    flips = [f"#{t} chip.{h['net']} = ~chip.{h['net']};" for h in ranked for t in times]
    trials = np.reshape(by_icarus(tmp_path, "machine.v", flips), (10, 32))
    for harm, own in zip(ranked, trials, strict=True):
        changed = [VECTORS * trial["changed"].expected for trial in own]
        assert harm["decisions_changed"] == pytest.approx(np.mean(changed))
        assert harm["most_decisions_changed"] == round(max(changed))
        assert harm["errors"]["y"]["worst"] == max(trial["errors"]["y"]["worst"] for trial in own)
    by_net = {harm["net"]: harm for harm in ranked}
    assert (by_net["r1"]["changed"], by_net["r1"]["longest_recovery_samples"]) == (0, 1)
    # The counter keeps an upset until the second reset has had its clock.
    assert by_net["u.count[4]"]["longest_recovery_samples"] == 31 - result["upset_vectors"][0]
    assert result["coverage"] == 0.7


def test_instances_are_protected_or_exposed_by_their_paths(run, machine):
    def nets(*options):
        return set(run("faults", *machine, "--list-nets", "--json", *options).json()["nets"])

    inside = nets("--expose", "u")
    assert {"u.count[2]", "u.next[0]"} < inside
    assert all(net.startswith("u.") for net in inside)
    assert nets("--protect", "u,inputs") == nets() - inside - {"a[0]", "a[1]", "a[2]", "rst_n"}
    assert "no instance 'w'" in run("faults", *machine, "--protect", "w").refusal()


def test_a_netlists_own_nets_are_its_sites(run):
    Path("gates.v").write_text(NETLIST)
    result = run("faults", "gates.v", "--single", "--json").json()
    changed = {(harm["net"], harm["fault"][-1]): harm["changed"] for harm in result["ranked"]}
    own = ["x[0]", "x[1]", "x[2]", "s", "c", "same", "twin", "n1", "unread", "y", "z"]
    assert sorted(changed) == sorted((net, level) for net in own for level in "01")
    assert (result["gates"], result["library"], result["vectors"]) == (8, "as written", 8)
    # A buffer's net is not its source's, and two equal gates stay two.
    assert [changed[net, "0"] for net in ("s", "same", "twin", "c")] == [0.5, 0, 0.25, 0]
    (chip,) = run("faults", "gates.v", "--stuck", "h.s=0,twin=0", "--json").json()["rates"]
    assert (chip["changed"], chip["stuck_nets"]) == ([0.75], [2])
    assert "another name" in run("faults", "gates.v", "--stuck", "h.s=0,s=1").refusal()
    assert "no flip-flop" in run("faults", "gates.v", "--upsets").refusal()
    assert "own gates" in run("faults", "gates.v", "--library", "nand").refusal()


@pytest.mark.parametrize("option", ["--no-tmr", "--trainers=paper", "--test=x.csv", "--form=fixed"])
def test_options_of_designs_are_refused(run, option):
    assert "applies only to a design" in run("faults", "any.v", option).refusal()


def test_names_stay_text_in_every_file(run):
    name = "=1+<b>$x$"
    Path("odd.v").write_text(
        f"module odd(input [1:0] a, output [1:0] \\{name} ); assign \\{name} = a + 1; endmodule"
    )
    assert run("faults", "odd.v", "--single", "-o", "out", "--plot", "out/plot.png").status == 0
    assert "<b>$x" not in Path("out/report.html").read_text()
    rows = list(csv.DictReader(Path("out/ranking.csv").read_text().splitlines()))
    assert {row["net"] for row in rows} == {"a[0]", "a[1]", f"'{name}[0]", f"'{name}[1]"}
    assert {row[f"'{name}.worst"] for row in rows} == {"1", "2", "3"}
    ranked = json.loads(Path("out/results.json").read_text())["ranked"]
    assert all(harm["net"] in Path("out/gates.v").read_text() for harm in ranked)
    assert Path("out/plot.png").exists()


class Adder(wiring.Component):
    a: wiring.In(5)
    b: wiring.In(5)
    y: wiring.Out(6)

    def elaborate(self, platform):
        m, masked = Module(), Signal(5)
        m.d.comb += [masked.eq(self.a & self.b), self.y.eq((self.a ^ self.b) + 2 * masked)]
        return m


def test_an_amaranth_component_from_python():
    ranking = evolith.single_faults(Adder())
    (harm,) = (h for h in ranking.ranked if (h.net, h.fault) == ("masked[3]", "stuck at 0"))
    assert (harm.changed, harm.errors["y"].mean_absolute, harm.errors["y"].worst) == (0.25, 4, 16)
    (chip,) = evolith.faults(Adder(), stuck={"masked[3]": 0}).rates[0].instances
    assert chip.errors == harm.errors
    sound, single, *_ = evolith.faults(Adder(), instances=70).rates
    alone = {(h.net, int(h.fault[-1])): h.errors for h in ranking.ranked}
    assert sound.coverage == 0
    assert all(chip.errors == alone[(*chip.faults.items(),)[0]] for chip in single.instances)
    with pytest.raises(evolith.InputError, match="`tmr` does not apply"):
        evolith.faults(evolith.Verilog("any.v"), tmr=False)


@pytest.mark.parametrize(("bits", "signed"), [(2, True), (64, False), (65, True), (130, False)])
def test_errors_are_exact_at_any_width(bits, signed):
    rng = np.random.default_rng(bits)
    sound, wrong = rng.integers(2, size=(2, 100, bits), dtype=np.uint8)
    sound[:30, 2:], wrong[20:50, 1:] = signed, 0  # small numbers, and small errors
    weights = np.array([1 << n for n in range(bits - 1)] + [(-1) ** signed << bits - 1], object)
    before, after = sound @ weights, (sound ^ wrong) @ weights
    sound, wrong = (pack_lanes(np.pad(each, ((0, 28), (0, 0)))) for each in (sound, wrong))
    found = ErrorMeter({"y": (bits, signed)}, sound, 100).measure(wrong).errors["y"]
    errors = abs(after - before)
    assert (found.worst, found.mean_absolute) == (max(errors), pytest.approx(errors.mean()))
    assert found.mean_relative == pytest.approx((errors / np.maximum(abs(before), 1)).mean())
