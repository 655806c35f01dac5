"""What `export` and `energy` share about the microcontroller."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from evolith.cli.common import print_json, print_lines

if TYPE_CHECKING:
    from evolith.evo.boost.low_memory import Budget
    from evolith.flows.msp430 import Msp430Energy, Msp430Training

TrainerExamples = Annotated[
    int | None, Option(min=1, metavar="N", help="Examples that the C trainer holds. [default: 200]")
]
TrainerColumns = Annotated[
    int | None, Option(min=1, metavar="N", help="Features of each that it keeps. [default: 8]")
]


def trainer_budget(examples: int | None, columns: int | None) -> "Budget | None":
    from evolith.evo.boost.low_memory import Budget

    if examples is None and columns is None:
        return None
    return Budget(examples or Budget().examples, columns or Budget().columns)


def print_cycles(result: "Msp430Energy | Msp430Training", as_json: bool) -> None:
    from evolith.report import msp430

    if as_json:
        print_json(result)
        return
    print(msp430.headline(result))
    print_lines(msp430.lines(result))
    print(msp430.conditions(result))
