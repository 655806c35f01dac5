"""A state machine's registers and nodes are named from their shapes alone."""

from evolith.model.graph.names import node_names
from evolith.model.port import Port, Word
from evolith.model.stages.stream_names import channels_of, state_names, tick_names
from evolith.model.stream_builder import MachineBuilder


def filters():
    b = MachineBuilder(Port(words=(Word(bits=6, signed=True),) * 2))
    x, y, tick = b.input(0), b.input(1), b.once_in(4)
    change = b.apply("sub", x, b.delayed(b.delayed(x, tick), tick))
    slow, slower = b.state(-128, 127), b.state(-256, 255)
    b.update(slow, b.apply("leak", slow, y, 2), tick)
    b.update(slower, b.apply("leak", slower, y, 3), tick)
    fast = b.apply("sub", y, b.apply("shift", slow, -2))
    size = b.apply("clip", b.apply("xor", fast, b.apply("shift", fast, -7)), 0, 15)
    terms = [size, b.compared(change, -3), b.compared(slower, 0)]
    level = b.state(0, 511)
    b.update(level, b.apply("leak", level, b.total(terms), 4), tick)
    return b.machine([level])


def test_each_register_is_named_for_its_filter():
    assert [each.name for each in state_names(filters())] == [
        *("sample_count0", "sample_count1", "channel0_delay1", "channel0_delay2"),
        *("channel1_lowpass", "channel1_lowpass2", "integrator0"),
    ]
    assert list(tick_names(filters()).values()) == ["tick_in_4"]


def test_a_node_is_named_for_its_way_from_one_channel_or_for_what_it_feeds():
    machine = filters()
    states = state_names(machine)
    inputs = [*channels_of(machine), *(each.lineage for each in states)]
    names = {each.name for each in node_names(machine.step, inputs, [s.name for s in states] * 2)}
    assert names >= {
        "channel0_difference_above_minus3",
        "channel1_highpass_magnitude_clipped",
        "integrator0_sum",
    }
