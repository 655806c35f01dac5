"""Keeping libraries' warnings from the user, who cannot act on those of our inner models."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# The filters belong to the whole process, so of several threads the last one restores them.
_lock = threading.Lock()
_filters = ExitStack()
_users = 0


@contextmanager
def quiet() -> Iterator[None]:
    """Also a decorator. Afterwards the caller's filters are as they were."""
    global _users
    with _lock:
        if not _users:
            _filters.enter_context(warnings.catch_warnings())
        _users += 1
        warnings.filterwarnings("ignore", module=r"(sklearn|scipy|joblib)\b")
        # A library may put its warning down to the line that called it.
        warnings.filterwarnings("ignore", category=UserWarning, module=r"evolith\b")
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _filters.close()
