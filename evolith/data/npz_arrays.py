"""The arrays of an `.npz`, each checked for its type and size as it is read."""

import math
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolith.errors import InputError
from evolith.tools.files import readable

NUMBERS, _TEXTS = "biuf", "biufSU"  # NumPy's kinds


class NpzArrays:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.names = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]

    def get(self, name: str, kinds: str, size: int | None = None) -> NDArray[Any] | None:
        if name not in self.names:
            return None
        with self.archive.open(f"{name}.npy") as member:
            try:
                array: NDArray[Any] = np.lib.format.read_array(member, allow_pickle=False)
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                raise InputError(
                    f"{name} holds Python objects, which are never loaded; save it as numbers, "
                    "or as text with .astype(str)"
                ) from error
        if array.dtype.kind not in kinds:
            raise InputError(f"{name} cannot hold values of the type {array.dtype}")
        if size is not None and array.size != size:
            raise InputError(f"{name} has {array.size} values, where {size} are needed")
        return array

    def texts(self, name: str, size: int | None) -> NDArray[np.str_] | None:
        array = self.get(name, _TEXTS, size)
        if array is None:
            return None
        texts = (np.char.decode(array) if array.dtype.kind == "S" else array).astype(str).ravel()
        shown = np.array([readable(text) for text in texts.tolist()], str)
        return shown.astype(np.promote_types(shown.dtype, texts.dtype))  # studies digest the width

    def numbers(self, name: str, size: int | None) -> NDArray[np.float64] | None:
        array = self.get(name, NUMBERS, size)
        if array is not None and not np.isfinite(array).all():
            raise InputError(f"{name} must hold finite numbers")
        return None if array is None else array.astype(np.float64).ravel()

    def number(self, name: str, *, above: float = 0, below: float = math.inf) -> float | None:
        array = self.numbers(name, 1)
        if array is not None and not above < array[0] < below:
            raise InputError(f"{name} cannot be {array[0]:g}")
        return None if array is None else float(array[0])
