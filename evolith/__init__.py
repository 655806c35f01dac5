"""evolith turns labelled sensor data into a tiny, verified classifier circuit."""

TYPE_CHECKING = False  # an import here would come before a command can take care of Ctrl-C
if TYPE_CHECKING:
    from typing import Any

    from evolith.api import *  # noqa: F403


def __getattr__(name: str) -> "Any":
    """Load the API on first use, so that `evolith --help` need not wait for NumPy."""
    import importlib.util

    if importlib.util.find_spec(f"{__name__}.{name}"):
        return importlib.import_module(f"{__name__}.{name}")
    if name.startswith("_") and name != "__all__":
        raise AttributeError(name)
    return getattr(importlib.import_module("evolith.api"), name)


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
