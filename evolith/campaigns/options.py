"""What a user can choose of a campaign."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evolith.errors import InputError
from evolith.evo.boost.low_memory import Budget
from evolith.flows.under_test import Simulator
from evolith.model.netlist.faults import GateLibrary

TRAINERS = ("unaware", "paper", "adaptive")
_SHARES = (0.01, 0.02, 0.03, 0.05, 0.1)
_STEPS_BELOW = 3


def default_rates(exposed_nets: int) -> list[float]:
    """No fault, one fault and a few, and then the shares that are more than those."""
    steps = np.geomspace(1, max(_SHARES[0] * exposed_nets, 4), _STEPS_BELOW, endpoint=False)
    counts = {min(round(float(f"{step:.1g}")), exposed_nets) for step in steps}
    shares = [share for share in _SHARES if share * exposed_nets >= max(counts) + 1]
    return [0.0, *(count / exposed_nets for count in sorted(counts)), *shares]


@dataclass(frozen=True, kw_only=True)
class CampaignOptions:
    """Those of `evolith faults`."""

    rates: Sequence[float] | None = None  # fractions of the exposed nets; or `default_rates`
    instances: int = 5
    stuck: Mapping[str, int] | None = None  # instead, one chip's faults: a level for each net
    trainers: Collection[str] = TRAINERS
    low_memory: Budget | bool = False
    estimate_labels: bool = False
    c_trainer: bool = False  # implies the two before it
    tmr: bool = True
    library: GateLibrary = "simple"
    protect: Collection[str] = ()
    expose: Collection[str] = ()
    harden: bool | float = False  # the circuit that `export` hardens, which does not retrain
    simulator: Simulator = "gates"
    port: str | None = None
    seed: int = 0
    jobs: int = 1

    def __post_init__(self) -> None:
        for rate in () if self.rates is None else self.rates:
            if not 0 <= rate <= 1:
                raise InputError(f"the rate {rate:g} is no fraction from 0 to 1; 3 % is 0.03")
        if (self.rates is not None and not len(self.rates)) or self.instances < 1:
            raise InputError("a campaign needs at least one rate and one instance")
        for net, level in (self.stuck or {}).items():
            if level not in (0, 1):
                raise InputError(f"the net {net!r} can be stuck at 0 or 1, not at {level!r}")
        for trainer in self.trainers:
            if trainer not in TRAINERS:
                raise InputError(f"--trainers: {trainer!r} is not one of {', '.join(TRAINERS)}")
        if self.harden and (self.budget or self.estimate_labels or self.port):
            raise InputError("a hardened circuit does not retrain, and no board holds one")
        if self.budget and min(self.budget) < 1:
            raise InputError("the low-memory trainer needs at least one example and one column")

    @property
    def budget(self) -> Budget | None:
        """Of the low-memory trainer, if that is asked for."""
        asked = self.low_memory or self.c_trainer
        return Budget() if asked is True else asked or None
