"""The sliding window and the accumulator in C."""

from evolith.boards.c.function import Function
from evolith.boards.c.value import width
from evolith.model.stages.cgp import Accumulate, SlidingWindow


def write_window(stage: SlidingWindow, f: Function) -> None:
    """A tap is only a pointer into the frame, so nothing is copied."""
    f.y_type = f.x_type
    for number, (word, delay) in enumerate(stage.taps):
        f.add(f"y[{number}] = x[{word}] + {stage.warm_up - delay};")


def write_accumulate(stage: Accumulate, f: Function) -> None:
    words, samples = stage.inputs.shape
    with f.loop("w", words):
        f.add(f"int{width((f.inputs()[0] * samples).span)}_t sum = 0;")
        with f.loop("t", samples):
            f.add("sum += x[w][t];")
        f.add("y[w] = sum;")
