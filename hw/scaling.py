"""The scaling that stays outside a circuit, as integer constants for C and Verilog."""

from evolith.hw.testbench import TEMPLATES
from evolith.model.integer_scaling import integer_scaling
from evolith.model.scaling import Scaling


def scaling_files(scaling: Scaling, name: str) -> dict[str, str]:
    """None if the sensor's integers go in as they are. Columns appear by number, not by name."""
    if not scaling.is_needed:
        return {}
    columns = [integer_scaling(column, scaling.word) for column in scaling.columns]
    return {
        f"{name}_{file}": TEMPLATES.get_template(f"{file}.jinja").render(
            name=name, word=scaling.word, scaling=scaling, columns=columns
        )
        for file in ("scaling.h", "scaling.vh")
    }
