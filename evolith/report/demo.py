"""The whole flow on the breast cancer data that scikit-learn ships."""

from pathlib import Path

from evolith.data.builtin import breast_cancer_csv
from evolith.flows.export import export
from evolith.flows.faults.campaign import faults
from evolith.flows.fit import fit
from evolith.flows.inputs import save
from evolith.report import faults as fault_report
from evolith.report.design import Findings, write_report
from evolith.report.page import Section
from evolith.tools.files import AnyPath, write_text

_CREDIT = Section(
    "Data",
    [
        "Wisconsin Diagnostic Breast Cancer, by Wolberg, Street and Mangasarian (CC BY 4.0), "
        "as scikit-learn ships it."
    ],
)


def demo(folder: AnyPath = "evolith-demo", *, jobs: int = 1) -> Findings:
    """Write the table, a design, its Verilog and `report.html` into `folder`."""
    table = Path(folder, "breast_cancer.csv")
    write_text(table, breast_cancer_csv())
    design = fit(table, max_gates=64, jobs=jobs)
    save(design, Path(folder, "breast_cancer.json"))
    export(design, Path(folder, "rtl"))
    title = "Breast cancer, as a circuit"
    extra = [_fault_curve(table), _CREDIT]
    return write_report(design, table, Path(folder, "report.html"), title=title, extra=extra)


def _fault_curve(table: Path) -> Section:
    """On a smaller array than the default, which would take several times as long."""
    array = fit(table, model="boost", trees=10, input_bits=6)
    save(array, table.with_name("breast_cancer_trees.json"))
    campaign = faults(array, table, rates=(0, 0.01, 0.03, 0.05), instances=3, tmr=False)
    introduction = (
        f"A second circuit, of {array.classifier.summary()}, on chips with stuck nets: loaded "
        "unaware of them, retrained on the chip as in the paper, and retrained by our method."
    )
    return Section("When gates break", [introduction, *fault_report.section(campaign).blocks])
