"""Applying `--lean` to a design."""

from typing import get_args

from evolith.errors import InputError
from evolith.model.bounds import Lean
from evolith.model.design import Design
from evolith.model.lean import LeanDesign, TrimmedPort


def made_lean(design: Design, lean: Lean | None) -> Design:
    """Choose the form first, since a programmable circuit may come to read any bit."""
    if lean is None:
        return design
    if lean not in get_args(Lean):
        raise InputError(f"--lean: {lean!r} is not one of {', '.join(get_args(Lean))}")
    if design.detector:
        raise InputError("--lean does not apply to a design behind a detector")
    trimmed = None
    if lean != "register":
        from evolith.cost.buffer import stored_bits  # with every estimate

        kept = stored_bits(design) or (0,)  # Verilog has no port of no bits
        trimmed = TrimmedPort(words=design.takes.words, samples=design.takes.samples, kept=kept)
    fields = {name: getattr(design, name) for name in Design.model_fields}
    return LeanDesign(**fields, leaves_out=lean, trimmed=trimmed)
