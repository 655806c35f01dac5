"""The columns of a text recording, as arrays of about 8 bytes a cell."""

from array import array
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evolith.data.cells import check_limit
from evolith.data.dataset import Floats, Indices
from evolith.data.numerals import number
from evolith.data.recordings.sample_file import SampleFile
from evolith.data.recordings.stamps import minutes_s, split_stamps
from evolith.data.table import MISSING
from evolith.errors import InputError

MAX_ROWS, MAX_CELLS = 100_000_000, 1_000_000_000


@dataclass
class Marks:
    """Texts that repeat, such as labels, each kept once. A missing one is blank."""

    numbers: dict[str, int] = field(default_factory=dict)
    _codes: "array[int]" = field(default_factory=lambda: array("i"))

    def extend(self, cells: Sequence[str] | NDArray[Any]) -> None:
        import pandas as pd

        codes, found = pd.factorize(np.asarray(cells, object))
        texts = [cell.strip() for cell in found] + [""] * bool(np.any(codes < 0))  # NaN is -1
        texts = ["" if text.casefold() in MISSING else text for text in texts]
        numbers = [self.numbers.setdefault(text, len(self.numbers)) for text in texts]
        self._codes.frombytes(np.array(numbers, np.intc)[codes].tobytes())

    def at(self, rows: NDArray[np.bool_]) -> Self:
        return replace(self, _codes=array("i", self.codes[rows].tobytes()))

    @property
    def texts(self) -> list[str]:
        return list(self.numbers)

    @property
    def codes(self) -> NDArray[np.intc]:
        """Each row's place in `texts`."""
        return np.frombuffer(self._codes, np.intc)


@dataclass(frozen=True, kw_only=True)
class Columns:
    source: str
    named: bool
    lines: Indices
    values: dict[str, Floats]  # NaN where there is no number; stamps in seconds from the first
    marks: dict[str, Marks]
    faults: dict[str, tuple[int, str]]  # a column's first cell that cannot be read, and its line
    origins_s: dict[str, float] = field(default_factory=dict)  # from which the stamps count
    remark_lines: Indices = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def read(cls, file: SampleFile, marked: Collection[str], time: str | None) -> Self:
        """The `marked` columns as texts, and the others as numbers if they hold any."""
        layout = file.layout
        places = dict(zip(layout.header, layout.places, strict=True))
        textual = [name for name in places if places[name] in layout.shape.textual]
        stamped = [name for name in textual if name == time and name not in marked]
        numeric = [name for name in places if name not in (*textual, *marked)]
        # These grow in place, where a list of blocks would need twice the memory to be joined.
        lines, values = array("q"), {name: array("d") for name in (*numeric, *stamped)}
        marks = {name: Marks() for name in (*marked, *stamped)}
        for block in file.blocks(numeric, marks.keys()):
            lines.frombytes(block.lines.tobytes())
            check_limit(file.source, "rows", len(lines), MAX_ROWS)
            check_limit(file.source, "cells", len(lines) * len(places), MAX_CELLS)
            for name, cells in block.columns.items():
                if name in stamped and len(cells):
                    minutes, cells = split_stamps([c if isinstance(c, str) else "" for c in cells])
                    marks[name].extend(minutes)
                elif name in marks:
                    marks[name].extend(cells)
                    continue
                values[name].frombytes(np.ascontiguousarray(cells).view(np.uint8).data)
        if not lines:
            raise InputError(f"{file.source}: there is no row of samples")
        cells_of = file.first_cells()
        first = {name: (layout.samples[0][0], cells_of[name][0]) for name in textual}
        columns = cls(
            source=file.source,
            named=layout.named,
            lines=np.frombuffer(lines, np.int64),
            values={name: np.frombuffer(column) for name, column in values.items()},
            marks=marks,
            faults=file.faults | first,
        )
        for name in stamped:
            starts_s = minutes_s(marks[name].texts)
            columns.origins_s[name] = float(next(iter(starts_s[np.isfinite(starts_s)]), 0))
            columns.values[name] += (starts_s - columns.origins_s[name])[marks[name].codes]
        return columns

    def without_remarks(self, remarks: Collection[str], times: Collection[str]) -> Self:
        """A row that holds a remark and its time, but no value, is no sample and no lost one."""
        is_remark = np.zeros(len(self.lines), bool)
        for marks in (self.marks[name] for name in remarks):
            is_remark |= marks.codes != marks.numbers.get("", -1)
        for name in self.values.keys() - times:
            is_remark[is_remark] = np.isnan(self.values[name][is_remark])
        if is_remark.all() or not is_remark.any():
            return self
        return replace(
            self,
            lines=self.lines[~is_remark],
            values={name: values[~is_remark] for name, values in self.values.items()},
            marks={name: marks.at(~is_remark) for name, marks in self.marks.items()},
            remark_lines=self.lines[is_remark],
        )

    def line_steps(self, rows: slice) -> Indices:
        """From each of these rows to the next: 1, unless empty lines or comments lie between."""
        lines = self.lines[rows]
        if len(self.remark_lines):
            lines = lines - np.searchsorted(self.remark_lines, lines)
        return np.diff(lines)

    def numbers(self, name: str) -> Floats:
        if name in self.faults:
            line, cell = self.faults[name]
            raise self.error(line, name, f"{cell[:40]!r} is not a number")
        if name in self.values:
            return self.values[name]
        return np.array([number(text) for text in self.marks[name].texts])[self.marks[name].codes]

    def error(self, line: int, name: str, cause: str) -> InputError:
        return InputError(f"{self.source}: row {line}, {self.called(name)}: {cause}")

    def called(self, name: str) -> str:
        return f"column {name!r}" if self.named else name
