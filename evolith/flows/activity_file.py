"""The switching behind an energy figure, in a file that other tools read."""

from collections.abc import Iterable
from pathlib import Path

from evolith.errors import InputError
from evolith.sim.activity import Activity
from evolith.sim.gates import Words
from evolith.synth.mapping import Mapped
from evolith.synth.saif import saif_lines
from evolith.synth.vcd import vcd_lines
from evolith.tools import progress
from evolith.tools.files import AnyPath, check_output, replacing


def check_activity_file(path: AnyPath) -> None:
    if Path(path).suffix.lower() not in (".saif", ".vcd"):
        raise InputError(f"cannot write {path}: an activity file's name ends in .saif or .vcd")
    check_output(path)


def write_activity(
    path: AnyPath, mapped: Mapped, activity: Activity, cycles: Iterable[Words], clock_hz: float
) -> None:
    """SAIF has the `activity`, and VCD every net's value in each of the `cycles`."""
    is_vcd = Path(path).suffix.lower() == ".vcd"
    if is_vcd:
        lines = vcd_lines(mapped, cycles, clock_hz)
    else:
        lines = saif_lines(mapped, activity, clock_hz)
    with progress.task("Writing the activity"), replacing(path) as scratch:
        with scratch.open("w", encoding="utf-8") as file:
            file.writelines(lines)
    if is_vcd:
        progress.announce(f"{path} holds samples of your data. SAIF would hold only averages.")
