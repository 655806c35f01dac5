"""A self-checking bench in plain Verilog."""

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from evolith.hw.circuit import config_ports
from evolith.hw.resets import ResetPlan, plan_resets
from evolith.hw.stream_resets import plan_stream_resets
from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.model.port import Integers

TEMPLATES = Environment(
    loader=PackageLoader("evolith.hw", ""),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


def port_widths(design: Design) -> dict[str, tuple[str, int]]:
    """The direction and width of each port of the top module."""
    ports = {
        "clk": ("input", 1),
        "rst": ("input", 1),
        "i__payload": ("input", design.takes.payload_bits),
        "i__valid": ("input", 1),
        "i__ready": ("output", 1),
        "o__payload": ("output", design.classifier.gives.payload_bits),
        "o__valid": ("output", 1),
        "o__ready": ("input", 1),
    }
    for port, config in config_ports(design.registers()).items():
        for name, member in config.signature.members.items():
            ports[f"{port}__{name}"] = ("input", member.shape)
    if design.takes.is_stream:
        ports["frame_error"] = ("output", 1)
    return ports | {"idle": ("output", 1)}


def bench_plan(design: Design, rtl: Rtl, codes: Integers, rng: np.random.Generator) -> ResetPlan:
    return (plan_stream_resets if design.has_state else plan_resets)(design, rtl, codes, rng)


def testbench(design: Design, rtl: Rtl, codes: Integers) -> str:
    plan = bench_plan(design, rtl, codes, np.random.default_rng(0))
    return TEMPLATES.get_template("testbench.v.jinja").render(
        name=rtl.name,
        streaming=design.has_state,
        takes_every_clock=rtl.takes_every_clock,
        has_input_register=design.has_input_register,
        bits={port: bits for port, (_, bits) in port_widths(design).items()},
        beats=[beat for frame in design.takes.to_hex(plan.examples) for beat in frame],
        expected=plan.classes,
        vectors=len(codes),
        latency=rtl.longest_latency,
        registers=len(design.registers()),
        plan=plan,
        drives=[drive for reset in plan.resets for drive in reset.drives],
    )
