"""The option `--harden [AREA]` of `export` and `faults`, and what `export` says of it."""

import re
from typing import Annotated, Any

from typer import Option
from typer.core import TyperCommand

from evolith.cli.common import print_table
from evolith.model.bounds import HARDENED_AREA

Harden = Annotated[
    float | None,
    Option(
        metavar="[AREA]",
        help="Triplicate the most critical logic, within this multiple of the area. "
        f"[default AREA: {HARDENED_AREA}]",
    ),
]
_AREA = re.compile(r"-?[\d.,]+[x%]?")  # or a try at one, which is then refused as such


class OptionalArea(TyperCommand):
    """Typer has no option whose value may be left out, so a bare --harden is given one here."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = [
            f"{word}={HARDENED_AREA}" if word == "--harden" and not _AREA.fullmatch(after) else word
            for word, after in zip(args, [*args[1:], ""], strict=False)
        ]
        return super().parse_args(ctx, given)


def print_hardening(hardening: dict[str, Any], *, has_data: bool) -> None:
    from evolith.hw.interface import hardening_table

    print(
        f"Triplicated gates: {hardening['triplicated_gates']:,}. Triplicated flip-flops: "
        f"{hardening['triplicated_flip_flops']:,}. Voters: {hardening['voters']:,}.",
        f"The proof's verdict is {hardening['claim']}.",
        f"Each net was stuck at 0 and at 1, on {hardening['decisions']:,} {hardening['basis']}.",
        "The table sums the decisions that those faults change. Its last column is the whole chip.",
        "The two before it leave out the regions that `faults` protects, such as the registers.",
        "'voters exposed' still counts the voters that guard those regions, so it can rise.",
        sep="\n",
    )
    print_table(hardening_table(hardening))
    if not has_data:
        print("To rank the nets on real examples, name your data after the design.")
