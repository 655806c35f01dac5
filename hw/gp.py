"""The two accelerators for GP features."""

from evolith.hw.circuit import AnyCircuit, build
from evolith.hw.gp_datapath import GpDatapath
from evolith.hw.gp_engine import GpEngine
from evolith.model.stage import Form
from evolith.model.stages.gp import GpFeatures


@build.register
def _circuit(stage: GpFeatures, form: Form) -> AnyCircuit:
    return GpDatapath(stage, form) if form == "fixed" else GpEngine(stage, form)
