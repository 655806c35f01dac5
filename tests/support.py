"""Small builders and runners that several test modules use."""

import re
import shutil
import subprocess

import pytest

from evolith.cost.estimated import Estimated
from evolith.model.design import Design
from evolith.model.scaling import Column, Scaling
from evolith.model.stages.events import EventClassifier


def design_of(*stages, form="fixed"):
    """A design that takes the first stage's integers unscaled."""
    port = stages[0].takes
    columns = [Column(name=f"x{number}") for number in range(len(port.words))]
    classes = stages[-1].classes - isinstance(stages[-1], EventClassifier)
    labels = [f"class {number}" for number in range(classes)]
    scaling = Scaling(columns=columns, word=port.words[0], samples=port.samples)
    return Design(labels=labels, positive=labels[-1], form=form, scaling=scaling, stages=stages)


def require_program(name):
    if not shutil.which(name):
        pytest.skip(f"needs {name}")


def icarus(folder, *files):
    """What a plain-Verilog bench prints."""
    require_program("iverilog")
    subprocess.run(["iverilog", "-g2005", "-o", "bench", *files], cwd=folder, check=True)
    done = subprocess.run(["vvp", "bench"], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout


def loaded(register, expression):
    """A pattern and its replacement, by which a register of exported Verilog takes `expression`
    at every clock edge. `NEXT` in that is what the register would have taken."""

    def changed(found):
        kind, between, block = found.groups()
        block = re.sub(rf"\b{register}\s+<=", "NEXT =", block)
        return (
            f"reg{kind}{register} ={between}  reg{kind}NEXT;\n"
            f"  always @* begin NEXT = {register};\n{block}  end\n"
            f"  always @(posedge clk) {register} <= {expression};\n"
        )

    lines = rf"(?:    .*\n)*?    .*\b{register}\s+<=.*\n(?:    .*\n)*"
    declaration = rf"reg( (?:signed )?(?:\[\d+:0\] )?){register} ="
    return rf"{declaration}([\s\S]*?)  always @\(posedge clk\)\n({lines})", changed


def costing(energy_pj):
    return Estimated(energy_pj=energy_pj, buffer_pj=0, buffer_gates=0, area_um2=1, power_nw=None)
