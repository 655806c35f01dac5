"""The errors that users see. Each is one line that names its cause."""


class EvolithError(Exception):
    exit_status = 2


class InputError(EvolithError, ValueError):
    """A file, option or array cannot be used as given."""


class ToolError(EvolithError):
    """An external program is missing or failed."""


class TimeLimitError(ToolError):
    """An external program was stopped because it took too long."""


class CheckError(EvolithError):
    """A circuit differs from its model, or a budget cannot be met."""

    exit_status = 1


class BudgetError(CheckError):
    """A circuit is too large, too costly or too slow for what was asked."""
