"""`evolith fit`."""

import sys
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from evolith.cli.apply import print_score
from evolith.cli.common import (
    CORES,
    Categorical,
    Cluster,
    DataPath,
    Decimal,
    FillMissing,
    Header,
    Jobs,
    Json,
    Label,
    print_json,
)
from evolith.cli.fit_options import parameters
from evolith.cli.front import print_front, print_table
from evolith.families import feature_families, models
from evolith.report.wording import confirmation

if TYPE_CHECKING:
    from evolith.flows.score import Score
    from evolith.model.design import Design

_NO_RATE = (
    "The set has no sampling rate, so energies assume that one window follows another at the "
    "clock's full speed. Give the rate with --rate, such as --rate 50Hz."
)


def fit(
    data: DataPath,
    output: Annotated[Path, Option("--output", "-o", metavar="DESIGN", help="Where to save it.")],
    model: Annotated[
        str | None,
        Option(help=f"One of {', '.join(models())}. [default: auto]"),
    ] = None,
    features: Annotated[
        str | None, Option(help=f"Features for a recording: {', '.join(feature_families())}.")
    ] = None,
    label: Label = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="A subject column: no split separates a subject.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="COL", help="A column to leave out. Repeatable.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COL", help="A measurement that only looks like an id.")
    ] = None,
    header: Header = None,
    decimal: Decimal = None,
    categorical: Categorical = None,
    fill_missing: FillMissing = False,
    jobs: Jobs = CORES,
    cluster: Cluster = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Search for a circuit, and score it on held-out examples."""
    from evolith.data.inputs import TableFile, save, training_data
    from evolith.flows.front import front
    from evolith.flows.score import score
    from evolith.flows.threshold import held_out_alarms
    from evolith.model.operating_point import hysteresis_in_words
    from evolith.search.fit import Interrupted, fit
    from evolith.search.folds import cross_validation
    from evolith.tools import parallel
    from evolith.tools.files import check_output, unused_name

    check_output(output, data, options["table"], options["liberty"])
    columns = (label, group, ignore or (), keep or ())
    file = TableFile(data, *columns, header, decimal, categorical or (), fill_missing)
    given = training_data(file)
    dataset = given.dataset
    try:
        with parallel.cluster(cluster):
            design = fit(given, model=model, features=features, jobs=jobs, **options)
    except Interrupted as stop:
        design, output = stop.design, unused_name(output)  # a finished design may be there
    save(design, output)
    training = design.training
    assert training
    held_out = score(design, dataset) if training.held_out else None
    folds = cross_validation(design, dataset)
    point, alarms = training.operating_point, held_out_alarms(design, dataset)
    if dataset.x.ndim == 3 and not design.framing:
        print(_NO_RATE, file=sys.stderr)
    if training.interrupted:
        print(f"Interrupted: kept the best design so far, as {output}.", file=sys.stderr)
    if as_json:
        print_json(
            {
                "design": output,
                "summary": design.summary(),
                "holdout": held_out,
                "folds": folds and folds.folds,
                "folds_mean": folds and folds.mean,
                "folds_spread": folds and folds.spread,
                "folds_pooled": folds and folds.pooled,
                "front": training.front and front(design),
                "confirmed": training.confirmed and training.confirmed.model_dump(),
                "operating_point": point and point.model_dump(),
                "holdout_hysteresis": alarms
                and {"before": alarms[0].model_dump(), "after": alarms[1].model_dump()},
                "interrupted": training.interrupted,
            }
        )
    else:
        _describe(design, output, held_out)
        for line in point.in_words() if point else ():
            print(line)
        if alarms:
            print(hysteresis_in_words("the held-out part", *alarms))
        if folds:
            from evolith.report.folds import caption, rows

            print_table(caption(folds), rows(folds))
    raise Exit(130 if training.interrupted else 0)


def _describe(design: "Design", output: Path, held_out: "Score | None") -> None:
    training = design.training
    assert training
    if training.front:
        print_front(design)
    if table := design.table:  # so that a wrong guess at the label or the header shows
        print(
            f"Read {training.examples:,} rows of {len(table.header):,} columns, "
            f"with {len(design.labels)} classes in {table.label!r}."
        )
    print(f"Saved {output}: {design.summary()}.")
    if training.confirmed:
        print(confirmation(training.confirmed, design.takes.samples))
    if held_out:
        print_score(held_out)
    else:
        print("This design has no held-out part; score it on other data.")


# Typer reads a command's options from its signature, so spell `**options` out there.
*_own, _ = signature(fit).parameters.values()
fit.__signature__ = signature(fit).replace(parameters=[*_own, *parameters().values()])  # type: ignore[attr-defined]
