"""`evolith study`."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from evolith.cli.common import CORES, Cluster, Jobs, Json, print_json
from evolith.errors import InputError


def study(
    name: Annotated[
        str,
        Argument(
            metavar="NAME",
            help="fur-grid, fur-resize, eacb, cgp-front, gp-ecg, gp-eeg, or a sweep's .toml file.",
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The study's folder.")],
    quick: Annotated[bool, Option("--quick", help="A small size, not the paper's.")] = False,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Change a setting, as in rows=2,4. Repeatable."),
    ] = None,
    jobs: Jobs = CORES,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Run a paper's experiment, or a sweep of your own. The same command resumes it."""
    from evolith.report.studies.output import as_text, write_study
    from evolith.studies.runner import StudyRequest, carry_out
    from evolith.tools import parallel

    settings = dict(map(_setting, changes or ()))
    with parallel.cluster(cluster):
        done = carry_out(StudyRequest.of(name, quick=quick, settings=settings), output, jobs)
    sections = write_study(done)
    files = {"results": output / "results.csv", "report": output / "report.html"}
    if as_json:
        print_json(files | {"runs": done.results.runs, "resumed": done.resumed})
    else:
        print(as_text(sections))
        print(f"Saved {files['results']} and {files['report']}.")


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set: {text!r} is not NAME=VALUE")
    if value.startswith(("[", "{")):
        try:
            return name, tomllib.loads(f"value = {value}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f"--set {name}: {error}") from error
    values = value.split(",") if value else []  # the study's settings convert the text
    return name, values[0] if len(values) == 1 else values
