"""`evolith front`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from evolith.cli.common import DesignPath, Json, print_json, print_lines
from evolith.errors import InputError
from evolith.report.terms import FAULTS, FIGURES, terms_in
from evolith.report.wording import confirmation

if TYPE_CHECKING:
    from evolith.model.design import Design


def front(
    design: DesignPath,
    point: Annotated[int | None, Option(metavar="N", help="The point to save with -o.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OTHER", help="Where to save that point.")
    ] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw it, as .png or .svg.")] = None,
    as_json: Json = False,
) -> None:
    """Show a fit's trade-off between energy and accuracy, or save another point of it."""
    from evolith.data.inputs import load, save
    from evolith.flows.front import design_at, front, front_of
    from evolith.report.front import write_plot
    from evolith.tools.files import check_output

    if (point is None) != (output is None):
        raise InputError("--point and -o go together")
    for path in filter(None, (output, plot)):
        check_output(path, design)
    fitted = load(design)
    shown = fitted if point is None else design_at(fitted, point)
    points = front(shown)
    if plot:
        write_plot(shown, plot)
    if output:
        save(shown, output)
    assert fitted.training and shown.training
    confirmed = shown.training.confirmed
    if fitted.training.confirmed and not confirmed:
        print("This point may be over the fit's budget: it was not confirmed.", file=sys.stderr)
    if as_json:
        scale = front_of(shown).model_dump(include={"measure", "trivial", "held_out_trivial"})
        print_json({"front": points, "design": output or design, **scale})
    elif output:
        print(f"Saved {output}: {shown.summary()}.")
        if confirmed:
            print(confirmation(confirmed, shown.takes.samples))
    else:
        print_front(shown)


def print_front(design: "Design") -> None:
    from evolith.report.front import caption, rows

    print_table(caption(design), rows(design))


def print_table(caption: str, table: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    print(caption)
    for row in table:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())


def print_terms(*said: object) -> None:
    """The meanings of the measures and the terms of faults that stand in what was printed."""
    if terms := terms_in(str(said), FIGURES | FAULTS):
        print("Terms:")
        print_lines(terms)
