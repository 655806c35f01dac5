"""The command line. Next to nothing is imported until Ctrl-C is taken care of."""

import gc
import os
import signal
import sys
from collections.abc import Sequence

_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status."""
    from evolith.cli import application

    return application.run(arguments)


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    from evolith.tools.stopping import run_stoppably

    # A file's name need not be UTF-8.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    # Imports make many objects and no garbage. Searching them takes a fifth of a short command.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # its idle threads sleep, and do not spin
    status = run_stoppably(lambda: run(sys.argv[1:]))
    gc.freeze()
    sys.exit(status)
