"""`evolith windows`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from evolith.cli.common import Decimal, Header, Json, hertz, print_json, print_lines


def _hertz(text: str) -> float:
    return hertz(text if text.endswith("Hz") else f"{text}Hz")


def _split(values: list[str] | None) -> list[str]:
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def _pairs(values: list[str] | None, option: str) -> dict[str, str]:
    """From `a,b=x` and `a=x,b=y` alike."""
    pairs, waiting = dict[str, str](), []
    for item in _split(values):
        name, equals, value = item.rpartition("=")
        waiting.append(name.strip() if equals else item)
        if name and value:
            pairs |= dict.fromkeys(waiting, value.strip())
            waiting = []
    if waiting:
        raise BadParameter(f"{option}: {item!r} needs a label, = and a value")
    return pairs


def _renames(values: list[str] | None, ignore: list[str]) -> dict[str, str]:
    from evolith.data.recordings.heartbeats import NAMED_MAPS, named_map

    names = [item for item in _split(values)[:1] if item.lower() in NAMED_MAPS]
    pairs = _pairs(_split(values)[len(names) :], "--map")
    return named_map(names[0], pairs, ignore) if names else pairs


def windows(
    recordings: Annotated[
        list[Path], Argument(metavar="RECORDING...", help="WFDB, EDF, BDF or text, or folders.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="SET.npz", help="Where to save.")],
    records: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Only these, by name; DS1 and DS2 are the halves of MIT-BIH."),
    ] = None,
    window: Annotated[
        str | None, Option(metavar="LENGTH", help="Such as 4s, 500ms or 200samples.")
    ] = None,
    hop: Annotated[
        str | None, Option(metavar="LENGTH", help="From window to window. [default: a window]")
    ] = None,
    beats: Annotated[
        bool,
        Option("--beats", help="A window around each annotated beat, of 200 samples unless said."),
    ] = False,
    before: Annotated[
        str | None, Option(metavar="LENGTH", help="The part before the beat. [default: half]")
    ] = None,
    channels: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="By name or number; A|B takes the first found. [default: all]"),
    ] = None,
    resample: Annotated[
        float | None, Option(parser=_hertz, metavar="HZ", help="[default: the highest rate found]")
    ] = None,
    no_runs: Annotated[
        bool, Option("--no-runs", help="Leave out the continuous samples, for a smaller set.")
    ] = False,
    rate: Annotated[
        float | None, Option(parser=_hertz, metavar="HZ", help="Text: the sampling rate.")
    ] = None,
    header: Header = None,
    decimal: Decimal = None,
    time: Annotated[
        str | None, Option(metavar="COL", help="Text: the time column, or none to ignore it.")
    ] = None,
    group: Annotated[str | None, Option(metavar="COL", help="Text: the subject column.")] = None,
    label: Annotated[str | None, Option(metavar="COL", help="Text: the label column.")] = None,
    annotations: Annotated[
        str | None, Option(metavar="EXT", help="Labels from WFDB annotation files. [default: atr]")
    ] = None,
    intervals: Annotated[
        Path | None,
        Option(metavar="FILE", help="Labels from a table, an EDF+ file or a CHB-MIT summary."),
    ] = None,
    folder_labels: Annotated[
        bool, Option("--folder-labels", help="A recording's label is its folder's name.")
    ] = False,
    background: Annotated[
        str, Option(metavar="LABEL", help="The label where nothing is annotated.")
    ] = "background",
    renames: Annotated[
        list[str] | None,
        Option(
            "--map",
            metavar="A,B=NEW",
            help="Rename labels; * is all others, and aami gives AAMI's beat classes. Repeatable.",
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="Drop windows that touch these labels; * is all not mapped."),
    ] = None,
    mixed: Annotated[
        Literal["majority", "last", "drop"], Option(help="For a window with several labels.")
    ] = "majority",
    thin: Annotated[
        list[str] | None, Option(metavar="LABEL=N", help="Keep one in N windows of a label.")
    ] = None,
    subject: Annotated[
        str | None, Option(metavar="REGEX", help="The part of a path that names the subject.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Cut labelled windows from recordings."""
    from evolith.data.names import listed
    from evolith.data.windows import write_windows

    steps = _pairs(thin, "--thin")
    if not all(step.isdecimal() for step in steps.values()):
        raise BadParameter("--thin takes a whole number, as in background=20")
    summary = write_windows(
        recordings,
        output,
        records=_split(records),
        window=window,
        hop=hop,
        beats=beats,
        before=before,
        channels=_split(channels),
        resample_hz=resample,
        runs=not no_runs,
        rate_hz=rate,
        header=header,
        decimal=decimal,
        time=time,
        group=group,
        label=label,
        annotations=annotations,
        intervals=intervals,
        folder_labels=folder_labels,
        background=background,
        map=_renames(renames, _split(ignore)),
        ignore=_split(ignore),
        mixed=mixed,
        thin={name: int(step) for name, step in steps.items()},
        subject=subject,
    )
    if as_json:
        print_json({"set": output, **vars(summary)})
        return
    print(
        f"Saved {output}: {summary.windows:,} windows of {summary.samples:,} samples "
        f"at {summary.rate_hz:g} Hz."
    )
    labels = ", ".join(f"{name} {count:,}" for name, count in summary.labels.items())
    dropped = ", ".join(f"{count:,} {cause}" for cause, count in summary.dropped.items())
    print_lines(
        {
            "channels": listed(summary.channels),
            "labels": labels or "none; to train, pass --label, --intervals or --folder-labels",
            "recordings": f"{summary.recordings:,}",
            "subjects": f"{len(summary.subjects):,}, by {' and '.join(summary.subjects_by)}",
            "dropped": dropped or "none",
        }
    )
    for note in summary.notes:
        print(note)
