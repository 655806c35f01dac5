"""Packages that only some jobs need."""

import importlib
from types import ModuleType

from evolith.errors import ToolError


def require(module: str, extra: str, package: str | None = None) -> ModuleType:
    """Import a module of an extra. `package` is its name for pip, where that differs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = package or module.partition(".")[0]
        raise ToolError(
            f"this needs {package} ({error}); run `pip install {package}`, "
            f'or `pip install ".[{extra}]"` in evolith\'s source folder'
        ) from error
