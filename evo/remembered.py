"""Work that several candidates of a race need alike is done once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

import joblib

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_KEPT = 8  # results: enough for the splits of a race


@dataclass(frozen=True)
class _Key:
    """Compared by its digest alone. `work` is emptied after the call, so no large table is held."""

    digest: str | None
    work: list[Any] = field(compare=False)


def remembered(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """As `lru_cache`, for arguments that are arrays. No caller may change the result."""

    @lru_cache(_KEPT)
    def result(key: _Key) -> Result:
        arguments, keywords = key.work
        key.work.clear()
        return function(*arguments, **keywords)

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        work = [arguments, keywords]
        return result(_Key(joblib.hash(work), work))

    return call
