"""The Pareto front that a design carries, and the design at each of its points."""

from typing import Any

from pydantic import ValidationError

from evolith.errors import InputError
from evolith.model.design import Design
from evolith.model.frozen import first_problem
from evolith.model.training import Front, Point


def front_of(design: Design) -> Front:
    if not design.training or not design.training.front:
        raise InputError("this design has no Pareto front; `--model auto` and `cgp` give one")
    return design.training.front


def front(design: Design) -> list[dict[str, Any]]:
    """The trade-off that a fit found, from the cheapest point up. `design_at` gives any of them."""
    chosen, framing = place_of(design), design.framing
    return [
        {
            "point": number,
            "chosen": number == chosen,
            "luts": point.confirmed and point.confirmed.luts,
            "sample_energy_pj": point.energy_pj / samples_a_decision(design, point),
            "power_nw": framing
            and (point.energy_pj + point.buffer_pj) * framing.decisions_hz / 1e3,
        }
        | point.model_dump(exclude={"scaling", "stages", "learning"})
        for number, point in enumerate(front_of(design).points, 1)
    ]


def samples_a_decision(design: Design, point: Point) -> float:
    """A framed circuit takes a whole window for each, and a stream only the new samples."""
    framing = design.framing
    return point.scaling.samples or (framing.hop or framing.window if framing else 1)


def design_at(design: Design, number: int) -> Design:
    """The design at one point of another's front, counted from 1.

    It keeps the front, but no cross-validation: that was of the fit's own way to pick.
    """
    points, training = front_of(design).points, design.training
    assert training
    if not 1 <= number <= len(points):
        raise InputError(f"the front has points 1 to {len(points)}, not {number}")
    point = points[number - 1]
    if number == place_of(design):
        return design
    try:
        return design.replace(
            form=point.form,
            scaling=point.scaling,
            stages=point.stages,
            training=training.replace(
                learning=point.learning,
                confirmed=point.confirmed,
                folds=(),
                operating_point=point.operating_point,
            ),
        )
    except ValidationError as error:
        raise InputError(f"damaged design file: point {number}: {first_problem(error)}") from error


def place_of(design: Design) -> int | None:
    """Which point of its front a design is. None if it has been changed since."""
    for number, point in enumerate(front_of(design).points, 1):
        if (point.form, point.scaling, point.stages) == (
            design.form,
            design.scaling,
            design.stages,
        ):
            return number
    return None
