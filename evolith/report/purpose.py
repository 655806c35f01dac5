"""What a design is for, in a sentence or two."""

from evolith.model.design import Design
from evolith.model.wording import counted, joined, time_in_words
from evolith.report import wording
from evolith.report.plot import short


def purpose(design: Design) -> str:
    """What goes in and what comes out."""
    labels = joined([repr(short(label)) for label in design.labels], 10, "or")
    channels = joined([short(name) for name in design.columns])
    rate_hz = design.framing.rate_hz if design.framing else None
    if rate_hz:
        channels += f" at {wording.quantity(rate_hz, 'Hz')}"
    if design.finds_events:
        told = f" It calls each one {labels}." * (len(design.labels) > 1)
        return f"This circuit takes every sample of {channels}, and finds beats or events.{told}"
    if design.has_state:
        takes = f"every sample of {channels}"
    elif samples := design.takes.samples:
        takes = f"a window of {time_in_words(samples, rate_hz)} of {channels}"
    else:
        takes = f"a row of {counted(len(design.columns), 'value')}"
    target = repr(short(design.table.label)) if design.table else "class"
    return f"This circuit takes {takes}, and decides its {target}: {labels}."


def contents(design: Design) -> str:
    inside = design.summary()
    return f"{inside[0].upper()}{inside[1:]}."


def about(design: Design | None) -> dict[str, str]:
    """For the summary of a page whose subject is something else, such as its faults."""
    return {"What it does": purpose(design), "What is inside": contents(design)} if design else {}
