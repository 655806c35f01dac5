"""The families' declared options, as those of `evolith fit`."""

from collections.abc import Iterator
from inspect import Parameter
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from typer.core import TyperCommand

from evolith.cli.common import hertz, nanowatts, picojoules
from evolith.families import feature_families, models
from evolith.families.option import Option, flag_of
from evolith.families.settings import Settings

_QUANTITIES = {
    "hz": ("HZ", hertz),
    "pj": ("ENERGY", picojoules),
    "nw": ("POWER", nanowatts),
    "um2": ("UM2", None),
}


def parameters() -> dict[str, Parameter]:
    """Each is None unless it is given, so that a family can tell which were."""
    found: dict[str, Parameter] = {}
    for _, owner in _sections():
        for name, option in owner.declared().items():
            if name not in found and name != "jobs":  # a command uses more cores than a function
                found[name] = Parameter(
                    name, Parameter.KEYWORD_ONLY, default=None, annotation=_annotation(option)
                )
    return found


class GroupedHelp(TyperCommand):
    """Each option stands under the first family that takes it, and any that means another thing."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        records = {each.name: each.get_help_record(ctx) for each in self.get_params(ctx)}
        with formatter.section("Arguments"):
            formatter.write_dl([records.pop("data")])
        with formatter.section("Options"):
            declared = parameters()
            own = [name for name in records if name not in declared]
            formatter.write_dl([records.pop(name) for name in own])
        told: set[tuple[str, str]] = set()
        for heading, owner in _sections():
            rows, shared = [], []
            for name, option in owner.declared().items():
                if name not in declared or (owner is not Settings and name in Settings.declared()):
                    continue
                if (name, option.help) in told:
                    shared.append(flag_of(name))
                else:
                    rows.append(records.pop(name, None) or (flag_of(name), _help(option)))
                    told.add((name, option.help))
            with formatter.section(heading):
                if rows:
                    formatter.write_dl(rows)
                if shared:
                    formatter.write_text(f"Also {', '.join(shared)}.")


def _sections() -> Iterator[tuple[str, type[Settings]]]:
    yield "Any model", Settings
    for flag, families in (("--model", models()), ("--features", feature_families())):
        for name, family in families.items():
            yield f"{flag} {name}. {str(family.__doc__).splitlines()[0].rstrip('.')}", family


def _annotation(option: Option) -> Any:
    """Typer reads numbers, switches and paths. The rest stays text for the option to check."""
    is_union = get_origin(option.kind) in (Union, UnionType)
    kind, *others = (
        [k for k in get_args(option.kind) if k is not NoneType] if is_union else [option.kind]
    )
    flag, metavar, parser = flag_of(option.name), option.metavar, None
    if option.unit:
        metavar, parser = _QUANTITIES[option.unit]
    elif kind is Path:
        metavar = "FILE"
    elif kind == tuple[Path, ...]:
        repeated = typer.Option(flag, help=_help(option), metavar="FILE")
        return Annotated[list[Path] | None, repeated]
    elif get_origin(kind) is Literal:
        metavar = "|".join(get_args(kind))
    elif option.default is True:
        flag += f"/--no-{flag[2:]}"
    is_plain = kind in (int, float, bool, Path) and not others and option.metavar != "SHARE"
    typed = kind if is_plain else str
    return Annotated[
        typed | None, typer.Option(flag, help=_help(option), metavar=metavar, parser=parser)
    ]


def _help(option: Option) -> str:
    default = "on" if option.default is True else option.automatic or option.default
    if isinstance(default, float):
        default = f"{default:g}"
    return f"{option.help} [default: {default}]" if default else option.help
