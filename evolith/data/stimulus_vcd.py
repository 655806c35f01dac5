"""A stimulus from a simulator's VCD: the inputs just before each edge of the clock."""

import io
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from vcd.reader import Token, TokenKind, VCDParseError, tokenize

from evolith.data.cells import check_limit, read_text_file
from evolith.data.names import listed
from evolith.data.stimulus_table import MAX_VECTORS
from evolith.errors import InputError
from evolith.model.port import Bits
from evolith.tools import progress
from evolith.tools.files import AnyPath, read_bytes

LIMIT_MB = 256
_UNKNOWN = 2  # in the place of a bit
_Signal = tuple[tuple[str, int], ...]  # the code and width of each of its variables, highest first


class _Sample(NamedTuple):
    time: int
    values: dict[str, str]  # by code, as in the file


def file_and_scope(path: AnyPath) -> tuple[str, str] | None:
    """`run.vcd:tb.dut` names one scope. None if it is no VCD."""
    found = re.fullmatch(r"(?is)(.*\.vcd)(?::([^/]*))?", str(path))
    return (found[1], found[2] or "") if found else None


def vcd_vectors(
    path: str,
    scope: str,
    widths: Mapping[str, int],
    *,
    outputs: Collection[str],
    clock: str | None,
    falling_edge: bool,
    reset: str | None,
) -> dict[str, Bits]:
    """Without a `clock`, there is a vector for each time at which an input changes.

    The circuit's scope has all its inputs, and most of its `outputs`. Several may, if they agree.
    """
    tokens = _tokens(path)
    needed = {**widths, **({clock: 1} if clock else {})}
    if not needed:
        raise InputError(f"{path}: the circuit has no input for a VCD to drive")
    scopes = _fitting(path, _scopes(tokens), scope, needed, [*outputs, reset or ""])
    ports = [
        *widths,
        *([reset] if reset and all(reset in each for each in scopes.values()) else ()),
    ]
    codes = {code for each in scopes.values() for port in ports for code, _ in each[port]}
    clocks = {name: each[clock][0][0] if clock else None for name, each in scopes.items()}
    samples = _samples(path, tokens, codes, set(clocks.values()), "10" if falling_edge else "01")
    first, *others = (
        {port: _levels(signals[port], samples[clocks[name]]) for port in ports}
        for name, signals in scopes.items()
    )
    if not all(np.array_equal(first[port], other[port]) for other in others for port in ports):
        raise InputError(
            f"{path}: the scopes {listed(list(scopes))} have the circuit's ports with different "
            f"values; name one, as in {path}:{list(scopes)[-1]}"
        )
    times = [sample.time for sample in samples[next(iter(clocks.values()))]]
    if not times:
        raise InputError(f"{path}: {f'{clock!r} has no edge' if clock else 'no input has a value'}")
    if not ports:
        raise InputError(f"{path}: the circuit has no input for a VCD to drive")
    return _known(path, first, times, reset)


def _tokens(path: str) -> Iterator[Token]:
    read_bytes(path, limit_mb=LIMIT_MB)
    try:
        content = io.BytesIO(read_text_file(path).encode("ascii", "replace") + b"\n")
    except InputError:
        raise InputError(f"{path}: not a VCD file") from None
    with progress.task("Reading the stimulus", len(content.getbuffer())) as advance:
        done = 0
        try:
            for token in tokenize(content):
                if content.tell() > done:
                    advance(content.tell() - done)
                    done = content.tell()
                yield token
        except (VCDParseError, ValueError) as error:
            line = f":{error.loc.line}" if isinstance(error, VCDParseError) else ""
            cause = re.sub(r"^\d+:\d+: ", "", str(error))
            raise InputError(f"{path}{line}: not valid VCD: {cause}") from None


def _scopes(tokens: Iterator[Token]) -> dict[str, dict[str, _Signal]]:
    """Each scope's signals. Some simulators give each bit of a bus a variable of its own."""
    parts: dict[str, dict[str, dict[int, tuple[str, int]]]] = defaultdict(lambda: defaultdict(dict))
    levels: list[str] = []
    for token in tokens:
        if token.kind is TokenKind.SCOPE:
            levels.append(token.scope.ident)
        elif token.kind is TokenKind.UPSCOPE:
            del levels[-1:]
        elif token.kind is TokenKind.VAR:
            var = token.var
            index = var.bit_index if isinstance(var.bit_index, int) else 0
            parts[".".join(levels)][var.reference.removeprefix("\\")][index] = var.id_code, var.size
        elif token.kind is TokenKind.ENDDEFINITIONS:
            break
    return {
        scope: {name: tuple(bits[n] for n in sorted(bits)[::-1]) for name, bits in signals.items()}
        for scope, signals in parts.items()
    }


