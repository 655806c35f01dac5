"""Limits and choices that stages and options share. It imports nothing heavy, for `--help`."""

from typing import Literal

Form = Literal["fixed", "programmable"]
Lean = Literal["register", "bits", "both"]  # left out: the input register, or the unread input bits
Kernel = Literal["linear", "poly", "rbf"]
NamedObjective = Literal["accuracy", "balanced"]

MAX_TREE_NODES = 10
MAX_LUT_INPUTS = 6
MAX_LUT_PIPELINE = 16  # ranks of registers in a network of look-up tables
MAX_WINDOW = 32  # registers of a sliding window
MOST_OPERAND_BITS = 12  # of an SVM's products
HARDENED_AREA = 1.5  # by default, as a multiple of the plain circuit's
