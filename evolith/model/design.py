"""A design: an input scaling and a chain of stages. Search makes one; all else consumes it."""

import json
from collections.abc import Sequence
from typing import Literal, Self, cast

from pydantic import Field, ValidationError, model_validator

from evolith.errors import InputError
from evolith.model.bounds import Form, Lean
from evolith.model.detector import FramingDetector
from evolith.model.frozen import Frozen, first_problem
from evolith.model.port import Integers, Port
from evolith.model.quantity import Quantity
from evolith.model.scaling import Scaling
from evolith.model.stage import Classifier, Register, Stages
from evolith.model.stages.events import EventClassifier
from evolith.model.training import Framing, TableLayout, Training
from evolith.model.wording import class_name

FORMAT_VERSION = 2
MAX_STAGES = 64


class Design(Frozen):
    """Everything that a fit makes, as frozen data: what a design file holds.

    `scaling` turns the user's values into integer codes, outside the circuit. The codes pass
    through `stages`, of which the last is a classifier, and its output is an index into `labels`.
    If it finds `events`, the output is 0 between them, and at one it is that index plus 1.
    A fixed `form` wires the trained values in, and a programmable one holds them in registers.
    `table`, `framing` and `training` say how data is read and how the design was found; they do
    not change the circuit. A `detector` places a framed design's windows; `Triggered` is the model
    of the two together.
    """

    format: Literal["evolith-design"] = "evolith-design"
    version: int = Field(default=FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    labels: tuple[str, ...]
    positive: str
    form: Form = "fixed"
    scaling: Scaling
    stages: Stages = Field(min_length=1, max_length=MAX_STAGES)
    table: TableLayout | None = None
    framing: Framing | None = None
    training: Training | None = None
    detector: FramingDetector | None = Field(default=None, exclude_if=lambda value: value is None)

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = self.scaling.gives
        for number, stage in enumerate(self.stages, 1):
            if not given.fits(stage.takes):
                raise ValueError(f"stage {number} takes {stage.takes} but is given {given}")
            given = stage.gives
        if not isinstance(self.stages[-1], Classifier):
            raise ValueError("the last stage must be a classifier")
        classes = self.classifier.classes - bool(self.events)
        if not len(self.labels) == len(set(self.labels)) == classes:
            raise ValueError(f"{classes} classes need as many distinct labels")
        if self.events and not self.has_state:
            raise ValueError("a design that finds events must begin with a state machine")
        if self.positive not in self.labels:
            raise ValueError(f"the positive label {self.positive!r} is not one of the labels")
        if self.form == "programmable" and not any(stage.registers() for stage in self.stages):
            raise ValueError("no stage of this design has a programmable form")
        if self.training and len(self.training.class_weights) not in (0, len(self.labels)):
            raise ValueError("the training record needs one weight for each class")
        table = self.table
        if table and not {table.label, *table.sources(self.columns)} <= set(table.header):
            raise ValueError("the table's header lacks the label or an input column")
        if self.framing and len(self.framing.units) not in (0, len(self.columns)):
            raise ValueError("the framing needs one unit for each channel")
        if self.detector:
            self.detector.check_before(self.scaling, self.framing)
        return self

    @property
    def takes(self) -> Port:
        return self.scaling.gives

    @property
    def has_state(self) -> bool:
        """If so, it takes the samples of one run in order, and gives a class for each."""
        return any(stage.kept() for stage in self.stages)

    @property
    def events(self) -> EventClassifier | None:
        """The last stage, if the design finds events in its stream. It has `delay_samples`."""
        return last if isinstance(last := self.stages[-1], EventClassifier) else None

    @property
    def lean(self) -> Lean | None:
        """What its circuit leaves out. Only a `LeanDesign` leaves out anything."""
        return None

    @property
    def has_input_register(self) -> bool:
        """A streaming design's states are all the registers that it needs."""
        return not self.has_state and self.lean in (None, "bits")

    @property
    def finds_events(self) -> bool:
        """By its own stages, or by the `detector` before them."""
        return bool(self.events or self.detector)

    @property
    def stream_scaling(self) -> Scaling | None:
        """Of the raw stream, if it or its `detector` takes one."""
        if self.detector:
            return self.detector.scaling
        return self.scaling if self.has_state else None

    @property
    def outputs(self) -> dict[str, int]:
        """The circuit's output for each label."""
        return {label: output for output, label in enumerate(self.labels, bool(self.events))}

    @property
    def settling_samples(self) -> int:
        """After so many, its decisions hardly depend on the state that reset gave it."""
        return max(getattr(stage, "settling_samples", 0) for stage in self.stages)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.scaling.columns)

    @property
    def classifier(self) -> Classifier:
        return cast(Classifier, self.stages[-1])

    @property
    def latency(self) -> int:
        """Clocks that the stages take, without the input and the output register."""
        return sum(stage.latency(self.form) for stage in self.stages)

    def features(self, codes: Integers) -> Integers:
        """What the classifier is given."""
        for stage in self.stages[:-1]:
            codes = stage.run(codes)
        return codes

    def classify(self, codes: Integers) -> Integers:
        """The circuit's output for each example: a class index, unless it finds `events`."""
        return self.classifier.run(self.features(codes))[:, 0]

    def scores(self, codes: Integers) -> Integers:
        return self.classifier.scores(self.features(codes))

    def in_form(self, form: Form | None) -> Self:
        try:
            return self.replace(form=form) if form else self
        except ValidationError as error:
            raise InputError(first_problem(error)) from error

    def registers(self) -> list[Register]:
        """Every configuration register, by address. The fixed form has none."""
        if self.form == "fixed":
            return []
        return [register for stage in self.stages for register in stage.registers()]

    def configured(self, values: Sequence[int]) -> Self:
        """The design that a programmable circuit becomes when `values` are written to it."""
        stages, start = [], 0
        for stage in self.stages:
            end = start + len(stage.registers())
            stages.append(stage.configured(values[start:end]))
            start = end
        return self.replace(stages=stages)

    def summary(self) -> str:
        stages = ", then ".join(stage.summary() for stage in self.stages)
        values = "wired in" if self.form == "fixed" else "in registers"
        behind = ", behind a detector" * bool(self.detector)
        return f"{stages}{behind}; {self.form} form (trained values {values})"

    def excluded(self, *, buffered: bool = False) -> list[str]:
        """The work that happens outside the circuit, and so outside every figure about it.

        With `buffered`, the circuit is taken to include its window buffer, and any detector.
        """
        scaling = "the scaling, rounding and clipping of each input"
        if self.has_state or buffered:
            return [scaling] * (self.detector or self).scaling.is_needed + (
                self.framing.resampling() if self.framing else []
            )
        if not self.takes.is_stream:
            return [scaling, *(self.table.excluded() if self.table else ())]
        if self.framing:
            return [scaling, *self.framing.excluded()]
        return [scaling, f"cutting windows of {self.takes.samples} samples"]

    def stand_ins(self) -> dict[str, float | None]:
        """Each input's value for a missing cell, if one is accepted. A category sets no input."""
        if not (self.table and self.table.fill_missing):
            return {}
        medians = {column.name: column.missing for column in self.scaling.columns}
        return medians | dict.fromkeys(self.table.indicators(), 0.0)

    def quantities(self) -> list[list[Quantity]]:
        """For each stage, what the words that it takes stand for."""
        taken = [self._described(self.scaling)]
        for stage in self.stages[:-1]:
            taken.append(stage.measures(taken[-1], list(map(class_name, self.labels))))
        return taken

    def _described(self, scaling: Scaling) -> list[Quantity]:
        rate_hz, units = (self.framing.rate_hz, self.framing.units) if self.framing else (None, ())
        return [
            Quantity(**column.model_dump(), unit=units[n] if units else "", rate_hz=rate_hz)
            for n, column in enumerate(scaling.columns)
        ]

    def explain(self) -> list[str]:
        detector, labels = self.detector, list(map(class_name, self.labels))
        lines = detector.explain(self._described(detector.scaling)) if detector else []
        for stage, inputs in zip(self.stages, self.quantities(), strict=True):
            lines += stage.explain(inputs, labels)
        point = self.training and self.training.operating_point
        return lines + (point.in_words() if point else [])

    def to_json(self) -> str:
        """One line a field: compact, yet readable in a diff."""
        fields = self.model_dump(mode="json").items()
        lines = (f' "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in fields)
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @classmethod
    def from_json(cls, content: str | bytes) -> Self:
        try:
            fields = json.loads(content)
        except (ValueError, RecursionError) as error:
            raise InputError(f"not a design file, or a damaged one ({error})") from error
        if not isinstance(fields, dict) or fields.get("format") != "evolith-design":
            raise InputError("not an evolith design file")
        version = fields.get("version")
        if not isinstance(version, int):
            raise InputError("damaged design file: it has no format version")
        if version > FORMAT_VERSION:
            raise InputError(
                f"design format {version} is newer than this evolith reads ({FORMAT_VERSION}); "
                "upgrade evolith"
            )
        try:
            # Format 2 only adds fields, each with a default that is true of a format 1 design.
            return cls.model_validate(fields | {"version": FORMAT_VERSION if version > 0 else 0})
        except ValidationError as error:
            raise InputError(f"damaged design file: {first_problem(error)}") from error
