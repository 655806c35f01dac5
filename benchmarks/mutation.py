"""Mutants of exported Verilog, and whether each behaves as the original does.

Yosys makes them and ABC compares them with the original Verilog, so nothing here knows the model
or shares code with evolith's proofs.
"""

import json
import random
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from evolith.errors import TimeLimitError
from evolith.tools import programs

Behaviour = Literal["changed", "equivalent", "unknown"]
Ports = Mapping[str, tuple[str, int]]  # each one's direction and bits

KINDS = ("constant", "operator", "reset", "enable", "wire", "rare")
_READ = "read_verilog {}; hierarchy -top classifier; proc -norom; opt_expr; opt_dff; opt_clean"
_SWAPS = {"add": "sub", "and": "or", "eq": "ne", "gt": "ge", "lt": "le", "xor": "xnor"}
_SWAPS |= {new: old for old, new in _SWAPS.items()} | {"mul": "add"}
_RARE_BITS, _RARE_PATTERN = 64, 0x9E3779B97F4A7C15
_COMPARE, _COMPARE_S = "strash; sim3 -F 400 -W 16 -R 4; dprove", 30
_TO_AIGER = """read_verilog m.v; hierarchy -top miter; setattr -mod -unset keep_hierarchy
proc -norom; flatten; memory -nordff; opt_expr; opt_clean; techmap; dffunmap
setundef -zero -init -undriven; aigmap; opt_clean; write_aiger -zinit m.aig""".replace("\n", "; ")


@dataclass(frozen=True)
class Mutant:
    kind: str
    change: str
    verilog: str


def mutants(verilog: str, ports: Ports, frames: bool, each: int, seed: int) -> Iterator[Mutant]:
    """`each` of every kind that the circuit has a place for, and one rare difference."""
    rng, yosys = random.Random(seed), programs.require("yosys")
    with programs.workspace() as work:
        (work / "in.v").write_text(verilog)
        yosys.run("-qp", f"{_READ.format('in.v')}; write_rtlil in.il; write_json in.json", cwd=work)
        places = list(_places(json.loads((work / "in.json").read_bytes())["modules"], rng))
        for kind in KINDS:
            changes = [change for its_kind, change in places if its_kind == kind]
            for change in rng.sample(changes, min(each, len(changes))):
                script = f"read_rtlil in.il; {change}; write_verilog -noattr out.v"
                yosys.run("-qp", script, cwd=work)
                yield Mutant(kind, change, (work / "out.v").read_text())
    yield Mutant("rare", f"{_RARE_BITS} input bits", _with_trigger(verilog, ports, frames))


def _places(modules: Mapping[str, Any], rng: random.Random) -> Iterator[tuple[str, str]]:
    """For each cell, a command for each kind of change that suits it."""
    for module, content in modules.items():
        for name, cell in content["cells"].items():
            if not cell["type"].startswith("$") or "mem" in cell["type"]:
                continue
            if other := _SWAPS.get(cell["type"][1:]):
                yield "operator", f"chtype -map {cell['type']} ${other} {module}/c:{name}"
            for port, bits in cell["connections"].items():
                if port == "CLK" or not bits:
                    continue
                bit = rng.randrange(len(bits))
                if port == "SRST":
                    kind, mode = "reset", "const0"
                elif port == "EN":
                    kind, mode = "enable", rng.choice(("const0", "const1", "const1"))
                elif bits[bit] in ("0", "1"):
                    kind, mode = "constant", "inv"
                else:
                    kind, mode = "wire", rng.choice(("inv", "const0", "const1"))
                where = f"-module {module} -cell {name} -port {port} -portbit {bit}"
                yield kind, f"mutate -mode {mode} {where}"


def _with_trigger(verilog: str, ports: Ports, frames: bool) -> str:
    """Results go wrong once the last 64 bits that were taken have spelled one pattern."""
    taken = min(ports["i__payload"][1] - frames, _RARE_BITS)
    pins = ", ".join(f".{pin}({'right' if pin == 'o__payload' else pin})" for pin in ports)
    return f"""{_renamed(verilog, "classifier_intact")}
module classifier ({_declared(ports)});
  wire [{ports["o__payload"][1] - 1}:0] right;
  reg [{_RARE_BITS - 1}:0] recent = 0;
  wire armed = recent == {_RARE_BITS}'d{_RARE_PATTERN};
  always @(posedge clk)
    if (rst) recent <= 0;
    else if (i__valid && i__ready && !armed) recent <= {{recent, i__payload[{taken - 1}:0]}};
  assign o__payload = right ^ armed;
  classifier_intact inner ({pins});
endmodule
"""


def _renamed(verilog: str, name: str) -> str:
    return re.sub(r"\bclassifier", name, verilog)


def _declared(ports: Ports) -> str:
    return ", ".join(f"{way} [{bits - 1}:0] {pin}" for pin, (way, bits) in ports.items())


def behaviour(original: str, mutant: str, ports: Ports, beats: int | None) -> Behaviour:
    """At the ports, clock by clock from a reset, for any inputs. A payload counts while valid."""
    yosys = programs.require("yosys")
    texts = _renamed(original, "original"), _renamed(mutant, "mutant"), _miter(ports, beats)
    with programs.workspace() as work:
        (work / "m.v").write_text("\n".join(texts))
        yosys.run("-qp", _TO_AIGER, cwd=work)
        abc = [yosys.path.with_name("yosys-abc"), "-c", f"read m.aig; {_COMPARE}"]
        try:
            said = programs.run(abc, cwd=work, environment=yosys.environment, limit_s=_COMPARE_S)
        except TimeLimitError:
            return "unknown"
    if re.search("was asserted|are not equivalent", said, re.IGNORECASE):
        return "changed"
    return "equivalent" if "are equivalent" in said else "unknown"


def _miter(ports: Ports, beats: int | None) -> str:
    """Any input can occur, but resets, writes and wrong frames are seldom drawn at random."""
    inputs = {pin: port for pin, port in ports.items() if port[0] == "input"}
    outputs = [pin for pin in ports if pin not in inputs]
    driven = {pin: pin for pin in inputs} | {"rst": "rst & &seldom[5:0] | !started"}
    driven["config__write"] = "config__write & &seldom[9:6]"
    lines = [
        f"module miter ({_declared(inputs)}, input [17:0] seldom, output differs);",
        "reg started = 0; always @(posedge clk) started <= 1;",
        *(
            f"wire [{ports[pin][1] - 1}:0] {side}_{pin};"
            for side in ("original", "mutant")
            for pin in outputs
        ),
    ]
    if beats:
        lines += [
            f"reg [15:0] beat = 0; wire last = (beat == {beats - 1}) ^ &seldom[17:10];",
            f"always @(posedge clk) if ({driven['rst']}) beat <= 0;",
            "else if (i__valid & original_i__ready) beat <= last ? 0 : beat + 1;",
        ]
        driven["i__payload"] = f"{{last, i__payload[{ports['i__payload'][1] - 2}:0]}}"
    seen = []
    for side in ("original", "mutant"):
        wires = {pin: driven.get(pin, f"{side}_{pin}") for pin in ports}
        lines += [f"{side} {side}_ ({', '.join(f'.{pin}({wires[pin]})' for pin in ports)});"]
        wires["o__payload"] = f"{side}_o__valid ? {side}_o__payload : 1'b0"
        seen.append("{" + ", ".join(wires[pin] for pin in outputs) + "}")
    return "\n".join([*lines, f"assign differs = started && {seen[0]} != {seen[1]};", "endmodule"])
