"""Options that are declared once: their type, default, limits and help.

The command line reads these declarations for `--help`, so nothing heavy is imported until a value
is checked.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, Self, dataclass_transform

from evolith.errors import InputError

_UNIT = re.compile(r"_(pj|nw|um2|(?<=clock_)hz|(?<=rate_)hz)$")


def flag_of(name: str) -> str:
    """On the command line a quantity's unit goes with its value, and not with its name."""
    return "--" + _UNIT.sub("", name).replace("_", "-")


def fraction_of(flag: str, text: str, expected: str) -> float:
    """`3%`, or the fraction `0.03`."""
    found = re.fullmatch(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)\s*(%?)\s*", text)
    if not found:
        raise InputError(f"{flag}: {text!r} is not {expected}")
    number, is_percent = Fraction(found[1]), bool(found[2])
    if not is_percent and 1 <= number <= 100:
        raise InputError(
            f"{flag}: a bare {found[1]} is ambiguous: it could mean {found[1]} % or "
            f"{float(100 * number):g} %; write {found[1]}% or a fraction below 1"
        )
    fraction = number / 100 if is_percent else number
    if not 0 <= fraction <= 1:
        raise InputError(f"{flag}: {text.strip()} is outside 0 to 100 %")
    return float(fraction)


@dataclass(eq=False)
class Option:
    default: Any
    help: str
    least: float | None = None
    most: float | None = None
    above: float | None = None
    below: float | None = None
    automatic: str = ""  # what happens if it is not given, where `default` does not say it all
    metavar: str | None = None
    convert: Callable[[Any], Any] = lambda value: value  # before its type is checked
    hint: str = ""  # replaces the cause in an error
    name: str = field(init=False)
    kind: Any = field(init=False)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name, self.kind = name, owner.__annotations__[name]

    def __get__(self, options: "Options | None", owner: type) -> Any:
        return self if options is None else options.given.get(self.name, self.default)

    @property
    def unit(self) -> str | None:
        return found[1] if (found := _UNIT.search(self.name)) else None

    def checked(self, value: Any) -> Any:
        from pydantic import ValidationError

        try:
            value = self._validate(self.convert(value))
            cause = self._out_of_range(value) if isinstance(value, int | float) else None
        except ValidationError as error:
            cause = error.errors()[0]["msg"].lower()
        if cause:
            raise InputError(f"{flag_of(self.name)}: {self.hint or cause}")
        return value

    @cached_property
    def _validate(self) -> Callable[[Any], Any]:
        from pydantic import TypeAdapter

        return TypeAdapter(self.kind, config={"allow_inf_nan": False}).validate_python

    def _out_of_range(self, value: float) -> str | None:
        if self.least is not None and value < self.least:
            return f"input should be greater than or equal to {self.least:g}"
        if self.above is not None and value <= self.above:
            return f"input should be greater than {self.above:g}"
        if self.most is not None and value > self.most:
            return f"input should be less than or equal to {self.most:g}"
        if self.below is not None and value >= self.below:
            return f"input should be less than {self.below:g}"
        return None


option: Callable[..., Any] = Option  # so that `rows: int = option(...)` passes for an int


@dataclass_transform(kw_only_default=True, frozen_default=True)
class _Declaring:
    """Tells type checkers that a subclass takes its annotated attributes as keywords."""

    given: dict[str, Any]


class Options(_Declaring):
    """Checked values for the options that a subclass declares, as in `rows: int = option(...)`.

    `given` holds those that were set. One that is None is not, and keeps its default.
    """

    def __init__(self, **values: Any) -> None:
        declared, given = self.declared(), {}
        for name, value in values.items():
            if value is not None:
                if name not in declared:
                    raise InputError(f"{flag_of(name)}: it does not apply to this model")
                given[name] = declared[name].checked(value)
        vars(self)["given"] = given

    @classmethod
    def declared(cls) -> dict[str, Option]:
        """By name, those of the bases first."""
        attributes = (each for owner in reversed(cls.__mro__) for each in vars(owner).values())
        return {each.name: each for each in attributes if isinstance(each, Option)}

    def replace(self, **changes: Any) -> Self:
        return type(self)(**self.given | changes)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and other.given == self.given

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.given.items())})"
