"""The host's end of the serial link: requests in batches, each repeated until it is answered."""

import os
import secrets
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from evolith.boards.protocol import BAUD, BUFFER_BYTES, FLAG, Command, Packet
from evolith.errors import InputError, ToolError
from evolith.tools import extras

if TYPE_CHECKING:
    from serial import Serial

PATIENCE_S = 1.0  # for each reply, beyond the batch's time on the wire
ATTEMPTS = 5  # batches in a row with no reply, before giving up
_POLL_S = 0.05
_SEQUENCES = 1 << 16


class Connection:
    """Made by `connect`. `repeats` counts the requests that had to be sent again."""

    def __init__(self, serial: "Serial") -> None:
        self.port, self.repeats = serial.port, 0
        self._serial, self._unframed = serial, b""
        # So that a reply to an earlier program's request is not taken for one to ours.
        self._sequence = secrets.randbelow(_SEQUENCES)

    def ask(self, command: Command, bodies: Sequence[bytes]) -> list[bytes]:
        """A reply for each body. The requests may be carried out in any order, and repeatedly."""
        replies: dict[int, bytes] = {}
        unsent = deque(enumerate(bodies))
        batch: dict[int, tuple[int, bytes]] = {}  # by sequence number: the index and the frame
        failures = 0
        while batch or unsent:
            room = BUFFER_BYTES - sum(len(frame) for _, frame in batch.values())
            while unsent:
                index, body = unsent[0]
                frame = Packet(command, self._sequence, body).encode()
                if batch and len(frame) > room:  # a lone frame is read as it arrives
                    break
                unsent.popleft()
                batch[self._sequence], room = (index, frame), room - len(frame)
                self._sequence = (self._sequence + 1) % _SEQUENCES
            answered = self._exchange(command, {n: frame for n, (_, frame) in batch.items()})
            replies |= {batch.pop(number)[0]: body for number, body in answered.items()}
            self.repeats += len(batch)
            failures = 0 if answered else failures + 1
            if failures == ATTEMPTS:
                raise ToolError(
                    f"{self.port}: no sound reply in {ATTEMPTS} attempts; check the cable, and "
                    "that the board holds a bitstream from `evolith build`"
                )
        return [replies[index] for index in range(len(bodies))]

    def _exchange(self, command: Command, frames: dict[int, bytes]) -> dict[int, bytes]:
        """The board replies in order, so after the last frame's reply no other will come."""
        sent, last, answered = b"".join(frames.values()), list(frames)[-1], dict[int, bytes]()
        allowed_s = PATIENCE_S + 10 * len(sent) / BAUD
        deadline = time.monotonic() + allowed_s
        try:
            self._serial.write_timeout = ATTEMPTS * allowed_s
            self._serial.write(sent)
            while last not in answered and time.monotonic() < deadline:
                for reply in self._read():
                    if reply.sequence not in frames or reply.sequence in answered:
                        continue
                    if reply.command == Command.REFUSED:
                        raise ToolError(
                            f"{self.port}: the board was restarted or reloaded while in use"
                        )
                    if reply.command == command:
                        answered[reply.sequence] = reply.body
                        deadline = time.monotonic() + allowed_s
        except OSError as error:
            raise ToolError(f"{self.port}: lost the board; is it unplugged? ({error})") from error
        return answered

    def _read(self) -> list[Packet]:
        self._unframed += self._serial.read(self._serial.in_waiting or 1)
        *whole, self._unframed = self._unframed.split(bytes([FLAG]))
        return [frame for piece in whole if (frame := Packet.decode(piece))]


@contextmanager
def connect(port: str) -> Iterator[Connection]:
    pyserial = extras.require("serial", "fpga", "pyserial")
    try:
        serial = pyserial.Serial(port, BAUD, timeout=_POLL_S, exclusive=True)
    except (OSError, ValueError) as error:
        number = getattr(error, "errno", None)
        cause = os.strerror(number) if number else "it is not a serial port"
        if isinstance(error.__context__, BlockingIOError):
            cause = "another program is using it"
        raise InputError(f"cannot open the port {port}: {cause}") from error
    with serial:
        yield Connection(serial)
