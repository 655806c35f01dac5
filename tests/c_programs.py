"""Running a design's C on the host and on the MSP430."""

import subprocess

import numpy as np
import pytest

from evolith.boards.c.source import CSource
from evolith.boards.msp430 import chip
from evolith.errors import ToolError
from tests.support import require_program

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
SANITIZED = [*STRICT, "-fsanitize=undefined", "-fno-sanitize-recover=all"]

# Reads examples, and writes what the classifier was given and what it decided.
_HARNESS = """
#include <stdio.h>
#include "classifier.c"
int main(void) {{
    static classifier_input_t x[CLASSIFIER_INPUTS];
    while (fread(x, sizeof x, 1, stdin)) {{
        printf("%d", classifier_classify(x));
        for (int n = 0; n < {count}; n++) printf(" %lld", (long long){features}[n]);
        printf("\\n");
    }}
    return 0;
}}
"""

# The same for a run. What a step gives is its own, so the features come from a second state.
_STEP_HARNESS = """
#include <stdio.h>
#include <string.h>
#include "classifier.c"
int main(void) {{
    classifier_input_t x[CLASSIFIER_INPUTS];
    classifier_state_t state, second;
    memset(&state, 0x55, sizeof state);
    classifier_reset(&state);
    classifier_reset(&second);
    while (fread(x, sizeof x, 1, stdin)) {{
        printf("%d", classifier_step(&state, x));
        {stages}
        for (int n = 0; n < {count}; n++) printf(" %lld", (long long){features}[n]);
        printf("\\n");
    }}
    return 0;
}}
"""


def require_msp430():
    try:
        chip.require_tools()
    except ToolError as error:
        pytest.skip(str(error))


def compiled(folder, *files, flags=SANITIZED):
    require_program("gcc")
    subprocess.run(["gcc", *flags, "-o", "program", *files], cwd=folder, check=True)
    return folder / "program"


def check_on_host(design, codes, folder):
    """The features and the class, under the sanitizer."""
    source = CSource(design)
    features, stages = "x", ""
    for f in source.functions[:-1]:
        stages += f"{f.y_type} {f.name}_output[{len(f.stage.gives.words)}];"
        stages += f"{f.name}({features}, {f.name}_output{', &second' * bool(f.members)});"
        features = f"{f.name}_output"
    harness = (_STEP_HARNESS if design.has_state else _HARNESS).format(
        count=len(design.classifier.takes.words), features=features, stages=stages
    )
    for name, text in (source.files() | {"main.c": harness}).items():
        (folder / name).write_text(text)
    given = codes.astype(source.functions[0].x_type[:-2]).tobytes()
    done = subprocess.run(compiled(folder, "main.c"), input=given, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    found = np.array([line.split() for line in done.stdout.splitlines()], np.int64)
    assert np.array_equal(found[:, 1:], design.features(codes))
    assert np.array_equal(found[:, 0], design.classify(codes))
