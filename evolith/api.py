"""The Python API. Each name is also an attribute of `evolith`."""

from inspect import isfunction

from evolith.boards.device import open_board
from evolith.data.dataset import Dataset
from evolith.data.inputs import TableFile, load, save
from evolith.data.public_data import fetch_data, list_data
from evolith.data.windows import windows, write_windows
from evolith.errors import CheckError, EvolithError, InputError, ToolError
from evolith.evo.boost.low_memory import Budget as TrainerBudget
from evolith.faults.campaign import faults
from evolith.faults.critical import single_faults, upsets
from evolith.flows.approximation import at_level
from evolith.flows.build import build
from evolith.flows.energy import energy
from evolith.flows.export import export
from evolith.flows.msp430 import msp430_energy, msp430_training
from evolith.flows.score import predict, score
from evolith.flows.stage_energy import feature_energy
from evolith.flows.verify import verify
from evolith.model.design import Design
from evolith.report.demo import demo
from evolith.report.design import write_report
from evolith.report.doctor import diagnose
from evolith.report.faults import write_campaign
from evolith.report.studies.output import write_study
from evolith.search.estimators import (
    AutoClassifier,
    BoostClassifier,
    CgpClassifier,
    FurClassifier,
    SvmClassifier,
)
from evolith.search.fit import Interrupted, fit
from evolith.search.folds import cross_validation
from evolith.search.front import design_at
from evolith.search.imported import from_sklearn
from evolith.search.resize import resize
from evolith.studies.runner import study
from evolith.synth.energy_tables import characterize, energy_table
from evolith.tools.parallel import cluster
from evolith.tools.progress import shown as show_progress
from evolith.tools.quiet import quiet

__all__ = [
    "AutoClassifier",
    "BoostClassifier",
    "CgpClassifier",
    "CheckError",
    "Dataset",
    "Design",
    "EvolithError",
    "FurClassifier",
    "InputError",
    "Interrupted",
    "SvmClassifier",
    "TableFile",
    "ToolError",
    "TrainerBudget",
    "at_level",
    "build",
    "characterize",
    "cluster",
    "cross_validation",
    "demo",
    "design_at",
    "diagnose",
    "energy",
    "energy_table",
    "export",
    "faults",
    "feature_energy",
    "fetch_data",
    "fit",
    "from_sklearn",
    "list_data",
    "load",
    "msp430_energy",
    "msp430_training",
    "open_board",
    "predict",
    "resize",
    "save",
    "score",
    "show_progress",
    "single_faults",
    "study",
    "upsets",
    "verify",
    "windows",
    "write_campaign",
    "write_report",
    "write_study",
    "write_windows",
]

# Each function keeps libraries' warnings from its caller. Pickle finds the wrapper by its module.
for _name in __all__:
    if isfunction(_function := globals()[_name]) and _function not in (cluster, show_progress):
        globals()[_name] = quiet()(_function)
        globals()[_name].__module__ = __name__