def _fitting(
    path: str,
    scopes: dict[str, dict[str, _Signal]],
    named: str,
    needed: Mapping[str, int],
    optional: Collection[str],
) -> dict[str, dict[str, _Signal]]:
    if not scopes:
        raise InputError(f"{path}: it declares no signal")
    if named and named not in scopes:
        raise InputError(f"{path}: there is no scope {named!r}; it has {listed(list(scopes))}")

    def fit(scope: str) -> tuple[int, int]:
        widths = {name: sum(bits for _, bits in parts) for name, parts in scopes[scope].items()}
        return len(needed.items() & widths.items()), len(widths.keys() & optional)

    best = named or max(scopes, key=fit)
    for port, bits in needed.items():
        if port not in scopes[best]:
            raise InputError(f"{path}: the scope {best!r} has no signal for the input {port!r}")
        if (found := sum(width for _, width in scopes[best][port])) != bits:
            raise InputError(f"{path}: {best}.{port} has {found} bits, but the port has {bits}")
    alike = [best] if named else [scope for scope in scopes if fit(scope) == fit(best)]
    return {scope: scopes[scope] for scope in alike}


def _samples(
    path: str, tokens: Iterator[Token], codes: set[str], clocks: set[str | None], edge: str
) -> dict[str | None, list[_Sample]]:
    """For each clock's code. What changes at the time of an edge comes too late for it."""
    samples: dict[str | None, list[_Sample]] = {clock: [] for clock in clocks}
    held: dict[str, str] = {}
    for time, changes in _steps(tokens, codes | {clock for clock in clocks if clock}):
        before, held = held, held | changes
        for clock, taken in samples.items():
            if clock is None and held != before:
                taken.append(_Sample(time, held))
            elif clock and before.get(clock, "x") + held.get(clock, "x") == edge:
                taken.append(_Sample(time, before))
            check_limit(path, "vectors", len(taken), MAX_VECTORS)
    return samples


def _steps(tokens: Iterator[Token], codes: set[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each time, with the last value that it gives to any of the `codes`."""
    time, changes, is_on = 0, dict[str, str](), True
    for token in tokens:
        if token.kind in (TokenKind.CHANGE_SCALAR, TokenKind.CHANGE_VECTOR):
            is_scalar = token.kind is TokenKind.CHANGE_SCALAR
            code, value = token.scalar_change if is_scalar else token.vector_change
            if is_on and code in codes:
                changes[code] = value if isinstance(value, str) else f"{value:b}"
        elif token.kind is TokenKind.CHANGE_TIME and token.time_change != time:
            if changes:
                yield time, changes
            time, changes = token.time_change, {}
        elif token.kind in (TokenKind.DUMPOFF, TokenKind.DUMPON):
            is_on = token.kind is TokenKind.DUMPON
    yield time, changes


def _levels(signal: _Signal, samples: list[_Sample]) -> Bits:
    """Samples × bits, lowest first."""

    def digits(value: str, width: int) -> str:
        return value[-width:].rjust(width, "0" if value[:1] in "01" else "x")

    text = "".join(digits(values.get(code, "x"), n) for _, values in samples for code, n in signal)
    levels = np.frombuffer(text.encode(), np.uint8) - ord("0")
    return np.minimum(levels, _UNKNOWN).reshape(len(samples), sum(n for _, n in signal))[:, ::-1]


def _known(
    path: str, levels: dict[str, Bits], times: list[int], reset: str | None
) -> dict[str, Bits]:
    """The run starts once the reset has a level. An input is 0 until it first has a value."""
    is_known = {port: (bits != _UNKNOWN).all(axis=1) for port, bits in levels.items()}
    for port, known in is_known.items():
        if not known.any():
            raise InputError(f"{path}: the input {port!r} is always x or z")
        if len(lapses := np.flatnonzero(known[:-1] & ~known[1:])):
            time = times[lapses[0] + 1]
            raise InputError(
                f"{path}: the input {port!r} is x or z at time {time}; give it a value"
            )
    starts = {port: int(known.argmax()) for port, known in is_known.items()}
    start = starts.get(reset or "", min(starts.values()))
    return {port: (bits[start:] == 1).astype(np.uint8) for port, bits in levels.items()}
