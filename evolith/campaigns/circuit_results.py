"""What faults do to a user's own circuit."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

from evolith.campaigns.output_errors import OutputErrors, PortError
from evolith.campaigns.recovery import Recovery
from evolith.model.netlist.user_netlist import UserNetlist


@dataclass(frozen=True, kw_only=True)
class CircuitConditions:
    """What the figures were measured on."""

    top: str
    library: str
    gates: int
    flip_flops: int
    exposed_nets: int
    named_nets: int  # those of the exposed nets that have a name of the user's
    protected_share: float  # of the gates
    protected: list[str]  # instances
    vectors: int
    simulator: Literal["gates"] = "gates"
    yosys: str


@dataclass(frozen=True, kw_only=True)
class _Named:
    net: str
    fault: str


@dataclass(frozen=True, kw_only=True)
class NetHarm(OutputErrors, _Named):
    """Of one fault."""

    feeds: str | None  # if the net has only a number: the nearest named signal that it drives

    @property
    def accuracy(self) -> float:
        """The share of vectors whose outputs are all right."""
        return 1 - self.changed

    def as_dict(self) -> dict[str, Any]:
        errors = {port: vars(error) for port, error in self.errors.items()}
        return vars(self) | {"errors": errors, "accuracy": self.accuracy}


@dataclass(frozen=True, kw_only=True)
class UpsetHarm(Recovery, NetHarm):
    """Of one flip-flop, over all its upsets. A vector is both a decision and a sample."""


@dataclass(frozen=True, kw_only=True)
class CircuitRanking:
    kind: Literal["stuck nets", "upsets"]
    conditions: CircuitConditions
    basis: str  # the stimulus, in words
    harmless: int  # faults that change no output
    coverage: float  # the share of the faults that do
    upset_vectors: list[int] | None  # counted from 0: in each trial, the first to see the flip
    interrupted: bool  # by Ctrl-C, so that some faults are missing
    ranked: Sequence[NetHarm]  # all, from the most vectors changed down
    netlist: UserNetlist = field(repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        """For JSON."""
        own = {key: value for key, value in vars(self).items() if key not in _NOT_PLAIN}
        return asdict(self.conditions) | own | {"ranked": [each.as_dict() for each in self.ranked]}


_NOT_PLAIN = ("conditions", "netlist", "ranked")


@dataclass(frozen=True, kw_only=True)
class FaultyChip(OutputErrors):
    faults: dict[str, int] = field(repr=False)  # the level of each stuck net


@dataclass(frozen=True)
class ChipsAtRate:
    rate: float
    instances: list[FaultyChip]

    @property
    def coverage(self) -> float:
        """The share of the chips on which the stimulus shows a fault."""
        return sum(chip.changed > 0 for chip in self.instances) / len(self.instances)

    def port_figures(self, port: str, figure: str) -> list[float]:
        """A field of `PortError`, for each chip."""
        return [getattr(chip.errors[port], figure) for chip in self.instances]

    def as_dict(self) -> dict[str, Any]:
        chips = self.instances
        return {
            "rate": self.rate,
            "stuck_nets": [len(chip.faults) for chip in chips],
            "changed": [chip.changed for chip in chips],
            "bits_changed": [chip.bits_changed for chip in chips],
            "unaware": [1 - chip.changed for chip in chips],
            "coverage": self.coverage,
            "errors": {
                port: {each.name: self.port_figures(port, each.name) for each in fields(PortError)}
                for port in chips[0].errors
            },
        }


@dataclass(frozen=True, kw_only=True)
class CircuitCampaign:
    conditions: CircuitConditions
    basis: str  # the stimulus, in words
    rates: Sequence[ChipsAtRate]
    netlist: UserNetlist = field(repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        """For JSON. The faults are left out."""
        rates = [each.as_dict() for each in self.rates]
        return asdict(self.conditions) | {"basis": self.basis, "rates": rates}
