"""Whole campaigns on the gate simulator and on Verilator at its best, in CPU time.

Both run the same code on the same netlist, faults and examples, and must give the same result.
"""

import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import evolith
from benchmarks.common import show, thyroid
from benchmarks.signals import daphnet
from benchmarks.verilated_device import in_place_of_cocotb
from evolith.data.dataset import Dataset
from evolith.flows import under_test
from evolith.model.design import Design
from evolith.synth.regions import fault_netlist
from evolith.tools import programs


def timed(work: Callable[[], object]) -> tuple[object, float]:
    """Programs that it runs count too."""
    before = sum(os.times()[:4])
    return work(), sum(os.times()[:4]) - before


def compare(design: Design, campaigns: dict[str, Callable]) -> None:
    yosys = str(programs.require("yosys").path)
    with (
        tempfile.TemporaryDirectory() as empty,
        patch.dict(os.environ, YOSYS=yosys, EVOLITH_CACHE=empty),
    ):
        netlist, synthesis_s = timed(lambda: fault_netlist(design))
    print(f"{design.summary()}: {netlist.gate_count():,} gates")
    show("synthesis from an empty cache, which both need", synthesis_s, "s")
    with patch.object(under_test, "fault_netlist", return_value=netlist), in_place_of_cocotb():
        _, build_s = timed(lambda: under_test.CircuitUnderTest.of(design).on("verilator"))
        show("Verilator's build", build_s, "s")
        for name, campaign in campaigns.items():
            campaign()  # Numba compiles once for an installation, so that is left out
            ours, our_s = timed(campaign)
            theirs, their_s = timed(partial(campaign, simulator="verilator"))
            assert theirs.conditions.simulator == "verilator"
            assert replace(theirs, conditions=ours.conditions) == ours
            print(f"  {name}, on {ours.basis}: {our_s:.3g} s against {their_s:.3g} s")
            show("  from the netlist and the build", their_s / our_s, "times", least=100)
            whole = (synthesis_s + build_s + their_s) / (synthesis_s + our_s)
            show("  with synthesis and the build", whole, "times", least=100)


def windows() -> None:
    gait = daphnet()
    options = {"features": "bands", "bands": 4, "epoch_seconds": 4, "kernel": "linear"}
    design = evolith.fit(gait, model="svm", **options)
    rates = partial(evolith.faults, design, gait, instances=2, trainers=["unaware"])
    compare(design, {"default rates × 2 chips, with TMR": partial(rates, expose=["classifier"])})


def trees() -> None:
    table = Dataset.from_arrays(*thyroid())
    design = evolith.fit(table, model="boost", trees=3, form="programmable")
    retrained = partial(evolith.faults, design, table, rates=[0.03], instances=2, tmr=False)
    single = partial(evolith.single_faults, design, table)
    compare(design, {"--single": single, "2 chips at 3 % that retrain": retrained})


def main() -> None:
    windows()
    trees()
