"""Packages that only some jobs need."""

import importlib
import shlex
import sys
from types import ModuleType

from evolith.errors import ToolError


def require(module: str, extra: str, package: str | None = None) -> ModuleType:
    """Import a module of an extra. `package` is its name for pip, where that differs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = package or module.partition(".")[0]
        # This interpreter's pip, which finds evolith installed and only adds the extra.
        command = shlex.join([sys.executable, "-m", "pip", "install", f"evolith[{extra}]"])
        raise ToolError(f"this needs {package} ({error}); run `{command}`") from error
