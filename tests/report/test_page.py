"""That a page can be read by someone who has never seen evolith."""

import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import evolith
from evolith.data.dataset import Dataset
from evolith.report import learning
from evolith.report.fault_plots import rate_axis
from evolith.report.page import Facts, Grid, Items, Section, render

X = np.random.default_rng(0).normal(size=(400, 3))
DATA = Dataset.from_arrays(X, np.where(X[:, 0] + X[:, 1] > 0, "up", "down"))


@pytest.fixture(scope="module")
def svm():
    return evolith.fit(DATA, model="svm", kernel="linear")


def test_a_term_is_defined_once_where_it_first_stands():
    sections = [Section("A", ["plain", "an SVM"]), Section("B", [Grid([["SVM", "AUC"]])])]
    page = render("title", "a scorecard", [], sections)
    assert re.findall("<dt>(.*?)</dt>", page) == ["scorecard", "SVM", "AUC"]
    assert page.index("an SVM") < page.index("<dt>SVM") < page.index(">B</h2>")


def test_every_kind_of_block_keeps_text_as_text():
    odd = "<i>`x`"
    blocks = [odd, Items([odd] * 70), Grid([[odd], [odd]], odd), Facts({odd: odd})]
    page = render(odd, odd, [(odd, odd)], [Section(odd, blocks)] * 5, {odd: odd})
    assert "<i>" not in page and "<code>" not in page


def test_the_first_screen_answers_what_an_engineer_asks(svm, tmp_path):
    score = evolith.write_report(svm, DATA, tmp_path / "page.html", hardware=False).score
    page = Path(tmp_path, "page.html").read_text()
    first = page[: page.index("<h2")]
    answers = dict(re.findall("<dt>(.*?)</dt> <dd>(.*?)</dd>", first))
    assert "takes a row of 3 values" in first and "linear SVM" in answers["What is inside"]
    assert f"{100 * score.accuracy:.1f} %" in answers["How well"]
    assert "100 held-out examples" in answers["On what data"]
    assert "Not measured" in answers["At what cost"] and "Not checked" in answers["Verified"]
    plots = re.findall(r'<figure class="plot">.*?</figure>', page, re.DOTALL)
    assert plots and all("<figcaption>" in plot for plot in plots)


def test_an_svms_penalties_are_a_table_and_no_curve(svm):
    method, table = learning.section(svm).blocks
    assert [row[0] for row in table.rows[1:]] == ["0.01", "0.1", "1"]
    (chosen,) = (row[0] for row in table.rows if row[-1] == "chosen")
    assert f"C = {chosen}," in method


def test_rates_of_a_wide_range_each_get_a_label():
    axes = Figure().add_subplot()
    assert rate_axis(axes, [0, 0.001, 0.05, 0.1], 1000).tolist() == [0, 1, 2, 3]
    labels = [label.get_text() for label in axes.get_xticklabels()]
    assert labels == ["0 %\n(0)", "0.1 %\n(1)", "5 %\n(50)", "10 %\n(100)"]
    assert rate_axis(axes, [0, 0.01, 0.1], 1000).tolist() == [0, 0.01, 0.1]
