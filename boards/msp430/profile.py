"""Running a design's C on the simulated chip."""

import math
from typing import NamedTuple

import numpy as np

from evolith.boards.c.source import CSource
from evolith.boards.c.value import bits_of, dtype_of
from evolith.boards.msp430 import chip
from evolith.errors import CheckError
from evolith.model.design import Design
from evolith.model.graph_builder import Builder
from evolith.model.port import Integers
from evolith.model.scaling import Scaling
from evolith.model.stage import Stage


class Profile(NamedTuple):
    cycles: Integers  # examples × stages; the first stage also counts the call of the whole
    code_bytes: int
    ram_bytes: int  # the input, the state, the buffers and the deepest stack


def stage_cycles(scaling: Scaling, stage: Stage, codes: Integers) -> float:
    """The mean for a feature stage that has no classifier yet."""
    last = Builder(stage.gives)
    stages = (stage, last.classifier([last.constant(0), last.input(0)]))
    design = Design(labels=("a", "b"), positive="a", scaling=scaling, stages=stages)
    return float(profile(design, codes).cycles[:, 0].mean())


def profile(design: Design, codes: Integers) -> Profile:
    """`CheckError` unless every vector that a stage gives equals the model's. For a design with
    state, the examples are the samples of one run."""
    source = CSource(design)
    functions, x_type = source.functions, source.functions[0].x_type
    chip.require_fit(  # before the compiler refuses an array in its own words
        sum(f.table_bytes for f in functions),
        sum(f.buffer_bytes for f in functions) + math.prod(codes.shape[1:]) * bits_of(x_type) // 8,
    )
    main, scope = ("steps.c", "classifier_step.") if design.has_state else ("decisions.c", "")
    flags = "-DEVOLITH_STAGE=__attribute__((noinline))", "-DEVOLITH_OUTPUT=static"
    with chip.built(source.files() | {main: chip.own_text(main)}, *flags) as program:
        script, checked = [], [f for f in functions if not f.stage.gives.is_stream]
        for number, example in enumerate(codes):
            example.astype(dtype_of(x_type)).tofile(program.folder / f"input{number}")
            # Loading resets the chip, so the first run only reaches `waiting`.
            script += [f"load_raw input{number} input", *["run"] * (1 + len(functions))]
            for f in checked:
                size = len(f.stage.gives.words) * bits_of(f.y_type) // 8
                script.append(f"save_raw {scope}{f.name}_output {size} {f.name}_{number}")
        clock, ram_bytes = program.simulate(["waiting", *(f.name for f in functions[1:])], script)
        for f in functions:
            codes = f.stage.run(codes)
            for number, expected in enumerate(codes if f in checked else ()):
                given = np.fromfile(program.folder / f"{f.name}_{number}", dtype_of(f.y_type))
                if not np.array_equal(given, expected):
                    raise CheckError(
                        f"on the MSP430, {'sample' if design.has_state else 'example'} "
                        f"{number + 1} differs from the model after the stage {f.stage.summary()!r}"
                    )
    return Profile(np.diff(np.reshape(clock, (len(codes), -1))), program.code_bytes, ram_bytes)
