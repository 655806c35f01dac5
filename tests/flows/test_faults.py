import csv
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

import evolith
from evolith.campaigns.campaign import faults
from evolith.campaigns.examples import divide
from evolith.cli.faults import rate_of
from evolith.flows.under_test import CircuitUnderTest
from evolith.model.netlist.faults import draw_faults
from evolith.model.stages.fur_switched import SwitchedFur
from tests.support import icarus


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Four columns of the cancer data keep the circuits small."""
    x, y = load_breast_cancer(return_X_y=True)
    path = tmp_path_factory.mktemp("faults") / "table.csv"
    np.savetxt(path, np.c_[x[:, [21, 22, 24, 27]], y], "%g", ",", header="a,b,c,d,y", comments="")
    return path


def fitted(table, name, **options):
    path = table.with_name(f"{name}.json")
    evolith.save(evolith.fit(table, input_bits=4, **options), path)
    return path


@pytest.fixture(scope="module")
def trees(table):
    return fitted(table, "trees", model="boost", trees=6, nodes=2)


@pytest.fixture(scope="module")
def rows(table):
    return fitted(table, "rows", model="fur", rows=4, units=2, generations=500)


@pytest.fixture(scope="module")
def subject(trees):
    return CircuitUnderTest.of(evolith.load(trees))


def test_trees_recover_and_each_saved_design_repeats_its_figure(run, table, trees, subject):
    arguments = "--rates", "0,5%", "--instances", 3, "--jobs", 1, "-o", "out", "--json"
    result = run("faults", trees, table, *arguments).json()
    sound, broken = result["rates"]
    assert sound["unaware"] == [evolith.score(subject.design, table).accuracy] * 3
    assert np.mean(broken["adaptive"]) > max(0.9, np.mean(broken["unaware"]) + 0.05)
    assert np.mean(broken["paper"]) > np.mean(broken["unaware"])
    assert (result["form"], result["registers_exposed"]) == ("programmable", True)
    assert 0.8 < result["redundancy"]["area_ratio"] < 1.3
    assert "<img" in Path("out/report.html").read_text()

    _, *stuck = csv.reader(Path("out/rate-0.05/instance-1.faults.csv").read_text().splitlines())
    assert len(stuck) == pytest.approx(0.05 * result["exposed_nets"], abs=1)
    adapted = evolith.load("out/rate-0.05/instance-1.adaptive.json")
    _, scored, _ = divide(subject.design, table, None, retrains=True, seed=0)
    sites = subject.netlist.sites_named(net for net, _ in stuck)
    with subject.device() as device:
        device.inject({site: level == "1" for site, (_, level) in zip(sites, stuck, strict=True)})
        device.program([register.value for register in adapted.registers()])
        assert np.mean(device.run(scored.codes).classes == scored.y) == broken["adaptive"][1]


def test_neither_the_processes_nor_the_simulator_change_a_campaign(table, subject):
    options = {"rates": [0.05], "instances": 2, "trainers": ["paper"], "tmr": False}
    expected = faults(subject.design, table, **options).rates
    assert faults(subject.design, table, jobs=2, **options).rates == expected
    assert faults(subject.design, table, simulator="verilator", **options).rates == expected


def test_the_embedded_trainer_recovers_without_true_labels(table, subject):
    options = {"rates": [0.05], "instances": 3, "trainers": ["paper"], "tmr": False}
    result = faults(subject.design, table, low_memory=True, estimate_labels=True, **options)
    figures = result.rates[0].figures()
    assert np.mean(figures["paper"]) > np.mean(figures["unaware"]) + 0.05
    assert result.array.trainer_memory_bytes == 200 * (4 + 1 + 4)


def test_fur_evolves_on_the_chip_unless_it_is_fixed(run, table, rows):
    arguments = "faults", rows, table, "--rates", "5%", "--instances", 2, "--jobs", 1, "--json"
    (fixed,) = run(*arguments).json()["rates"]
    assert {"unaware", "paper", "adaptive"} & set(fixed) == {"unaware"}
    (free,) = run(*arguments, "--form", "programmable", "--no-tmr").json()["rates"]
    assert np.mean(free["adaptive"]) > max(0.88, np.mean(free["unaware"]))


def test_a_switched_array_evolves_with_its_rows_left_on_or_off(table, rows):
    design = evolith.load(rows)
    array = SwitchedFur.holding(design.classifier, 5)
    design = design.replace(stages=[array], form="programmable")
    stuck = {f"switched_fur0.row{row}.fires": 0 for row in (5, 6, 7)}
    (chip,) = faults(design, table, stuck=stuck, trainers=["adaptive"]).rates[0].instances
    assert chip.outcomes["adaptive"].accuracy > 0.88 > chip.outcomes["unaware"].accuracy
    assert chip.outcomes["adaptive"].design.classifier.on == array.on


def test_protection_goes_by_region(subject):
    netlist = subject.netlist

    def regions(sites):
        return {netlist.regions[number] for number in netlist.region[sites]}

    assert regions(subject.exposed) == {
        f"boost0.tree{number}{part}" for number in range(6) for part in ("", ".registers")
    }
    assert "boost0.voter" in regions(netlist.exposed(expose=["voter"]))
    left = regions(netlist.exposed(protect=["registers", "tree1"]))
    assert left == {f"boost0.tree{number}" for number in (0, 2, 3, 4, 5)}
    few, many = (draw_faults(subject.exposed, r, np.random.default_rng(0)) for r in (0.02, 0.1))
    assert few.items() < many.items()
    assert subject.exposed[list(many)].all()


def test_the_worst_single_fault_does_that_harm_when_listed_by_name(run, table, trees):
    common = "faults", trees, table, "--expose", "voter", "--jobs", 1, "--json"
    ranking = run(*common, "--single").json()
    assert len(ranking["ranked"]) == 2 * len(run(*common, "--list-nets").json()["nets"])
    for harm in (ranking["ranked"][0], ranking["ranked"][60]):
        fault = f"{harm['net']}={harm['fault'][-1]}"
        (alone,) = run(*common, "--stuck", fault, "--trainers", "unaware").json()["rates"]
        assert alone["unaware"] == [harm["accuracy"]]
    assert "voter" in ranking["ranked"][0]["net"]


def test_an_upset_register_acts_like_the_model_with_that_bit_flipped(run, table, trees, subject):
    ranked = run("faults", trees, table, "--upsets", "--jobs", 1, "--json").json()["ranked"]
    changed = {harm["net"].rpartition(".")[2]: harm["changed"] for harm in ranked}
    design = subject.design
    codes = divide(design, table, None, retrains=False, seed=0)[1].codes
    for address, (name, bits, _) in enumerate(design.registers()):
        values = [register.value for register in design.registers()]
        values[address] ^= 1 << bits - 1
        differs = design.configured(values).classify(codes) != design.classify(codes)
        assert changed[f"{name}[{bits - 1}]"] == differs.mean()
    # The result register matters in one of an example's three clocks.
    (result,) = (harm for harm in ranked if "result" in harm["net"] and "payload" in harm["net"])
    assert 0.2 < result["changed"] < 0.5


def test_scoring_never_uses_rows_that_any_training_saw(run, table, subject):
    x, y = np.hsplit(np.loadtxt(table, delimiter=",", skiprows=1), [4])
    new = evolith.Dataset.from_arrays(x[:300] * 1.001, y[:300, 0].astype(int))
    for data, test in ((table, None), (table, table), (new, None), (new, new), (table, new)):
        taught, scored, _ = divide(subject.design, data, test, retrains=True, seed=0)
        assert not {*map(tuple, taught.data.x)} & {*map(tuple, scored.data.x)}
    everything = fitted(table, "everything", model="boost", trees=2, holdout=0)
    assert "no held-out part" in run("faults", everything, table).refusal()


def test_tmr_trains_on_no_row_that_it_is_scored_on(table, subject):
    x, y = np.hsplit(np.loadtxt(table, delimiter=",", skiprows=1), [4])
    new = evolith.Dataset.from_arrays(x[:200] * 1.001, y[:200, 0].astype(int))
    options = {"rates": [0], "instances": 1, "trainers": ["unaware"]}
    assert faults(subject.design, new, **options).basis.startswith("50 examples kept")
    assert faults(subject.design, new, tmr=False, **options).basis.startswith("200 examples")


def test_a_result_says_when_training_may_have_seen_its_rows(table, subject):
    x, y = np.hsplit(np.loadtxt(table, delimiter=",", skiprows=1), [4])
    shorter, new, part = (
        evolith.Dataset.from_arrays(x[first:] * factor, y[first:, 0].astype(int))
        for first, factor in ((1, 1), (0, 1.001), (300, 1.001))
    )

    def basis(data, test, design=subject.design):
        return divide(design, data, test, retrains=True, seed=0)[2]

    one = divide(subject.design, table, None, retrains=True, seed=0)[0].data.subset([0])
    for data, test in ((shorter, None), (new, shorter), (table, one)):
        assert "may flatter" in basis(data, test)
    for data, test in ((table, None), (new, None), (table, new), (new, part), (shorter, table)):
        assert "may flatter" not in basis(data, test)
    for data, test in ((new, part), (shorter, table)):
        taught, scored, text = divide(subject.design, data, test, retrains=True, seed=0)
        assert not {*map(tuple, taught.data.x)} & {*map(tuple, scored.data.x)}
        assert "left out of the retraining" in text
    with pytest.raises(evolith.InputError, match="none is left to retrain on"):
        basis(part, new)
    assert "does not record" in basis(table, new, subject.design.replace(training=None))
    with pytest.raises(evolith.InputError, match=r"has one example.* as --test$"):
        basis(new.subset(np.array([0, 1, 19])), None)


def test_the_exported_netlist_passes_the_designs_bench_until_faults_are_loaded(run, trees):
    run("export", trees, "-o", ".", "--fault-nets", 400, "--json").json()
    _, *nets = csv.reader(Path("classifier_faults.csv").read_text().splitlines())
    assert len(nets) == len({(address, bit) for _, address, bit, _ in nets}) == 400
    bench = Path("classifier_tb.v").read_text().replace("RESTS = 1", "RESTS = 0")
    for word, verdict in ((0, "PASS"), (2**32 - 1, "FAIL")):
        ports = f".fault__restart(1'b0), .fault__write(1'b1), .fault__data(32'd{word}), "
        faulty = f"classifier_faults dut ({ports}.fault__address(sent),"
        Path("bench.v").write_text(bench.replace("classifier dut (", faulty))
        assert verdict in icarus(".", "bench.v", "classifier_faults.v")


def test_rates_are_percentages_or_fractions():
    assert [rate_of(text) for text in ("0", "3%", " 0.1 %", ".03", "100%")] == [
        0,
        0.03,
        0.001,
        0.03,
        1,
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--rates", "3"], "3 % or 300 %"),
        (["--rates", "0,101%"], "outside 0 to 100 %"),
        (["--rates", "-1%"], "outside 0 to 100 %"),
        (["--rates", "nan"], "not a rate"),
        (["--rates", ""], "not a rate"),
        (["--stuck", "boost0.tree0.x[99]=1"], "no net 'boost0.tree0.x[99]'; the nearest is"),
        (["--stuck", "boost0.tree0.x[0]"], "NET=0 or NET=1"),
        (["--protect", "votre"], "no region 'votre'"),
        (["--protect", "classifier"], "every net is protected"),
        (["--single", "--rates", "3%"], "--single does not go with --rates"),
        (["--form", "fixed", "--low-memory"], "only programmable boosted trees"),
        (["--plot", "curve.txt"], "must end in"),
        (["--upsets", "--expose", "voter"], "--upsets does not go with --expose"),
        (["-o", f"{__file__}/out"], "not a writable folder"),
    ],
)
def test_bad_input_is_refused_with_its_cause(run, table, trees, arguments, cause):
    assert cause in run("faults", trees, table, "--jobs", 1, *arguments).refusal()
