"""evolith turns labelled sensor data into a tiny, verified classifier circuit."""

TYPE_CHECKING = False  # an import here would come before a command can take care of Ctrl-C
if TYPE_CHECKING:
    from typing import Any

    from evolith.api import *  # noqa: F403


def __getattr__(name: str) -> "Any":
    """Load each name on first use, so that `evolith.predict` need not wait for scikit-learn."""
    import importlib.util
    from inspect import isfunction
    from pkgutil import resolve_name

    from evolith.tools.quiet import quiet

    if importlib.util.find_spec(f"{__name__}.{name}"):
        return importlib.import_module(f"{__name__}.{name}")
    if name.startswith("_") and name != "__all__":
        raise AttributeError(name)
    found = resolve_name(_origins().get(name, f"{__name__}.api:{name}"))
    if isfunction(found) and name not in ("cluster", "show_progress"):
        found = quiet()(found)  # it keeps libraries' warnings from its caller
        found.__module__ = __name__  # where pickle finds it
    return globals().setdefault(name, found)


def _origins() -> dict[str, str]:
    """Where `api.py` imports each name from."""
    import ast
    from pathlib import Path

    lines = ast.parse(Path(__file__).with_name("api.py").read_bytes()).body
    return {
        name.asname or name.name: f"{line.module}:{name.name}"
        for line in lines
        if isinstance(line, ast.ImportFrom)
        for name in line.names
    }


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
