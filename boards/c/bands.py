"""Band sums in C: a channel at a time, and a loop for each filter."""

from evolith.boards.c.fixed_point import narrowed
from evolith.boards.c.function import Array, Function
from evolith.boards.c.operators import log2
from evolith.boards.c.value import span_of
from evolith.model.graph.operators import Span
from evolith.model.stages.bands import LOG_FRACTION_BITS, BandSums


def write_bands(stage: BandSums, f: Function) -> None:
    edges = sorted({edge for span in stage.spans for edge in span})
    starts, stops = (
        f.table(name, [edges.index(span[end]) for span in stage.spans])
        for end, name in enumerate(("starts", "stops"))
    )
    bands, spans = len(stage.biquads), len(stage.spans)
    largest = max(-biquad.word.low for biquad in stage.biquads) * stage.length
    totals = f.buffer("totals", Span(0, largest), bands * len(edges))
    floors, ends = f.table("floors", [b.floor for b in stage.biquads]), f.table("edges", edges)
    f.add("size_t k = 0;")
    with f.loop("c", stage.channels):
        differences = _differences(stage, f)
        for band, biquad in enumerate(stage.biquads):
            f.add(f"// Band {band}: the total of its magnitudes up to each edge.")
            total, state = f.variable(totals.span), span_of(biquad.word)
            previous, older = f.variable(state), f.variable(state)
            with f.block(f"for (size_t e = 0, t = 0; e < {len(edges)}; e++)"):
                with f.block(f"for (; t < (size_t){ends['e']}; t++)"):
                    fed = differences["t"].shifted(biquad.input_shift) + (1 << biquad.point - 1)
                    fed += f.let(previous * biquad.first) + f.let(older * biquad.second)
                    now = f.let((fed >> biquad.point).clipped(*state))
                    f.add(f"{older} = {previous};", f"{previous} = {now};")
                    f.add(f"{total} += {abs(now)};")
                f.add(f"{totals[f'e * {bands} + {band}']} = {total};")
        with f.loop("s", spans), f.block(f"for (size_t b = 0; b < {bands}; b++, k++)"):
            start, stop = (totals[f"{edge['s']} * {bands} + b"] for edge in (starts, stops))
            value = f.let((stop - start).within(totals.span) + floors["b"])
            if stage.logarithm:
                value = f.let(log2(value, 0, LOG_FRACTION_BITS))
            f.add(f"y[k] = {narrowed(f, stage.outputs, value, 'k')};")


def _differences(stage: BandSums, f: Function) -> Array:
    """Of the decimated samples, two apart."""
    slow = (f.inputs()[0] * stage.decimation).span
    reach = slow.high - slow.low
    differences = f.buffer("differences", Span(-reach, reach), stage.length)
    f.add(f"const {f.x_type} *sample = x[c];")
    previous, older = f.variable(slow), f.variable(slow)
    with f.loop("t", stage.length):
        now = f.variable(slow)
        with f.loop("i", stage.decimation):
            f.add(f"{now} += *sample++;")
        f.add(f"if (t == 0) {previous} = {older} = {now};", f"{differences['t']} = {now - older};")
        f.add(f"{older} = {previous};", f"{previous} = {now};")
    return differences
