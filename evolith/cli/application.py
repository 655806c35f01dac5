"""The commands. Each module here lists its `COMMANDS`, which import their work only when they
run, so that `--help` is instant."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence

import typer

from evolith import cli
from evolith.errors import EvolithError
from evolith.tools.quiet import quiet

app = typer.Typer(
    help="Turn labelled sensor data into a tiny, verified classifier circuit.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
_MAIN_JOB = ("demo", "fit", "score", "predict", "export", "verify", "energy", "faults", "report")
_commands = {
    command.__name__: command
    for module in pkgutil.iter_modules(cli.__path__, f"{cli.__name__}.")
    for command in getattr(importlib.import_module(module.name), "COMMANDS", ())
}
for name in dict.fromkeys([*_MAIN_JOB, *sorted(_commands)]):
    app.command(short_help=_commands[name].__doc__.splitlines()[0])(_commands[name])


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
