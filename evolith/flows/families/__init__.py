"""One module for each `--model`. It defines `Options`, which extends `Settings`, and
`train(data, y, classes, options) -> Trained`, where `y` holds class indices."""

import importlib
import pkgutil
from dataclasses import dataclass
from types import ModuleType

from evolith.errors import InputError
from evolith.model.scaling import Scaling
from evolith.model.stage import Form, Stage
from evolith.model.training import Learning


@dataclass(frozen=True, kw_only=True)
class Trained:
    scaling: Scaling
    stages: tuple[Stage, ...]
    form: Form  # unless the user chose one
    learning: Learning


def family(name: str) -> ModuleType:
    known = [module.name for module in pkgutil.iter_modules(__path__)]
    if name not in known:
        raise InputError(f"--model: {name!r} is not one of {', '.join(known)}")
    return importlib.import_module(f"{__name__}.{name}")
