"""The last stage of a design that finds events in a stream, such as heartbeats or steps."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from evolith.model.graph_builder import Builder
from evolith.model.port import Integers, Port, Word
from evolith.model.quantity import Quantity
from evolith.model.stage import AnyStage, Classifier, Register
from evolith.model.wording import time_in_words

FIRED = Word(bits=1)
MAX_DELAY_SAMPLES = 2**24


class EventClassifier(Classifier):
    """Gives 0, except where its first word, `fired`, is 1: there the class index plus 1.

    The other words go to `scorer`. Without one it is a bare detector, whose events all have the
    design's one label. The state machine before it raises `fired` for one sample an event,
    `delay_samples` after the event itself.

    As a `Classifier` it counts "no event" as its class 0, so it has one class more than the design
    has labels. Thus all that runs a design sample by sample needs to know nothing of events.
    """

    kind: Literal["event_classifier"] = "event_classifier"
    scorer: AnyStage | None = None
    delay_samples: int = Field(default=0, ge=0, le=MAX_DELAY_SAMPLES)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (scorer := self.scorer) is None:
            return self
        is_classifier = isinstance(scorer, Classifier) and not isinstance(scorer, EventClassifier)
        if not is_classifier or scorer.takes.is_stream:
            raise ValueError("events need a classifier on a vector")
        if scorer.kept() or scorer.latency("fixed") or scorer.latency("programmable"):
            raise ValueError("the classifier of events must keep no state, and take no clocks")
        return self

    @property
    def classifier(self) -> Classifier | None:
        assert self.scorer is None or isinstance(self.scorer, Classifier)
        return self.scorer

    @property
    def classes(self) -> int:
        return 1 + (self.classifier.classes if self.classifier else 1)

    @property
    def takes(self) -> Port:
        return Port(words=(FIRED, *(self.scorer.takes.words if self.scorer else ())))

    def lower(self, builder: Builder, inputs: Sequence[int]) -> list[int]:
        fired, *features = inputs
        scores = self.scorer.lower(builder, features) if self.scorer else [builder.constant(0)]
        spans = [builder.spans[score] for score in scores]
        loses, wins = min(span.low for span in spans) - 1, max(span.high for span in spans)
        none = builder.apply("mux", fired, builder.constant(loses), builder.constant(wins))
        return [none, *scores]

    def run(self, x: Integers) -> Integers:
        """Events are rare, so only they are scored."""
        outputs, fired = x[:, :1].copy(), np.flatnonzero(x[:, 0])
        if self.scorer and len(fired):
            outputs[fired] += self.scorer.run(x[fired, 1:])
        return outputs

    def class_scores(self, x: Integers) -> Integers:
        """Rows × the design's labels, whether or not they fired."""
        if self.classifier and len(x):
            return self.classifier.scores(x[:, 1:])
        return np.zeros((len(x), self.classes - 1), np.int64)

    def thresholds(self) -> list[tuple[int, int]]:
        own = self.classifier.thresholds() if self.classifier else []
        return [(index + 1, value) for index, value in own]

    def boundary_inputs(self, typical: Integers, rng: np.random.Generator) -> Integers:
        """The scorer's own, with and without an event."""
        rows = self.scorer.boundary_inputs(typical[:, 1:], rng) if self.scorer else typical[:1, 1:]
        return np.vstack([np.insert(rows, 0, fired, axis=1) for fired in (1, 0)])

    def summary(self) -> str:
        return f"at each event {self.scorer.summary()}" if self.scorer else "a flag at each event"

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        outputs = ", ".join(f"{number} for {label}" for number, label in enumerate(labels, 1))
        delay = time_in_words(self.delay_samples, inputs[0].rate_hz)
        return [
            f"an event is found where {inputs[0].name} is 1, about {delay} after it happened",
            *(self.scorer.explain(inputs[1:], labels) if self.scorer else []),
            f"the output is 0 between events, and at one it is {outputs}",
        ]

    def registers(self) -> list[Register]:
        return self.scorer.registers() if self.scorer else []

    def register_layout(self) -> str:
        return self.scorer.register_layout() if self.scorer else ""

    def configured(self, values: Sequence[int]) -> Self:
        return self.replace(scorer=self.scorer.configured(values)) if self.scorer else self
