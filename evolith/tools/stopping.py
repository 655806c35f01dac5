"""How a command ends on Ctrl-C, SIGTERM or SIGHUP: soon, quietly, and with all its children."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_GRACE_S = 2  # to remove scratch files

ctrl_c_is_deferred = threading.Event()  # the next one does not stop the command
indivisible = threading.Lock()  # held for a step that must not be left half done
_received: list[int] = []


def run_stoppably(command: Callable[[], int]) -> int:
    """The command's exit status, or a signal's. For the main thread of a process of our own."""
    heard, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    threading.Thread(target=_enforce, args=[heard], daemon=True).start()
    try:
        for number in SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under `nohup`
                signal.signal(number, unwind)
        status = command()
    except BaseException:
        if not _received:  # an import that is interrupted can raise anything
            raise
    finally:
        for number in SIGNALS:  # only `_enforce` has anything left to do
            signal.signal(number, lambda *_: None)
    if not _received:
        return status
    _end_children()
    return 128 + _received[0]


def unwind(number: int, _: object) -> None:
    _received.append(number)
    sys.unraisablehook = lambda _: None  # we may be in a finalizer, or a compiler's callback
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


def _enforce(heard: int) -> None:
    """A solver's native code puts off `unwind` for as long as it runs, and a callback loses it."""
    while True:
        number = os.read(heard, 1)[0]
        if number == signal.SIGINT and ctrl_c_is_deferred.is_set():
            ctrl_c_is_deferred.clear()
        elif number in SIGNALS:
            break
    time.sleep(_GRACE_S)
    with indivisible:
        _end_children()
        os._exit(128 + number)


def _end_children() -> None:
    """Ours end with us by themselves, but those that a library started would go on."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended
            if f"\nPPid:\t{os.getpid()}\n".encode() in (process / "status").read_bytes():
                os.kill(int(process.name), signal.SIGTERM)
