"""What upsets do to a streaming design: how many decisions change, and for how long they last."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evolith.data.runs import Runs
from evolith.model.netlist.faults import Flags
from evolith.model.port import Integers
from evolith.sim.lockstep import NEVER

UPSETS = 32  # of each flip-flop, at least


@dataclass(frozen=True, kw_only=True)
class Recovery:
    """Of one flip-flop. The state has recovered once it equals a sound chip's, bit for bit."""

    upsets: int
    decisions_changed: float  # by one upset, on average
    most_decisions_changed: int
    recovery_samples: int | None  # the median, if half of the upsets recovered
    longest_recovery_samples: int | None  # of those that did
    unrecovered: int  # upsets that were still in the state at their run's last decision

    @classmethod
    def of(cls, changed: Flags, run: Integers, samples: Integers) -> Self:
        """`changed` is trials × windows, and `samples` trials × runs. `run` is each window's."""
        counts = np.array(
            [np.bincount(run[trial], minlength=samples.shape[1]) for trial in changed]
        )
        return cls.counted(counts, samples)

    @classmethod
    def counted(cls, counts: Integers, samples: Integers) -> Self:
        """From the decisions that each upset changed, and the samples that it lasted."""
        recovered, middle = np.sort(samples[samples != NEVER]).tolist(), (samples.size - 1) // 2
        return cls(
            upsets=samples.size,
            decisions_changed=float(counts.mean()),
            most_decisions_changed=int(counts.max()),
            recovery_samples=recovered[middle] if middle < len(recovered) else None,
            longest_recovery_samples=max(recovered, default=None),
            unrecovered=samples.size - len(recovered),
        )


def strike_samples(runs: Runs, window: int, seed: int) -> Integers:
    """Trials × runs. Each lies in the first half of the stretch that its run's windows cover,
    which leaves the state the other half to recover in."""
    first, last = np.full(len(runs.samples), runs.last.max()), np.zeros(len(runs.samples), np.int64)
    np.minimum.at(first, runs.run, np.maximum(runs.last + 1 - window, 0))
    np.maximum.at(last, runs.run, runs.last)
    shape = -(-UPSETS // len(first)), len(first)
    return np.random.default_rng(seed).integers(first, (first + last) // 2, shape, endpoint=True)
