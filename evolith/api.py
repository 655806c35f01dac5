"""The Python API. `evolith` reads these imports, and makes each only when its name is used."""

from evolith.boards.device import open_board
from evolith.campaigns.modes import faults, single_faults, upsets
from evolith.data.dataset import Dataset
from evolith.data.inputs import TableFile, load, save
from evolith.data.public_data import fetch_data, list_data
from evolith.data.windows import windows, write_windows
from evolith.errors import CheckError, EvolithError, InputError, ToolError
from evolith.evo.boost.low_memory import Budget as TrainerBudget
from evolith.flows.approximation import at_level
from evolith.flows.build import build
from evolith.flows.energy import energy
from evolith.flows.export import export
from evolith.flows.front import design_at, front
from evolith.flows.msp430 import msp430_energy, msp430_training
from evolith.flows.score import explain, predict, score
from evolith.flows.stage_energy import feature_energy
from evolith.flows.threshold import threshold
from evolith.flows.triggered import join
from evolith.flows.verify import verify
from evolith.model.design import Design
from evolith.report.circuit_faults import write_circuit_faults
from evolith.report.demo import demo
from evolith.report.design import write_report
from evolith.report.doctor import diagnose
from evolith.report.faults import write_campaign
from evolith.report.studies.output import write_study
from evolith.search.estimators import ESTIMATORS
from evolith.search.fit import Interrupted, fit
from evolith.search.folds import cross_validation
from evolith.search.imported import from_sklearn
from evolith.search.resize import resize
from evolith.studies.runner import study
from evolith.synth.energy_tables import characterize, energy_table
from evolith.synth.user_circuit import Verilog
from evolith.tools.parallel import cluster
from evolith.tools.progress import shown as show_progress

__all__ = [
    "CheckError",
    "Dataset",
    "Design",
    "EvolithError",
    "InputError",
    "Interrupted",
    "TableFile",
    "ToolError",
    "TrainerBudget",
    "Verilog",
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
    "explain",
    "export",
    "faults",
    "feature_energy",
    "fetch_data",
    "fit",
    "from_sklearn",
    "front",
    "join",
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
    "threshold",
    "upsets",
    "verify",
    "windows",
    "write_campaign",
    "write_circuit_faults",
    "write_report",
    "write_study",
    "write_windows",
]

__all__ += list(ESTIMATORS)
globals().update(ESTIMATORS)
