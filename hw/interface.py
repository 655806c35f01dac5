"""The description that goes with an export, for programs (JSON) and for people (Markdown)."""

import hashlib
import re
from typing import Any

from evolith.hw.testbench import TEMPLATES, port_widths
from evolith.hw.verilog import Rtl
from evolith.model.design import Design
from evolith.model.integer_scaling import integer_scaling
from evolith.model.lean import TrimmedPort, slices_of


def interface(design: Design, rtl: Rtl) -> dict[str, Any]:
    word, stand_ins = design.scaling.word, design.stand_ins()
    is_trimmed, slices = isinstance(design.takes, TrimmedPort), slices_of(design.takes)
    return {
        "format": "evolith-interface",
        "module": rtl.name,
        "core_module": f"{rtl.name}_core" if rtl.has_core else None,
        "design": design.summary(),
        "form": design.form,
        "lean": design.lean,
        "input_register": design.has_input_register,
        "latency_cycles": rtl.latency,
        "samples_per_example": design.takes.samples,
        "streaming": _streaming(design, rtl) if design.has_state else None,
        "ports": [
            {"name": name, "direction": direction, "bits": bits}
            for name, (direction, bits) in port_widths(design).items()
        ],
        "needs_scaling": design.scaling.is_needed,
        "code": {
            "bits": word.bits,
            "signed": word.signed,
            "low": word.low,
            "high": design.scaling.highest_code,
        },
        "missing_code": design.scaling.missing_code,
        "inputs": [
            {
                "lsb": None if is_trimmed else number * word.bits,
                "slices": [each._asdict() for each in slices[number]],
                **column.model_dump(),
                "missing": stand_ins.get(column.name),
                "fixed_point": integer_scaling(column, word)._asdict(),
            }
            for number, column in enumerate(design.scaling.columns)
        ],
        "framing": design.framing and design.framing.model_dump(),
        "labels": list(design.labels),
        "label_outputs": list(design.outputs.values()),
        "delay_samples": design.events and design.events.delay_samples,
        "alarm": {"value": design.outputs[design.positive], "label": design.positive},
        "register_layout": [s.register_layout() for s in design.stages if design.registers()],
        "registers": [
            {"address": address, **register._asdict()}
            for address, register in enumerate(design.registers())
        ],
        "outside_the_circuit": design.excluded(),
        "exported_sha256": checksum(rtl.verilog.encode()),
        "hardening": None,
        "proof": None,  # until `verify` has checked the files
    }


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _streaming(design: Design, rtl: Rtl) -> dict[str, Any]:
    rate_hz = design.framing.rate_hz if design.framing else None
    clocks = 1 if rtl.takes_every_clock else rtl.longest_latency + 1
    return {
        "rate_hz": rate_hz,
        "results_per_sample": 1,
        "delay_samples": design.events and design.events.delay_samples,
        "takes_recorded_integers": not design.scaling.is_needed,
        "code_ranges": [list(each) for each in design.stages[0].ranges()],
        "settling_samples": design.settling_samples,
        "settling_s": rate_hz and design.settling_samples / rate_hz,
        "clocks_per_sample": clocks,
        "least_clock_hz": rate_hz and clocks * rate_hz,
    }


def interface_markdown(description: dict[str, Any]) -> str:
    template = TEMPLATES.get_template("interface.md.jinja")
    return template.render(description, plain=plain_markdown, hardening_table=hardening_table)


def hardening_table(hardening: dict[str, Any]) -> list[list[str]]:
    """The decisions that single stuck nets lose, from that part of a description."""
    rows = [
        ["circuit", "area", "flip-flops", "voters exposed", "voters protected", "all nets exposed"]
    ]
    for name, each in hardening["circuits"].items():
        lost = [
            f"{count:,}" + f" ({-100 * each['removed'][key]:+.1f} %)" * (name != "plain")
            for key, count in each["lost"].items()
        ]
        area = f"{each['area_um2']:,.0f} µm² ({each['area_ratio']:.2f} ×)"
        rows.append([name.replace("full", "all in three"), area, f"{each['flip_flops']:,}", *lost])
    return rows


def plain_markdown(text: str) -> str:
    """Users' text with everything that Markdown or HTML would act on escaped."""
    return re.sub(r"[^\w .,:/+%=-]|_", lambda mark: f"&#{ord(mark[0])};", text)
