from pathlib import Path

import numpy as np
import pytest

from benchmarks.opensta import CIRCUITS, compare, registered
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import from_yosys, map_to_library
from evolith.synth.measure import measure_vectors
from tests.support import require_program

TINY = Path(__file__).with_name("tiny.lib")
ALTERNATING = np.arange(128, dtype=np.uint8)[:, None] % 2
HIGH = np.ones((128, 1), np.uint8)


def wired(inputs, outputs, *cells, library=TINY):
    """A netlist of the tiny library's cells. Nets are numbered from 2."""
    ports = {name: {"direction": "input", "bits": [net]} for name, net in inputs.items()}
    ports |= {name: {"direction": "output", "bits": [net]} for name, net in outputs.items()}
    cells = {
        number: {"type": kind, "connections": {pin: [net] for pin, net in pins.items()}}
        for number, (kind, pins) in enumerate(cells)
    }
    names = {"all": {"hide_name": 1, "bits": list(range(2, 12))}}
    module = {"ports": ports, "cells": cells, "netnames": names}
    return from_yosys(module, read_liberty(library))


def test_a_small_circuit_as_computed_by_hand():
    """A flip-flop that inverts itself every clock through a NAND, and also feeds an inverter."""
    mapped = wired(
        {"clk": 2, "enable": 3},
        {"y": 5},
        ("DFF", {"CK": 2, "D": 5, "Q": 4}),
        ("NAND", {"A": 4, "B": 3, "Y": 5}),
        ("INV", {"A": 4, "Y": 6}),
    )
    measured = measure_vectors(mapped, {"enable": HIGH}, glitches=False)
    power = measured.power
    # A wire is 1 fF for each pin or port that it feeds, and a toggle at 2 V costs 2 fJ a fF.
    q_load, nand_load, clock_load = 3 + 2 + 2, 1 + 2, 1 + 1
    assert 1e3 * power.switching_pj == pytest.approx(2 * (q_load + nand_load))
    # The inverter rises on 5 fJ at no load and a 50 ps slew, and falls on 2. B never toggles.
    assert 1e3 * power.internal_pj == pytest.approx(30 + 6 + (5 + 2) / 2)
    assert 1e3 * power.clock_pj == pytest.approx(12 + 8 + 2 * 2 * clock_load)
    # The NAND is in its listed state half the time.
    assert 1e3 * power.leakage_nw == pytest.approx(50 + (100 + 20) / 2 + 10)
    assert (measured.area_um2, 1e3 * measured.critical_path_ns) == pytest.approx(
        (13, 100 + 40 + 15)
    )


@pytest.mark.parametrize(("b", "femtojoules"), [(HIGH, 11 + 7), (1 - HIGH, 1100)])
def test_each_output_of_a_cell_counts_by_its_condition(b, femtojoules):
    mapped = wired(
        {"a": 2, "b": 3}, {"s": 4, "c": 5}, ("HALF_ADDER", {"A": 2, "B": 3, "S": 4, "C": 5})
    )
    power = measure_vectors(mapped, {"a": ALTERNATING, "b": b}).power
    assert 1e3 * power.internal_pj == pytest.approx(femtojoules)
    assert 1e3 * power.input_pj == pytest.approx(2 * (1 + 1))


@pytest.mark.parametrize("output", ["Q", "QN"])
@pytest.mark.parametrize("inverse_first", [False, True])
@pytest.mark.parametrize(
    ("is_set", "is_clear"),
    [
        ("Q", "!Q"),
        ("Q & !QN", "!Q & QN"),
        ("!QN", "!Q"),
        ("IQ & !IQN", "IQN & !Q"),
        ("inner & Q", "!inner & QN"),
        ("Q & VDD & !VSS", "QN & VDD & !VSS"),
    ],
)
def test_all_names_for_a_flip_flops_state_agree(tmp_path, is_set, is_clear, inverse_first, output):
    text = TINY.read_text()
    q = text[text.index("    pin (Q) {") : text.index("  }\n  cell (FORBIDDEN)")]
    qn = q.replace("(Q)", "(QN)").replace(": IQ;", ": IQN;")
    more = f"""
        pin (inner) {{ direction : internal; function : "!QN"; }}
        pg_pin (VDD) {{ pg_type : primary_power; }} pg_pin (VSS) {{ pg_type : primary_ground; }}
        leakage_power () {{ when : "{is_set}"; value : 400; }}
        leakage_power () {{ when : "{is_clear}"; value : 800; }}
    """
    clock = "".join(
        f'internal_power () {{ when : "{when}"; power (scalar) {{ values ("{fj}"); }} }}'
        for when, fj in ((is_set, 4), (is_clear, 40))
    )
    text = text.replace(q, (qn + q if inverse_first else q + qn) + more)
    (tmp_path / "cells.lib").write_text(text.replace("clock : true;", f"clock : true; {clock}"))
    flop = "DFF", {"CK": 2, "D": 3, output: 4}
    mapped = wired({"clk": 2, "d": 3}, {"q": 4}, flop, library=tmp_path / "cells.lib")
    quarter = (np.arange(128)[:, None] % 4 == 0).astype(np.uint8)
    power = measure_vectors(mapped, {"d": quarter}).power
    assert 1e3 * power.clock_pj == pytest.approx(2 * (4 / 4 + 40 * 3 / 4) + 2 * 2 * 2)
    assert 1e3 * power.leakage_nw == pytest.approx(400 / 4 + 800 * 3 / 4)


@pytest.mark.parametrize(("slow", "pulses"), [(True, 1), (False, 0)])
def test_a_hazard_costs_energy_only_if_it_outlasts_the_gates_delay(slow, pulses):
    """NAND(a, not a) never changes once settled. The inverted copy is 85 or 25 ps late."""
    late = [("BUF", {"A": 2, "Y": 5}), ("INV", {"A": 5, "Y": 3})]
    cells = late if slow else [("INV", {"A": 2, "Y": 3})]
    mapped = wired({"a": 2}, {"y": 4}, *cells, ("NAND", {"A": 2, "B": 3, "Y": 4}))
    timed, settled = (
        measure_vectors(mapped, {"a": ALTERNATING}, glitches=glitches).power.switching_pj
        for glitches in (True, False)
    )
    # A pulse is two toggles of 1 fF, on every second vector.
    assert 1e3 * (timed - settled) == pytest.approx(pulses * 2)


def test_glitches_weigh_more_in_a_multiplier_than_in_an_adder():
    stimulus = {"x": np.random.default_rng(0).integers(2, size=(512, 16), dtype=np.uint8)}
    extra = {}
    for name in ("adder", "multiplier"):
        mapped = map_to_library(registered(CIRCUITS[name]), "top", read_liberty())
        timed, settled = (
            measure_vectors(mapped, stimulus, glitches=g).power for g in (True, False)
        )
        extra[name] = timed.switching_pj / settled.switching_pj
    assert 1 < extra["adder"] < extra["multiplier"]


@pytest.mark.parametrize("library", ["sky130", "osu018"])
def test_opensta_agrees(library, request):
    require_program("sta")
    ours, printed = compare(registered(CIRCUITS["multiplier"]), request.getfixturevalue(library))
    assert ours.leakage_nw == pytest.approx(printed.leakage_nw, rel=0.03)
    assert ours.switching_pj == pytest.approx(printed.switching_pj, rel=0.06)
    assert ours.critical_path_ns == pytest.approx(printed.critical_path_ns, rel=0.06)
    assert ours.internal_pj == pytest.approx(printed.internal_pj, rel=0.12)
