"""The host's end of a streaming run: chunks of samples, each carried out once and in its turn."""

from collections.abc import Sequence

from evolith.boards.connection import Connection
from evolith.boards.protocol import KEPT_TURNS, TURN, TURN_BITS, Command, WordLayout, whole_bytes
from evolith.errors import ToolError

_TURNS = 1 << TURN_BITS


class Turns:
    """One run, which starts by clearing the circuit's state. `Feeder` is the board's end.

    After an error nobody knows how far the board got, so the run cannot go on.
    """

    def __init__(self, connection: Connection, layout: WordLayout) -> None:
        self._connection, self._layout = connection, layout
        # Whatever this guess does, the reply says which turn is due.
        self._due = 0
        ((self._due, _),) = self._ask([[]])
        self._carry_out([[]])

    def feed(self, beats: Sequence[int]) -> list[int]:
        """A result for each."""
        size, bits = self._layout.beats, self._layout.result_bits
        chunks = [beats[first : first + size] for first in range(0, len(beats), size)]
        return [
            results >> bits * later & (1 << bits) - 1
            for chunk, results in zip(chunks, self._carry_out(chunks), strict=True)
            for later in reversed(range(len(chunk)))
        ]

    def _carry_out(self, chunks: Sequence[Sequence[int]]) -> list[int]:
        """Chunks that follow a lost one come too early, so a noisy line gets fewer at a time."""
        found: list[int] = []
        ahead = KEPT_TURNS
        while len(found) < len(chunks):
            replies, taken = self._ask(chunks[len(found) : len(found) + ahead]), 0
            for number, (due, results) in enumerate(replies):
                reached = (due - self._due) % _TURNS
                if reached > KEPT_TURNS or reached == number == 0:  # the first is due, or done
                    raise ToolError(
                        f"{self._connection.port}: the board lost its place in the run; "
                        "was it reset while in use?"
                    )
                if taken == number < reached:
                    found.append(results)
                    taken += 1
            self._due, ahead = (self._due + taken) % _TURNS, min(2 * taken, KEPT_TURNS)
        return found

    def _ask(self, chunks: Sequence[Sequence[int]]) -> list[tuple[int, int]]:
        """For each chunk, the turn that was due after it, and the results kept for its own."""
        size, room = whole_bytes(self._layout.beat_bits), self._layout.beats
        bodies = [
            b"".join(beat.to_bytes(size) for beat in chunk).ljust(room * size, b"\0")
            + TURN.pack(turn % _TURNS, len(chunk))
            for turn, chunk in enumerate(chunks, self._due)
        ]
        limit = 1 << self._layout.answer_bits - TURN_BITS
        replies = self._connection.ask(Command.RUN, bodies)
        return [divmod(int.from_bytes(reply), limit) for reply in replies]
