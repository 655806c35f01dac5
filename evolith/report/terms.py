"""The terms that reports use, each with its meaning. A page defines one where it first stands."""

import re
from collections.abc import Mapping

# Short enough to stand beside a figure on the terminal.
FIGURES = {
    "weighted accuracy": "accuracy, with each example counted at its class's weight",
    "balanced accuracy": "the mean, over the classes, of each one's share decided right",
    "95 % interval": "where the true figure probably lies, given this much data",
    "sensitivity": "the share of a class's real cases that are found",
    "specificity": "the share of all other cases that are not taken for that class",
    "predictivity": "the share of the detections that are right",
    "F1": "the harmonic mean of sensitivity and predictivity; 1 is perfect",
    "AUC": "how well the scores rank the classes; 1 is perfect, 0.5 is chance",
    "switching energy": "spent in charging the wires and pins that gates drive",
    "internal energy": "spent inside the cells as they switch",
    "clock energy": "spent by the clock's pulses, at flip-flops and clock gates",
    "leakage": "drawn all the time, whether or not anything switches",
    "dynamic energy": "all the energy but the leakage",
    "wrapper": "the input and output registers and the valid/ready handshake",
    "energy table": "energies measured once for each operator, and added up",
    "feature quality": "the share of the reference features' variance that is matched",
}
FAULTS = {
    "stuck net": "a wire that stays at 0 or at 1, whatever drives it",
    "exposed": "allowed to be faulty in this experiment",
    "protected": "assumed never to be faulty, as if built from hardened cells",
    "voter": "the part that adds up the votes and picks the class",
    "published method": "the training algorithm of the paper that this kind of classifier is from",
    "upset": "one flip of one flip-flop, as radiation can cause",
    "fault coverage": "the share of the faults tried that change some output",
    "feeds": "for a net that has only a number, the nearest named signal that it drives",
    "TMR": "triple modular redundancy: three copies of a circuit, and a majority vote",
    "NAND equivalent": "the area of one two-input NAND gate",
    "mutual information": "how much the output tells of the true class; 0 bits is nothing",
    "mean relative": "the mean of each error divided by the magnitude of the right value",
}
_OTHERS = {
    "the fit": "the run of `evolith fit` that searched for this circuit",
    "the model": "the bit-exact software version of the circuit, from which its scores come",
    "held-out": "set aside before training, and used neither to train nor to choose the circuit",
    "validation": "scoring on parts of the training data, set aside in turn, to choose a design",
    "subject": "the person, or other group, that an example comes from",
    "window": "a stretch of consecutive samples with one label; each is one example",
    "window buffer": "the memory that holds samples until their window is complete",
    "fold": "one of several parts of the data, each of which is held out in turn",
    "fixed form": "the trained values are constants in the logic",
    "programmable form": "the trained values are in registers, which a write port can change",
    "gates": "two-input gates and inverters, as Yosys counts them; flip-flops are counted apart",
    "before layout": "from a cell library's tables, without placement, routing or clock buffers",
    "glitches": "brief extra toggles, while signals settle through gates of unequal delay",
    "vector": "one set of input values, as a simulation applies it to the circuit",
    "scorecard": "each class adds up whole points for simple tests, and the highest total wins",
    "boosted tree": "a few comparisons that vote; each tree is trained on the others' errors",
    "FUR": "functional unit rows: each row is an AND of comparisons that votes for a class",
    "SVM": "support vector machine: a classifier trained to leave a wide margin between classes",
    "RBF": "radial basis function: a measure of nearness that falls off with distance",
    "GP": "genetic programming: a search that evolves formulas",
    "gene": "one term of an evolved formula",
    "CGP": "Cartesian genetic programming: a search that mutates a network of operators or gates",
    "voting table": "a look-up table whose output is a vote for a class",
    "hidden table": "a look-up table that only feeds other tables",
    "leaky average": "a running average in which old samples fade, with the stated time constant",
    "hysteresis": "a lower threshold for ending an alarm than for raising it, against chatter",
    "annotation": "the data set's own mark of a beat and its class",
    "annealing": "a random search that accepts fewer changes for the worse as it goes on",
    "teacher": "a large floating-point model, whose answers the circuit is trained to copy",
    "backfitting": "improving one part at a time, while the others stay as they are",
    "greedy selection": "adding, one at a time, the term that helps most",
}
TERMS = FIGURES | FAULTS | _OTHERS
_LONGEST_GLOSSED = 16  # letters of a figure


def terms_in(text: str, among: Mapping[str, str] = TERMS) -> dict[str, str]:
    """Those that stand in it, in their order there."""
    found = {term: re.search(rf"\b{re.escape(term)}s?\b", text, re.IGNORECASE) for term in among}
    places = {term: match.start() for term, match in found.items() if match}
    return {term: among[term] for term in sorted(places, key=places.__getitem__)}


def glossed(lines: Mapping[str, str]) -> dict[str, str]:
    """Named figures for the terminal. A short one gets the meaning of any term in its name."""
    short = {name: value for name, value in lines.items() if len(value) <= _LONGEST_GLOSSED}
    width = max(map(len, short.values()), default=0)
    return dict(lines) | {
        name: f"{value:<{width}}  ({meaning})"
        for name, value in short.items()
        for meaning in terms_in(name, FIGURES).values()
    }
