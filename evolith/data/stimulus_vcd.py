"""A stimulus from a simulator's VCD."""

from collections.abc import Mapping

from evolith.model.port import Bits
from evolith.tools.files import AnyPath


def vcd_vectors(
    path: AnyPath,
    widths: Mapping[str, int],
    clock: str | None,
    falling_edge: bool,
    reset: tuple[str, int] | None,
) -> dict[str, Bits]:
    raise NotImplementedError
