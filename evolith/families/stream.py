"""`--features stream`."""

from typing import TYPE_CHECKING

from evolith.families.family import Candidate, StreamingFamily
from evolith.families.settings import Evolving, Pricing, Race

if TYPE_CHECKING:
    from evolith.families.examples import Examples, Inputs, Trained


class StreamFamily(Evolving, Pricing, StreamingFamily):
    """An always-on circuit that takes each sample once, and holds no window."""

    name = "stream"

    def train(self, examples: "Examples") -> "Inputs":
        from evolith.families.training import events, stream

        return (events.features if examples.are_beats else stream.features)(examples, self)

    def finished(self, examples: "Examples") -> "Trained":
        from evolith.families.training import events, stream

        return (events.finished if examples.are_beats else stream.finished)(examples, self)

    @classmethod
    def candidates(cls, examples: "Examples", race: Race) -> list[Candidate]:
        if examples.are_vectors or not examples.are_continuous:
            return []
        return [Candidate(None, cls(**race.handed_on, **race.limits, jobs=race.jobs))]
