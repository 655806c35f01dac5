"""The clock at which a design is priced, and whether its circuit keeps up on that."""

from dataclasses import dataclass

from evolith.cost.energy_table import DEFAULT_CLOCK_HZ
from evolith.errors import BudgetError
from evolith.synth.timing import round_clock_hz


@dataclass(frozen=True, kw_only=True)
class DecisionPace:
    """How examples arrive in real time."""

    rate_hz: float  # decisions in a second
    hop: float  # new samples for each; 1 for a table's row

    def gaps(self, beats: int, clock_hz: float) -> list[float]:
        """The clocks before each beat of a frame. Those that it shares with the frame before
        come at once, and the others as the sensor gives them."""
        sample, new = clock_hz / (self.rate_hz * self.hop), max(min(beats, int(self.hop)), 1)
        return [0.0] * (beats - new) + [sample * (self.hop - new + 1)] + [sample] * (new - 1)


def clock_met(critical_path_ns: float, wanted_hz: float | None) -> float:
    """Without a wish: 100 MHz, or the fastest round clock of a slower circuit."""
    fastest_hz = round_clock_hz(critical_path_ns)
    if wanted_hz is None:
        return min(DEFAULT_CLOCK_HZ, fastest_hz)
    if wanted_hz * critical_path_ns > 1e9:
        is_slow = critical_path_ns >= 1e5
        path = f"{critical_path_ns / 1e6:.2f} ms" if is_slow else f"{critical_path_ns:.2f} ns"
        raise BudgetError(
            f"the circuit misses a clock of {_hertz(wanted_hz)}: its critical path of {path} "
            f"allows {_hertz(fastest_hz)}"
        )
    return wanted_hz


def check_least_clock(critical_path_ns: float, least_hz: float) -> None:
    """The user did not ask for this clock, so the error says where it comes from."""
    try:
        clock_met(critical_path_ns, least_hz)
    except BudgetError as error:
        raise BudgetError(
            f"{error}. Below {_hertz(least_hz)} samples would wait; pass a slower --clock if they "
            "may, or a lower --rate"
        ) from None


def clock_for_layout(critical_path_ns: float, wanted_hz: float | None, usual_hz: float) -> float:
    """Without a wish: the usual clock, or one that leaves a fifth of its period to spare."""
    spared_hz = min(usual_hz, round_clock_hz(critical_path_ns / 0.8))
    return clock_met(critical_path_ns, wanted_hz or spared_hz)


def check_keeps_up(clock_hz: float, cycles: float, needed_hz: float, unit: str) -> None:
    """With `cycles` clocks for each of `needed_hz` samples or decisions in a second."""
    if cycles * needed_hz > clock_hz * (1 + 1e-9):
        raise BudgetError(
            f"at a clock of {_hertz(clock_hz)} the circuit handles at most "
            f"{clock_hz / cycles:g} {unit} a second, and {needed_hz:g} are needed"
        )


def _hertz(clock_hz: float) -> str:
    return f"{clock_hz / 1e6:g} MHz" if clock_hz >= 1e5 else f"{clock_hz:g} Hz"
