"""The Verilog of every kind of stage can be reviewed: it says what each module and port is for."""

import re

import pytest

import evolith
from evolith.flows.triggered import join
from evolith.hw.verilog import emit
from evolith.model.training import Framing
from tests.conformance.test_conformance import CASES, every_case
from tests.hw.test_triggered import framed, level_detector

MODULE = r"(?m)((?:^(?://|/\*|\(\*).*\n)*)^module (\w+) ?\(((?s:.*?))^endmodule"
DECLARED = r"(?m)^ +(?:wire|reg) (?:signed )?(?:\[\d+:0\] )?(\S+?)(?= =|;)"
ANONYMOUS = r"[a-z]?_?\d+(_\d+)?|n\d+_.*|(net|state)\d+(_.*)?|(signal|unused|mixture).*"


def without_comments(verilog):
    return re.sub(r"//.*|/\*.*?\*/", "", verilog)


def assert_described(verilog):
    modules = re.findall(MODULE, verilog)
    assert len(modules) == verilog.count("endmodule") > 0
    for above, name, body in modules:
        assert re.search(r"(?m)^// \w.*\n(.*\n)*// Timing: \w", above), name
        ports = re.findall(r"(?m)^  (?:input|output) .*", body)
        assert ports, name
        assert [port for port in ports if not re.search(r" // \S", port)] == [], name


@every_case
def test_every_module_and_port_has_its_comment(design):
    verilog = emit(design).verilog
    assert_described(verilog)
    assert verilog.isascii()


@every_case
def test_every_signal_has_a_name_and_a_reader(design):
    code = without_comments(emit(design).verilog)
    assert not re.search(r"\\|\$(?!signed|unsigned)|\(\* (?!keep_hierarchy)", code)
    for _, module, body in re.findall(MODULE, code):
        words = re.findall(r"\w+", body)
        for name in re.findall(DECLARED, body):
            assert not re.fullmatch(ANONYMOUS, name), (module, name)
            assert words.count(name) > 1, (module, name)


@every_case
def test_the_users_text_changes_nothing(design):
    columns = [each.replace(name=f"*/ mass {n}") for n, each in enumerate(design.scaling.columns)]
    labels = [f"`label {n}" for n in range(len(design.labels))]
    renamed = design.replace(
        scaling=design.scaling.replace(columns=columns), labels=labels, positive=labels[-1]
    )
    assert emit(renamed).verilog == emit(design).verilog


@pytest.mark.parametrize(
    ("design", "options", "file"),
    [
        (CASES["fur-programmable-signed"], {"axi": True}, "classifier_axi.v"),
        (CASES["cgp"], {"axi": True}, "classifier_axi.v"),
        (CASES["fur-fixed"], {"lean": "both"}, "classifier.v"),
        (CASES["fur-smallest"], {"harden": 3}, "classifier.v"),
        (join(framed(8, 3), level_detector(2)), {}, "classifier_triggered.v"),
        (
            CASES["cgp"].replace(
                framing=Framing(rate_hz=1, window=CASES["cgp"].takes.samples, hop=2)
            ),
            {"buffer": True},
            "classifier_buffered.v",
        ),
    ],
)
def test_so_have_those_of_the_other_exports(design, options, file, tmp_path):
    evolith.export(design, tmp_path, **options)
    assert_described((tmp_path / file).read_text())
