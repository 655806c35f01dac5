"""The two accelerators for GP features."""

from evolith.hw.circuit import AnyCircuit, build
from evolith.hw.gp_datapath import GpDatapath
from evolith.hw.gp_engine import GpEngine
from evolith.model.gp import GpFeatures
from evolith.model.stage import Form


@build.register
def _circuit(stage: GpFeatures, form: Form) -> AnyCircuit:
    return GpDatapath(stage, form) if form == "fixed" else GpEngine(stage, form)
