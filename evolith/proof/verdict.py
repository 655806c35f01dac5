"""What a proof showed: each claim, and the weakest of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

Verdict = Literal["refuted", "undecided", "bounded", "proved"]  # the weakest first


@dataclass(frozen=True)
class CounterExample:
    """Inputs on which a circuit breaks a claim, in the last of their clocks.

    Each of `clocks` has the value of every input port but `clk`. The circuit starts as it powers
    up, apart from the flip-flops in `start`, by their names in the Verilog. `symptom` says what is
    wrong, and `expected` has the right values of output ports, where the claim knows them.
    """

    clocks: tuple[Mapping[str, int], ...]
    symptom: str
    expected: Mapping[str, int] = field(default_factory=dict)
    start: Mapping[str, int] = field(default_factory=dict)
    stops_clock: bool = False  # while `idle` is high
    needs_undefined: bool = False  # it takes an X, or an undriven wire, to have a certain value


@dataclass(frozen=True)
class Claim:
    """A statement about a circuit, and how far it was shown.

    A `bounded` claim holds for `depth` clocks from reset, and its `limit` may say what else bounds
    it. For an `undecided` one, `limit` says what stopped the solver. A `refuted` one has its
    `counter_example`.
    """

    name: str  # for scripts: `model`, `reset`, `handshake`, ...
    statement: str  # for people: a clause in lower case
    verdict: Verdict
    depth: int | None = None
    limit: str | None = None
    counter_example: CounterExample | None = None

    def in_words(self) -> str:
        how = f"bounded to {self.depth:,} clocks" if self.depth else self.verdict
        return f"{how}: {self.statement}" + f" ({self.limit})" * bool(self.limit)


@dataclass(frozen=True)
class Proof:
    claims: tuple[Claim, ...]

    @property
    def weakest(self) -> Claim:
        order = get_args(Verdict)
        return min(self.claims, key=lambda claim: (order.index(claim.verdict), claim.depth or 0))

    @property
    def verdict(self) -> Verdict:
        return self.weakest.verdict
