"""The programmable engine at each level, beside the datapath of the same model, on MIT-BIH."""

import evolith
from benchmarks import signals
from benchmarks.common import show
from benchmarks.gp_ecg import features_nj, fitted


def main() -> None:
    """A small model, since the engine takes long to synthesize."""
    train, test = signals.mitbih()
    search = {"components": 4, "genes": 3, "gene_depth": 4, "generations": 100}
    engine = fitted(train, levels=[1], penalty=1, **search)
    for level in engine.stages[0].levels:
        design, what = evolith.at_level(engine, level.genes), f"{level.genes} genes"
        show(f"{what}, feature quality", 100 * evolith.score(design, test).feature_quality, "%")
        show(f"{what}, energy of the engine", features_nj(design, test), "nJ")
    show("energy of the datapath", features_nj(engine.in_form("fixed"), test), "nJ")
