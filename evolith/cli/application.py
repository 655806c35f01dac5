"""The commands. They import their work only when they run, so that `--help` is instant."""

import os
import sys
from collections.abc import Iterable, Sequence
from pkgutil import resolve_name
from typing import Annotated

import typer

from evolith.errors import EvolithError
from evolith.tools import progress
from evolith.tools.quiet import quiet

# In the order of `--help`, with the main job first. Each has its module, unless it shares one.
COMMANDS = (
    *("demo", "fit", "score", "predict", "export", "verify", "energy", "faults", "report"),
    *("build", "characterize", "data", "doctor", "explain", "front", "join", "level", "resize"),
    *("study", "threshold", "windows"),
)
_MODULES = {"score": "apply", "predict": "apply"}
_MODULES |= dict.fromkeys(("demo", "report", "doctor"), "overview")
_PARSERS = {"fit": "fit_options:GroupedHelp"}
_PARSERS |= dict.fromkeys(("export", "faults"), "hardening:OptionalArea")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print("evolith", version("evolith"))
        raise typer.Exit


def _before_any_command(
    _: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    pass


def application(names: Iterable[str] = COMMANDS) -> typer.Typer:
    """With only these commands, since reading all their options takes longer than a small job."""
    app = typer.Typer(
        help="Turn labelled sensor data into a tiny, verified classifier circuit.",
        callback=_before_any_command,  # with which a lone command also keeps its name
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    for name in names:
        command = resolve_name(f"evolith.cli.{_MODULES.get(name, name)}:{name}")
        parser = resolve_name(f"evolith.cli.{_PARSERS[name]}") if name in _PARSERS else None
        app.command(cls=parser, short_help=command.__doc__.splitlines()[0])(command)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    app = application(set(arguments[:1]).intersection(COMMANDS) or COMMANDS)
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
