"""Which input of a user's circuit is its reset, and at which level."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from evolith.data.stimulus import RESET_CLOCKS, ResetInput
from evolith.model.netlist.gates import Netlist
from evolith.sim.gates import ALL, GateSimulator
from evolith.synth.enables import EnableLogic
from evolith.tools import progress

_USUAL_NAME = re.compile(r"(?i)(.*_)?[a-z]{0,3}(rst|reset)(_?(n|b|l|i|in|ni|x|p))*")
_NOT_A_RESET = re.compile(r"(?i).*(first|burst|worst)")
_CLEAR = re.compile(r"(?i)(.*_)?[asn]?(clr|clear)(_?[nbi])*")
_ACTIVE_LOW = re.compile(r"(?i)(.*_)?n_?(rst|reset).*|.*(rst|reset)(_i)?_?[nblx](_?i|_in)?")
_WORDS = 4  # of lanes in the trial


def find_reset(
    module: Mapping[str, Any], written: Mapping[str, Any], ports: list[str], named: str | None
) -> ResetInput | None:
    """Of the one-bit inputs `ports`: the one `named`, or one with a usual name, or one that resets
    flip-flops asynchronously in the module as `written`. Of several, the one that resets most.

    The level is the one that forces more flip-flops. The name decides only if neither does.
    """
    asynchronous = _asynchronous_resets(written)
    usual = list(filter(_is_usual, ports))
    wired = [port for port in ports if written["ports"][port]["bits"][0] in asynchronous]
    if not (candidates := [named] if named else usual or wired):
        return None
    netlist = EnableLogic(module).netlist
    by_name = [ResetInput(port, int(not _ACTIVE_LOW.fullmatch(port))) for port in candidates]
    others = [ResetInput(port, 1 - level) for port, level in by_name]
    reset = max(by_name + others, key=lambda each: _forced(netlist, each))
    if reset in others and reset.port in usual:
        level = "high" if reset.level else "low"
        progress.announce(f"The flip-flops show that {reset.port!r} resets while it is {level}.")
    return reset


def resets_by_name(ports: list[str]) -> list[str]:
    """Also those that may clear only a part, and so are not taken for the reset."""
    return [port for port in ports if _is_usual(port) or _CLEAR.fullmatch(port)]


def _is_usual(port: str) -> bool:
    return bool(_USUAL_NAME.fullmatch(port)) and not _NOT_A_RESET.match(port)


def _asynchronous_resets(module: Mapping[str, Any]) -> set[int | str]:
    """The nets on such pins, and those before any cells of one input."""
    cells = [cell["connections"] for cell in module["cells"].values()]
    before = {pins["Y"][0]: pins["A"][0] for pins in cells if pins.keys() == {"A", "Y"}}
    nets = {pins["ARST"][0] for pins in cells if "ARST" in pins}
    while earlier := {before[net] for net in nets & before.keys()} - nets:
        nets |= earlier
    return nets


def _forced(netlist: Netlist, reset: ResetInput) -> int:
    """How often a flip-flop has one value in all lanes, from random states and inputs."""
    simulator, rng = GateSimulator(netlist, _WORDS), np.random.default_rng(0)
    states, forced = netlist.flops[:, 1], 0
    simulator.values[states] = rng.bit_generator.random_raw((len(states), _WORDS))
    for _ in range(RESET_CLOCKS):
        for port, nets in netlist.inputs.items():
            simulator.drive(port, rng.bit_generator.random_raw((len(nets), _WORDS)))
        simulator.drive(reset.port, bool(reset.level))
        simulator.settle()
        simulator.clock()
        held = simulator.values[states]
        forced += int(np.sum((held == 0).all(axis=1) | (held == ALL).all(axis=1)))
    return forced
