"""The whole flow on the breast cancer data that scikit-learn ships."""

import re
import tempfile
from pathlib import Path

from evolith.campaigns.campaign import faults
from evolith.data.builtin import breast_cancer_csv
from evolith.data.inputs import save
from evolith.flows.export import export, export_folder
from evolith.hw.verilog import DEFAULT_NAME
from evolith.model.design import Design
from evolith.report import faults as fault_report
from evolith.report.design import write_report
from evolith.report.page import Section
from evolith.report.summary import Findings
from evolith.search.fit import fit
from evolith.synth.regions import fault_netlist
from evolith.tools import programs
from evolith.tools.files import AnyPath, write_text
from evolith.tools.result_folder import ResultFolder

DEMO_GATES = 20
_TITLE = "Breast cancer, as a circuit"
_DESIGNS = ("breast_cancer.json", "breast_cancer_trees.json")
_CREDIT = Section(
    "Data",
    [
        "Wisconsin Diagnostic Breast Cancer, by Wolberg, Street and Mangasarian (CC BY 4.0), "
        "as scikit-learn ships it."
    ],
)


def demo(folder: AnyPath = "evolith-demo", *, jobs: int = 1) -> Findings:
    """Write the table, a design, its Verilog and `report.html` into `folder`."""
    result = _demo_folder(Path(folder))
    result.check(["breast_cancer.csv", *_DESIGNS, "report.html", f"rtl/{DEFAULT_NAME}.v"])
    with tempfile.TemporaryDirectory(prefix="evolith-") as work:
        findings = _run(Path(work), jobs)
        files = filter(Path.is_file, Path(work).rglob("*"))
        result.write({str(file.relative_to(work)): file.read_bytes() for file in files})
    return findings


def _demo_folder(folder: Path) -> ResultFolder:
    page, rtl = folder / "report.html", export_folder(folder / "rtl")
    # Only the page tells the demo's designs and Verilog from a user's.
    if not (page.is_file() and _TITLE.encode() in page.read_bytes()):
        return ResultFolder(folder, "demo", {})
    marks = {f"rtl/{name}": mark for name, mark in rtl.marks.items()}
    marks[f"rtl/{rtl.manifest.name}"] = b""
    marks["breast_cancer.csv"] = rb"\A%b\Z" % re.escape(breast_cancer_csv().encode())
    marks[page.name] = _TITLE.encode()
    return ResultFolder(folder, "demo", marks | dict.fromkeys(_DESIGNS, b'"evolith-design"'))


def _run(folder: Path, jobs: int) -> Findings:
    table = Path(folder, "breast_cancer.csv")
    write_text(table, breast_cancer_csv())
    # It is smaller than the default array, whose campaign would take several times as long.
    array = fit(table, model="boost", trees=10, input_bits=6)
    programs.require("yosys")  # if it must be installed, then before the thread starts
    with programs.beside(lambda: fault_netlist(array)):  # the campaign finds it in the cache
        design = fit(table, max_gates=DEMO_GATES, jobs=jobs)
    for each, name in zip((design, array), _DESIGNS, strict=True):
        save(each, Path(folder, name))
    export(design, Path(folder, "rtl"))
    extra = [_fault_curve(array, table), _CREDIT]
    return write_report(design, table, Path(folder, "report.html"), title=_TITLE, extra=extra)


def _fault_curve(array: Design, table: Path) -> Section:
    campaign = faults(array, table, rates=(0, 0.01, 0.03, 0.05), instances=3, tmr=False)
    introduction = (
        f"This section is about a second circuit, of {array.classifier.summary()}, whose values "
        "are in registers. So a chip with stuck nets can be trained again around them."
    )
    picture, figures = fault_report.section(campaign).blocks
    return Section(
        "When gates break", [introduction, picture, figures, *fault_report.notes(campaign)]
    )
