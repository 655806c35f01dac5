"""The contract between a stage and everything that consumes designs."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, SerializeAsAny

from evolith.model.bounds import Form
from evolith.model.frozen import Frozen
from evolith.model.port import Integers, Port, Word
from evolith.model.quantity import Quantity

if TYPE_CHECKING:  # a graph is itself a stage, so both of these import this module
    from evolith.model.graph.graph import Graph
    from evolith.model.graph_builder import Builder

TRIALS = 256  # inputs tried in search of one that a threshold decides


class Register(NamedTuple):
    """A configuration register of the programmable form, and its value after reset."""

    name: str
    bits: int
    value: int


class StateRegister(NamedTuple):
    """A register that saturates at `low` and `high`, and holds `start` after reset."""

    low: int
    high: int
    start: int = 0

    @property
    def word(self) -> Word:
        return Word.holding(self.low, self.high)


class Stage(Frozen):
    """One step of a design: frozen integer data, and the exact function that it stands for.

    `lower` specifies that function as a graph of operators. The model, the circuit, the C and the
    energy estimate all default to the graph, so a stage on vectors needs no more than this, and
    a line in `evolith.model.stages.KINDS`:

        class Difference(Stage):
            kind: Literal["difference"] = "difference"  # its name in a saved design
            word: Word

            @property
            def takes(self):
                return Port(words=(self.word,) * 2)

            @property
            def gives(self):
                return Port(words=(Word(bits=self.word.bits + 1, signed=True),))

            def lower(self, builder, inputs):
                return [builder.apply("sub", *inputs)]

            def summary(self):
                return "difference"

    A stage may override `run` with faster NumPy, and may have a circuit or C of its own, in
    `evolith.hw.circuits` and `evolith.boards.c.writers`. Each must equal the graph. A stage on
    frames, and a programmable form, need a circuit of their own. No call affects the next.
    """

    kind: str

    @property
    @abstractmethod
    def takes(self) -> Port: ...

    @property
    @abstractmethod
    def gives(self) -> Port: ...

    def kept(self) -> tuple[StateRegister, ...]:
        """What it remembers from one sample to the next. If anything, `run` takes the samples of
        one run in order, and `lower` is one step: it takes these after its inputs, and gives
        their next values after its outputs."""
        return ()

    @abstractmethod
    def lower(self, builder: "Builder", inputs: Sequence[int]) -> list[int]:
        """The nodes that it gives, from those that it takes. A frame goes word by word, and each
        word's samples in order. A classifier gives its scores."""

    def lowered(self) -> "Graph":
        """The specification, as a graph on a vector. A frame is unrolled."""
        return self._lowered

    @cached_property
    def _lowered(self) -> "Graph":
        from evolith.model.graph_builder import Builder

        words = *self.takes.unrolled().words, *(state.word for state in self.kept())
        builder = Builder(Port(words=words), is_saved=False)
        return builder.graph(self.lower(builder, builder.all_inputs()))

    def run(self, x: Integers) -> Integers:
        """A row for each example, shaped as the ports say."""
        flat = x.reshape(len(x), prod(self.takes.shape))
        return self.lowered().run(flat).reshape(len(x), *self.gives.shape)

    def ranges(self) -> list[tuple[int, int]]:
        """For each word that it takes, the values that it tells apart. Others count as the ends."""
        return [(word.low, word.high) for word in self.takes.words]

    def latency(self, form: Form) -> int:
        """Clock edges from taking an example's last beat to giving its last, if unhindered."""
        return 0

    @abstractmethod
    def summary(self) -> str:
        """What this stage is, in a few words."""

    def explain(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[str]:
        """What this stage computes, a line at a time, in the user's names and units.

        A line that begins with two spaces belongs to the one above it.
        """
        return []

    def measures(self, inputs: Sequence[Quantity], labels: Sequence[str]) -> list[Quantity]:
        """What each word that it gives stands for, named as `explain` names it."""
        return [Quantity.feature(f"feature {n}", inputs) for n in range(len(self.gives.words))]

    def boundary_inputs(self, typical: Integers, rng: np.random.Generator) -> Integers:
        """Inputs at which a slightly wrong circuit would show, built from `typical` ones."""
        return self.takes.edges(TRIALS, rng)

    def registers(self) -> list[Register]:
        """The programmable form's configuration, by address. Empty if there is no such form."""
        return []

    def register_layout(self) -> str:
        """What the bits of those registers mean."""
        return ""

    def configured(self, values: Sequence[int]) -> Self:
        """The stage that results from writing `values` to the registers. Any bits are valid."""
        return self

    def folded(self) -> Self:
        """For features with registers: the same, but fixed in a programmable design too."""
        return self


class Classifier(Stage):
    """The last stage of a design. It scores each class, and gives the index of the best.

    A subclass states `classes` in place of `gives`, and its `lower` gives a score for each. It may
    override `scores` with faster NumPy.
    """

    @property
    @abstractmethod
    def classes(self) -> int: ...

    def scores(self, x: Integers) -> Integers:
        """Examples × classes. The highest wins, and the lower index wins a tie."""
        return self.lowered().run(x.reshape(len(x), prod(self.takes.shape)))

    def margins(self, x: Integers) -> Integers:
        """Of two classes: the second's score less the first's. Above 0, the second wins."""
        scores = self.scores(x)
        return scores[:, 1] - scores[:, 0]

    def raised(self, by: int) -> Self | None:
        """Of two classes: with every margin lower by so much, if a bias of its own can do that."""
        return None

    @property
    def vote_bits(self) -> int:
        """The width of the programmable form's tap on the votes, which retraining reads."""
        return 0

    @property
    def classifiers(self) -> "tuple[Classifier, ...]":
        """Those that a family trained: this one, unless it is made of others."""
        return (self,)

    def refitted(
        self, x: Integers, train: "Callable[[Classifier, Integers], Classifier]"
    ) -> "Classifier":
        """With the one of those that decides on `x` trained again, on its own inputs."""
        return train(self, x)

    @property
    def gives(self) -> Port:
        return Port(words=(Word.holding(0, self.classes - 1),))

    def run(self, x: Integers) -> Integers:
        winners: Integers = self.scores(x).argmax(axis=1)
        return winners[:, None]

    def thresholds(self) -> list[tuple[int, int]]:
        """Each input and value above which something changes."""
        return self.lowered().thresholds()

    def boundary_inputs(self, typical: Integers, rng: np.random.Generator) -> Integers:
        """The closest calls, and each threshold where crossing it changes the class."""
        close = self.closest_calls(np.concatenate([typical, self.takes.random(len(typical), rng)]))
        return np.concatenate([close, *(self.crossing(close, *at) for at in self.thresholds())])

    def closest_calls(self, pool: Integers) -> Integers:
        best = np.sort(self.scores(pool), axis=1)
        return pool[np.argsort(best[:, -1] - best[:, -2], kind="stable")[:TRIALS]]

    def crossing(self, trials: Integers, index: int, threshold: int) -> Integers:
        """A trial with one input below, at and above a threshold: if possible, one it decides."""
        word = self.takes.words[index // (self.takes.samples or 1)]
        sweep = np.repeat(trials[:, None], 3, axis=1)
        steps = np.clip(threshold + np.arange(-1, 2), word.low, word.high)
        sweep.reshape(len(trials), 3, -1)[:, :, index] = steps
        classes = self.run(sweep.reshape(-1, *self.takes.shape)).reshape(-1, 3)
        deciding: Integers = sweep[np.argmax(classes[:, 1] != classes[:, 2])]
        return deciding


class Voting(Classifier):
    """A classifier in two halves: votes of one bit each, and a voter that scores them.

    In the circuit the voter is a region of its own, which a fault campaign can spare.
    """

    @abstractmethod
    def lower_votes(self, builder: "Builder", inputs: Sequence[int]) -> list[int]: ...

    @abstractmethod
    def lower_voter(self, builder: "Builder", votes: Sequence[int]) -> list[int]: ...

    def lower(self, builder: "Builder", inputs: Sequence[int]) -> list[int]:
        return self.lower_voter(builder, self.lower_votes(builder, inputs))


def comparison_in_words(column: Quantity, constant: int, *, greater: bool) -> str:
    """`code > constant`, or its opposite, in the column's own units."""
    boundary = column.boundary_above(constant)
    # Enough digits to tell neighbouring codes apart, however large the offset.
    digits = max(3, 2 + len(str(int(abs(boundary) * column.gain))))
    return f"{column.name} {'≥' if greater else '<'} {column.amount(boundary, digits)}"


def _parse_stage(value: Any) -> Any:
    from evolith.model.stages import KINDS  # which import this module

    if not isinstance(value, dict):
        return value
    kind = str(value.get("kind"))
    for stage in KINDS:
        if stage.model_fields["kind"].default == kind:
            return stage.model_validate(value)
    raise ValueError(f"unknown kind of stage {kind!r}; a newer evolith may know it")


AnyStage = Annotated[SerializeAsAny[Stage], BeforeValidator(_parse_stage)]
"""The type of a saved field that holds a stage of any kind."""
Stages = tuple[AnyStage, ...]
