"""MNIST's IDX files: images as a table of pixels, and their labels from a second file."""

import gzip
import math
import re
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evolith.data.cells import check_size
from evolith.data.dataset import Dataset, Texts, numbered_columns
from evolith.errors import InputError
from evolith.model.large_tables import compacted
from evolith.tools.files import AnyPath

_GZIP = b"\x1f\x8b"
_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
_MAGIC = re.compile(rb"\0\0[%s][\1-\4]" % bytes(_TYPES))  # the type, and the number of axes


def is_idx(head: bytes) -> bool:
    """By the first bytes of a file."""
    try:
        unpacked = zlib.decompressobj(31).decompress(head, 4) if head.startswith(_GZIP) else head
    except zlib.error:
        return False
    return bool(_MAGIC.match(unpacked))


def read_idx(path: AnyPath, labels: AnyPath | None, labelled: bool) -> Dataset:
    """Pixels go row by row. Unless `labels` names their file, it is found by MNIST's names."""
    images = _array(Path(path))
    if images.ndim == 1:
        raise InputError(f"{path}: this file holds labels; give the images, and they will be found")
    x = compacted(images.reshape(len(images), -1))
    y = _labels(Path(labels or _labels_beside(Path(path))), len(x)) if labelled else None
    return Dataset(x=x, labels=y, columns=numbered_columns(x.shape[1]), source=str(path))


def _labels_beside(images: Path) -> Path:
    name = re.sub(r"idx\d", "idx1", images.name.replace("images", "labels")).removesuffix(".gz")
    for path in (images.with_name(name), images.with_name(f"{name}.gz")):
        if path != images and path.is_file():
            return path
    beside = f"put them beside it as {name}, or " * ("labels" in name)
    raise InputError(f"{images}: its labels are not found; {beside}name their file with --label")


def _labels(path: Path, count: int) -> Texts:
    labels = _array(path)
    if labels.size != count or len(labels) != count:
        shape = " × ".join(f"{length:,}" for length in labels.shape)
        raise InputError(f"{path}: {shape} values are not the labels of {count:,} images")
    return labels.ravel().astype(str)


def _array(path: Path) -> NDArray[Any]:
    try:
        with path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP) else raw
            if not _MAGIC.match(magic := file.read(4)):
                raise InputError(f"{path}: not an IDX file")
            shape = struct.unpack(f">{magic[3]}I", file.read(4 * magic[3]))
            check_size(path, shape[0], math.prod(shape[1:]), math.prod(shape), are_plain=True)
            kind = np.dtype(_TYPES[magic[2]])
            size = math.prod(shape) * kind.itemsize
            content = file.read(size + 1)  # reaching the end checks gzip's checksum
    except (gzip.BadGzipFile, EOFError, zlib.error, struct.error) as error:
        raise InputError(f"{path}: the file is cut short or damaged ({error})") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(content) != size:
        found = "more" if len(content) > size else f"only {len(content):,}"
        raise InputError(f"{path}: its header promises {size:,} bytes of data, and it has {found}")
    if not size:
        raise InputError(f"{path}: the file is empty")
    return np.frombuffer(content, kind).reshape(shape)
