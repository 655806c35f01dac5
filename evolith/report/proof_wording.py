"""A proof's verdict, and its counter-example, in words."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evolith.flows.counter_example import Moment, ReplayedFailure
    from evolith.flows.verify import Verification

_MOST_MOMENTS = 16
_MOST_COLUMNS = 64


def proof_lines(check: "Verification") -> list[str]:
    claims = [f"  {claim.in_words()}" for claim in check.claims]
    failure = _failure_lines(check.counter_example) if check.counter_example else []
    return [proof_headline(check), *claims, *failure]


def proof_headline(check: "Verification") -> str:
    if check.proof is None:
        cause = "A board is only tested" if check.port else "Proofs were turned off"
        return f"{cause}, so nothing is proved beyond these vectors."
    stands = "the simulation's verdict stands"
    return {
        "proved": "Every claim of the formal proof is proved.",
        "bounded": f"The formal proof is bounded to a number of clocks. Beyond it, {stands}.",
        "undecided": f"The formal proof is undecided, so {stands}.",
        "refuted": "The proof found a counter-example.",
    }[check.proof]


def _failure_lines(failure: "ReplayedFailure") -> list[str]:
    lines = [f"In clock {failure.clocks}, {failure.symptom}. This leads up to it:"]
    if failure.start:
        bits = [f"{name} = {bit}" for name, bit in failure.start.items()]
        lines.append(f"  at first: {_listed(bits)}")
    if (hidden := len(failure.moments) - _MOST_MOMENTS) > 0:
        lines.append(f"  ({hidden:,} earlier clocks are in the waveform, and in --json)")
    lines += [f"  clock {each.clock}: {_events(each)}" for each in failure.moments[-_MOST_MOMENTS:]]
    if failure.simulator_agrees is False:
        cause = "depends on an X, which Verilator takes as 0"
        cause = cause if failure.needs_undefined else "is in the Verilog as Yosys reads it"
        lines.append(f"The simulator does not show the difference, which {cause}.")
    elif failure.simulator_agrees:
        lines.append("The simulator shows the same difference.")
    return lines + [f"The waveform is in {failure.waveform}."] * bool(failure.waveform)


def _events(moment: "Moment") -> str:
    events = ["reset"] * moment.resets
    events += [f"{name} is set to {value:#x}" for name, value in moment.writes.items()]
    if moment.offered is not None:
        values = [
            f"{name} = {value!r}".removesuffix(".0") for name, value in moment.offered.items()
        ]
        events.append(f"it {'takes' if moment.is_taken else 'is offered'} {_listed(values)}")
    if moment.result is not None:
        events.append(f"it {'gives' if moment.sink_is_ready else 'offers'} {moment.result!r}")
    return "; ".join(events)


def _listed(parts: list[str]) -> str:
    rest = len(parts) - _MOST_COLUMNS
    return ", ".join(parts[:_MOST_COLUMNS]) + f" and {rest:,} more, which --json gives" * (rest > 0)
