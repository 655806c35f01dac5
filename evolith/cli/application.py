"""The commands. They import their work only when they run, so that `--help` is instant."""

import os
import sys
from collections.abc import Sequence

import typer
from typer.core import TyperCommand

from evolith.cli.apply import predict, score
from evolith.cli.build import build
from evolith.cli.characterize import characterize
from evolith.cli.data import data
from evolith.cli.energy import energy
from evolith.cli.explain import explain
from evolith.cli.export import export
from evolith.cli.faults import faults
from evolith.cli.fit import fit
from evolith.cli.fit_options import GroupedHelp
from evolith.cli.front import front
from evolith.cli.hardening import OptionalArea
from evolith.cli.join import join
from evolith.cli.level import level
from evolith.cli.overview import demo, doctor, report
from evolith.cli.resize import resize
from evolith.cli.study import study
from evolith.cli.threshold import threshold
from evolith.cli.verify import verify
from evolith.cli.windows import windows
from evolith.errors import EvolithError
from evolith.tools.quiet import quiet

app = typer.Typer(
    help="Turn labelled sensor data into a tiny, verified classifier circuit.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
_MAIN_JOB = (demo, fit, score, predict, export, verify, energy, faults, report)
_OTHERS = (
    build,
    characterize,
    data,
    doctor,
    explain,
    front,
    join,
    level,
    resize,
    study,
    threshold,
    windows,
)
_PARSERS: dict[object, type[TyperCommand]] = {
    fit: GroupedHelp,
    export: OptionalArea,
    faults: OptionalArea,
}
for command in (*_MAIN_JOB, *_OTHERS):
    summary = str(command.__doc__).splitlines()[0]
    app.command(cls=_PARSERS.get(command), short_help=summary)(command)


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    from evolith.tools import progress

    try:
        with progress.shown(), quiet():
            status: int | None = app(arguments or ["--help"], "evolith", standalone_mode=False)
            sys.stdout.flush()
    except typer.TyperException as error:
        return _fail(error.format_message(), 2)
    except EvolithError as error:
        return _fail(str(error), error.exit_status)
    except BrokenPipeError:  # as in `evolith predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except MemoryError:
        return _fail("out of memory; use fewer examples, a smaller design or --jobs 1", 2)
    except OSError as error:
        return _fail(str(error), 2)
    return status or 0


def _fail(message: str, status: int) -> int:
    print("evolith: error:", " ".join(message.splitlines()), file=sys.stderr)
    return status
