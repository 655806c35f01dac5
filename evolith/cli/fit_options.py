"""The options that `evolith fit` hands on as they are, by who takes them.

Each is None unless it is given, so that its default is stated once, in the `Options` that has it.
"""

from typing import Annotated, Any

from typer import Option

from evolith.cli.characterize import TableOption
from evolith.cli.common import FormOption, Liberty, hertz, picojoules


def _option(kind: type, help: str, *names: str, **details: Any) -> Any:
    return Annotated[kind | None, Option(*names, help=help, **details)]


def _energy(name: str, help: str) -> Any:
    return _option(float, help, name, metavar="ENERGY", parser=picojoules)


_ANY_MODEL = {
    "positive": _option(str, "The class to detect. [default: the rarest]", metavar="LABEL"),
    "holdout": _option(float, "The share kept for scoring; 0 trains on all. [default: 0.25]"),
    "folds": _option(
        str,
        "Also cross-validate the whole fit: so many folds, or one a subject.",
        metavar="N|subjects",
    ),
    "objective": _option(
        str,
        "What to optimise. [default: an accuracy in which rare classes weigh more]",
        metavar="accuracy|balanced",
    ),
    "rate_hz": _option(
        float, "The sampling rate, if the data lacks it.", "--rate", metavar="HZ", parser=hertz
    ),
    "input_bits": _option(int, "Bits of each input. [default: 8, or what a heavy tail needs]"),
    "form": FormOption,
    "paper": _option(bool, "The published algorithm, to the letter.", "--paper"),
    "generations": _option(int, "The most to run; with --paper, exactly this many."),
}
_BUDGET = {
    "max_energy_pj": _energy(
        "--max-energy", "The most for a decision, such as 5pJ. Synthesis confirms it."
    ),
    "max_gates": _option(int, "The most gates. Synthesis confirms it."),
    "clock_hz": _option(
        float,
        "A clock that the circuit must meet, such as 12MHz. Synthesis confirms it.",
        "--clock",
        metavar="HZ",
        parser=hertz,
    ),
    "liberty": Liberty,
    "table": TableOption,
}
_FUR = {
    "rows": _option(int, "FUR: rows for each class. [default: 10]"),
    "units": _option(int, "FUR: comparisons in a row. [default: 4]"),
}
_BOOSTING = {
    "trees": _option(int, "Boosting: the most trees."),
    "nodes": _option(int, "Boosting: nodes of a tree; 1 is a stump."),
    "weight_bits": _option(int, "Boosting: bits of a tree's weight. [default: 8]"),
}
_CGP = {
    "budgets": _option(int, "CGP: log-spaced energy budgets to search under. [default: 7]"),
    "restarts": _option(int, "CGP: runs at each budget. [default: 16; fewer with many classes]"),
    "window_registers": _option(int, "CGP: the longest sliding window. [default: 32]"),
    "predictors": _option(
        bool,
        "CGP: judge offspring on a few evolved examples. [default: on]",
        "--predictors/--no-predictors",
    ),
}
_SVM = {
    "kernel": _option(str, "SVM: linear, poly (second order) or rbf. [default: rbf]"),
    "support_vectors": _option(int, "SVM: most centres of an RBF machine. [default: 64]"),
    "penalty": _option(float, "SVM: the penalty C. [default: chosen by validation]"),
    "operand_bits": _option(int, "SVM: bits of each multiplied input. [default: 8]"),
}
_REFERENCE_FEATURES = {
    "components": _option(int, "dwt-pca: principal components. [default: 20]"),
    "bands": _option(int, "bands: band-pass filters a channel. [default: 8]"),
    "band_hz": _option(float, "bands: the width of each. [default: 3]"),
    "epoch_seconds": _option(float, "bands: the length of an epoch. [default: 3]"),
    "epoch_hop": _option(float, "bands: seconds from one epoch to the next. [default: 1]"),
    "log_bands": _option(bool, "bands: give the logarithm of each sum.", "--log-bands"),
    "reference_quality": _option(
        float, "bands, dwt-pca: the feature quality that sets the circuit's bits. [default: 0.99]"
    ),
}
_GP = {
    "reference": _option(
        str, "GP: what to approximate: dwt-pca or bands. [default: dwt-pca for beats, else bands]"
    ),
    "genes": _option(int, "GP: the most genes of a feature; by information, of all. [default: 10]"),
    "gene_depth": _option(
        int, "GP: the most levels of a gene, the root included. [default: 8; with --paper 4]"
    ),
    "primitives": _option(str, "GP: some of add,sub,mul,square,sqrt,log,exp. [default: all]"),
    "population": _option(
        int, "GP: individuals in a generation. [default: 500; by information 100]"
    ),
    "feature_energy_pj": _energy(
        "--feature-energy", "GP: a budget for the features' estimated dynamic energy, such as 1nJ."
    ),
    "feature_cost": _option(str, "GP: what to save: energy, or an MSP430's cycles."),
    "feature_cycles": _option(int, "GP: the most MSP430 cycles for the features, on average."),
    "levels": _option(
        str, "GP: lower gene counts that the engine can be turned down to, such as 2,5."
    ),
    "fitness": _option(
        str,
        "GP: rmse, or information (with the class; no reference). [default: information within a "
        "quarter of the reference's energy; rmse once another GP option shapes the features]",
    ),
    "feature_count": _option(int, "CGP: how many features it makes. [default: 6]"),
}

HANDED_ON = _ANY_MODEL | _BUDGET | _FUR | _BOOSTING | _CGP | _SVM | _REFERENCE_FEATURES | _GP
