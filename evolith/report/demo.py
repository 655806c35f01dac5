"""The whole flow on the breast cancer data that scikit-learn ships."""

from pathlib import Path

from evolith.data.builtin import breast_cancer_csv
from evolith.flows.export import export
from evolith.flows.fit import fit
from evolith.flows.inputs import save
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


def demo(folder: AnyPath = "evolith-demo") -> Findings:
    """Write the table, a design, its Verilog and `report.html` into `folder`."""
    table = Path(folder, "breast_cancer.csv")
    write_text(table, breast_cancer_csv())
    design = fit(table)
    save(design, Path(folder, "breast_cancer.json"))
    export(design, Path(folder, "rtl"))
    title = "Breast cancer, as a circuit"
    return write_report(design, table, Path(folder, "report.html"), title=title, extra=[_CREDIT])
