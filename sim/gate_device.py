"""The bit-parallel gate simulator as a device, with an example in each lane."""

from typing import NamedTuple

import numpy as np

from evolith.model.device import DeviceOutputs
from evolith.model.netlist.faults import INTERFACE, STATE, Faults, Flags
from evolith.model.netlist.gates import ZERO, Nets
from evolith.model.port import Bits, Integers
from evolith.sim.faulty import Wiring, drive_writes, lane_bits, levels, resettle, reusing_rows
from evolith.sim.gates import ALL, LANES, Words, pack_lanes
from evolith.sim.harness import Harness, SimulatedDevice
from evolith.sim.vectors import VECTOR, copy_row, evaluate, fill_row, kernel, load_flops

NO_NETS: Nets = np.zeros(0, np.int32)


class Upset(NamedTuple):
    flop: int
    clocks: Integers  # for each example, the clock of the schedule before which the flop flips


class WiredDevice(SimulatedDevice):
    """What the gate simulator's devices share: the faults, and the configuration as written."""

    def __init__(self, harness: Harness) -> None:
        super().__init__(harness)
        netlist = self._netlist = harness.netlist
        held = netlist.configuration_flops
        self._wiring = Wiring(netlist)
        self._configuration, self._working = np.split(self._wiring.flops, [held])
        self._held = self._configuration[:, STATE].copy()
        self._read_early = netlist.flop_sites[:held] < netlist.late
        self._write_port = [
            netlist.inputs.get(f"config__{n}", NO_NETS) for n in ("address", "data", "write")
        ]
        self._writer = harness.fresh_values(1)
        self._faults: Faults = {}
        self._written = netlist.after_reset[:held].copy()

    def _renew(self, faults: Faults) -> None:
        self._wiring.stick(faults)
        self._faults = faults
        self._written = self._netlist.after_reset[: len(self._held)].copy()
        self._write([])

    def _write(self, writes: list[tuple[int, int]]) -> None:
        address, data, _ = map(len, self._write_port)
        size = (address + data) // 8 + 1
        words = [at | (value | 1 << data) << address for at, value in writes]
        words += [0] * (LANES - len(words) % LANES)  # a second idle clock changes nothing more
        packed = np.frombuffer(b"".join(word.to_bytes(size, "little") for word in words), np.uint8)
        port = np.concatenate(self._write_port)
        bits = np.unpackbits(packed.reshape(-1, size), axis=1, count=len(port), bitorder="little")
        gates, flops = self._wiring.write_port, self._configuration
        drive_writes(gates, flops, self._writer, port, pack_lanes(bits), self._written)


