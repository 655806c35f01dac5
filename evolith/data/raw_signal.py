"""A recording or an array as it is, with no windows and no labels, for a design that finds events.

It becomes a set whose windows are the first sample of each run, since that is how a set says
which runs it has, and where in which recording they start.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from evolith.data.dataset import Dataset, Floats, has_names
from evolith.data.recordings.montage import Montage
from evolith.data.recordings.recording import Recording, WindowOptions
from evolith.data.recordings.recording_files import find_recordings, read_recordings
from evolith.data.recordings.stretches import Stretches, run_edges
from evolith.data.runs import StoredRuns
from evolith.data.table_inputs import TableFile
from evolith.errors import InputError
from evolith.model.design import Design
from evolith.tools.files import readable

_Piece = tuple[str, float, Floats]  # a run's recording, its start in seconds, and its samples


def signal_in_array(table: Dataset) -> Dataset:
    """Its rows are the samples of one run."""
    signal = _as_set([("run 1", 0.0, table.x)], table.columns, table.source)
    return replace(signal, rate_hz=table.rate_hz)


def signal_in_file(design: Design, file: TableFile) -> Dataset:
    """Any that `evolith windows` reads, or a folder of them. Annotations play no part."""
    rate_hz = design.framing.rate_hz if design.framing else None
    options = WindowOptions(
        beats=True,
        channels=design.columns if has_names(design.columns) else (),
        header=file.header,
        decimal=file.decimal,
    )
    of_text = replace(options, rate_hz=rate_hz)  # which need not state its rate
    recordings = [
        recording
        for source in find_recordings([Path(file.path)], options)
        for recording in read_recordings(source, of_text if source.is_text else options, None)
    ]
    montage = Montage.of(recordings, options)
    pieces = [piece for each in recordings for piece in _pieces(montage.retimed(each), montage)]
    if not pieces:
        raise InputError(f"{file.path}: it holds no valid sample")
    return _as_set(pieces, montage.names, str(file.path), montage)


def _pieces(recording: Recording, montage: Montage) -> list[_Piece]:
    """What lies between its gaps and its invalid samples."""
    samples, stretches = montage.read(recording).T, Stretches.of(recording, montage.rate_hz)
    valid = np.asarray(np.isfinite(samples).all(axis=1))
    name = readable(recording.path.stem) + recording.part
    edges = np.union1d(stretches.edges, run_edges(valid))
    starts_s = (stretches.places(edges[:-1]) / montage.rate_hz).tolist()
    return [
        (name, start_s, samples[first:stop].astype(np.float64))
        for first, stop, start_s in zip(edges, edges[1:], starts_s, strict=False)
        if valid[first]
    ]


def _as_set(
    pieces: Sequence[_Piece], columns: tuple[str, ...], source: str, montage: Montage | None = None
) -> Dataset:
    names, starts_s, runs = zip(*pieces, strict=True)
    samples, edges = np.concatenate(runs), np.r_[0, np.cumsum([len(run) for run in runs])]
    note = None
    if len(set(names)) < len(names):
        note = f"Gaps or missing values leave {len(runs):,} runs, and each is taken from reset."
    converters = (None,) * len(columns)
    return Dataset(
        x=samples[edges[:-1], :, None],
        labels=None,
        columns=columns,
        source=source,
        recordings=np.array(names),
        times_s=np.array(starts_s),
        rate_hz=montage.rate_hz if montage else None,
        units=montage.units if montage else (),
        runs=StoredRuns(
            samples=samples, edges=edges, ends=edges[:-1], converters=converters, note=note
        ),
    )
