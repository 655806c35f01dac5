"""The command line. Each module lists its `COMMANDS`, which import their work only when they
run, so that `--help` is instant."""

import importlib
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence

import typer

from evolith.errors import EvolithError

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
    for module in pkgutil.iter_modules(__path__, f"{__name__}.")
    for command in getattr(importlib.import_module(module.name), "COMMANDS", ())
}
for name in dict.fromkeys([*_MAIN_JOB, *sorted(_commands)]):
    app.command(short_help=_commands[name].__doc__.splitlines()[0])(_commands[name])


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    from evolith.tools import progress

    try:
        with progress.shown():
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


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that scratch files are removed
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    sys.exit(run(sys.argv[1:]))