class GateDevice(WiredDevice):
    """Training runs the same examples again and again. If the classifier has no state, the
    simulation then stays at the clock of the decision, and only what has changed is evaluated."""

    def __init__(self, harness: Harness) -> None:
        super().__init__(harness)
        self._in_interface = self._netlist.within([INTERFACE])
        self._codes: Integers = np.zeros(0, np.int64)
        self._shown = self._written.copy()  # the configuration that the lanes hold
        self._paused = False
        self._renew({})

    def run(self, codes: Integers, upset: Upset | None = None) -> DeviceOutputs:
        if not np.array_equal(codes, self._codes):
            self._load(codes)
        self._show()
        taps, wiring = self._netlist.taps, self._wiring
        if upset or "decision" not in taps or self._interface_is_faulty:
            self._paused = False
            self._play(wiring.gates, upset)
            return self.harness.outputs(self._valid, self._payload, self._votes, self._features)
        if not self._paused:
            self._values[self._working[:, STATE]] = self._play(wiring.early, None)
            evaluate(wiring.gates, self._values)
            wiring.changed[:], self._paused = False, True
        resettle(wiring.late, self._values, wiring.changed)
        decision, votes = self._read(taps["decision"]), self._read(taps.get("votes", NO_NETS))
        return self.harness.outputs(self._valid, decision, votes, self._features)

    def flip_configuration(self, flop: int) -> None:
        """An upset that lasts until the register is written, or the flop is flipped again."""
        self._written[flop] ^= True

    def _renew(self, faults: Faults) -> None:
        netlist, touched = self._netlist, [*self._faults, *faults]
        super()._renew(faults)
        self._interface_is_faulty = bool(self._in_interface[list(faults)].any())
        self._paused &= min(touched, default=netlist.late) >= netlist.late

    def _load(self, codes: Integers) -> None:
        self._beats = _in_vectors(self.harness.payloads(codes))
        self._values = self.harness.fresh_values(self._beats.shape[-1])
        self._shown = self._netlist.after_reset[: len(self._held)]
        self._codes, self._paused = codes.copy(), False

    def _show(self) -> None:
        differs = np.flatnonzero(self._written != self._shown)
        self._values[self._held[differs]] = levels(self._written[differs])
        self._wiring.changed[self._held[differs]] = True
        self._paused &= not self._read_early[differs].any()
        self._shown = self._written.copy()

    def _play(self, gates: Nets, upset: Upset | None) -> Words:
        """Run the schedule and note the outputs. Returns the state at the decision's clock."""
        netlist, values, schedule = self._netlist, self._values, self.harness.schedule
        state, beats = self._working[:, STATE].copy(), np.array(schedule.beats)
        values[state] = levels(netlist.after_reset[len(self._held) :])
        read = np.concatenate([*netlist.outputs.values(), *netlist.taps.values()])
        gates = reusing_rows(gates, np.append(self._working, read), netlist.nets)
        circuit = gates, self._working, state
        inputs = int(netlist.inputs["i__valid"][0]), netlist.inputs["i__payload"], self._beats
        strikes = ZERO, values[:0]
        if upset:
            struck = upset.clocks[:, None] == np.arange(len(beats))
            strikes = int(netlist.flops[upset.flop, STATE]), _in_vectors(struck.view(np.uint8))
        start = 0
        for now in sorted({schedule.features_at, len(beats) - 2, len(beats) - 1}):
            _advance(circuit, inputs, beats[: now + 1], strikes, values, start)
            start = now + 1
            if now == schedule.features_at:
                self._features = self._read(netlist.taps.get("features", NO_NETS))
            if now == len(beats) - 2:
                self._votes = self._read(netlist.taps.get("votes", NO_NETS))
                deciding = values[state]
        self._valid = self._read(netlist.outputs["o__valid"])
        self._payload = self._read(netlist.outputs["o__payload"])
        return deciding

    def _read(self, nets: Nets) -> Flags:
        return lane_bits(self._values[nets], len(self._codes))


def _in_vectors(bits: Bits) -> Words:
    """From examples × ... to ... × words."""
    words = np.zeros((*bits.shape[1:], -(-len(bits) // (LANES * VECTOR)) * VECTOR), np.uint64)
    packed = np.packbits(np.ascontiguousarray(np.moveaxis(bits, 0, -1)), axis=-1, bitorder="little")
    words.view(np.uint8)[..., : packed.shape[-1]] = packed
    return words


@kernel
def _advance(
    circuit: tuple[Nets, Nets, Nets],
    inputs: tuple[int, Nets, Words],
    beats: Integers,
    strikes: tuple[int, Words],
    values: Words,
    start: int,
) -> None:
    """From the clock `start` to the last of `beats`, whose gates are left settled."""
    (gates, flops, states), (valid, payload, frames), (struck, flips) = circuit, inputs, strikes
    for now in range(start, len(beats)):
        if now:
            load_flops(flops, values, values, states)
        for word in range(values.shape[1] if len(flips) else 0):
            values[struck, word] ^= flips[now, word]
        fill_row(values, valid, ALL * np.uint64(beats[now] >= 0))
        for bit in range(len(payload) if beats[now] >= 0 else 0):
            copy_row(frames[beats[now]], bit, values, payload[bit])
        evaluate(gates, values)
