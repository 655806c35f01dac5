"""The Python API. Each name is also an attribute of `evolith`."""

from evolith.data.dataset import Dataset
from evolith.errors import CheckError, EvolithError, InputError, ToolError
from evolith.flows.doctor import diagnose
from evolith.flows.energy import energy
from evolith.flows.estimator import FurClassifier
from evolith.flows.export import export
from evolith.flows.fit import fit
from evolith.flows.inputs import TableFile, load, save
from evolith.flows.score import predict, score
from evolith.flows.verify import verify
from evolith.model.design import Design
from evolith.report.demo import demo
from evolith.report.design import write_report
from evolith.tools.progress import shown as show_progress

__all__ = [
    "CheckError",
    "Dataset",
    "Design",
    "EvolithError",
    "FurClassifier",
    "InputError",
    "TableFile",
    "ToolError",
    "demo",
    "diagnose",
    "energy",
    "export",
    "fit",
    "load",
    "predict",
    "save",
    "score",
    "show_progress",
    "verify",
    "write_report",
]
