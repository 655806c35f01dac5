"""The Pareto front of validation merit against energy, over candidates of any family."""

from collections.abc import Sequence

import numpy as np
from amaranth.hdl import Fragment
from pydantic import ValidationError

from evolith.data.dataset import Dataset
from evolith.data.metrics import measure
from evolith.errors import InputError
from evolith.flows.energy import energy
from evolith.flows.energy_table import TableOptions
from evolith.flows.training import Trained
from evolith.hw.circuit import Sequential, circuit_of
from evolith.model.design import Design
from evolith.model.energy_table import EnergyTable
from evolith.model.frozen import first_problem
from evolith.model.training import Front, Point
from evolith.synth.estimate import design_cost
from evolith.tools import progress

_ESTIMATED = 128  # examples, from which an estimate takes its activities
_END_REGISTERS = 2


def with_front(
    candidates: Sequence[tuple[Design, Trained]],
    trained_on: Dataset,
    held_out: Dataset,
    pricing: TableOptions,
) -> Design:
    """The first candidate if it is the pick, else the cheapest of the best; with the front of
    all in its training record.

    The held-out examples score the points, and play no part in choosing them.
    """
    table, priced = pricing.energy_table(), []
    with progress.task("Estimating energies", len(candidates)) as advance:
        for design, trained in candidates:
            estimate = estimated_energy_pj(design, trained_on, table)
            synthesized = estimate is None
            if estimate is None:
                estimate = energy(design, trained_on, liberty=pricing.liberty).energy_pj
            assert trained.merit
            point = _point(design, trained, held_out, estimate, synthesized)
            priced.append((point, trained.merit, trained.is_pick, design))
            advance(1)
    priced.sort(key=lambda each: (each[0].energy_pj, -each[1].validation, -each[1].training))
    points, best = list[Point](), priced[0][1]
    for point, merit, is_pick, design in priced:
        if not points or merit > best:
            chosen, best = design, merit
        if design is chosen or is_pick:
            points.append(point)
    chosen = next((design for _, _, is_pick, design in priced if is_pick), chosen)
    front = Front(measure=best.measure, split=best.split, points=tuple(points))
    assert chosen.training
    return chosen.replace(training=chosen.training.replace(front=front))


def estimated_energy_pj(design: Design, data: Dataset, table: EnergyTable) -> float | None:
    """What `energy` would give, by the table alone. None if a stage has no estimate."""
    rows = np.random.default_rng(0).permutation(len(data))[:_ESTIMATED]
    rate_hz = data.decisions_hz
    cost = design_cost(design, table, design.scaling.codes(data.x[rows]), idles=bool(rate_hz))
    if cost is None:
        return None
    cycles = data.samples + _latency(design) + _END_REGISTERS * bool(rate_hz)
    return cost.energy_pj(cycles, 1 / rate_hz if rate_hz else cycles / table.conditions.clock_hz)


def front_of(design: Design) -> Front:
    if not design.training or not design.training.front:
        raise InputError("this design has no Pareto front; `--model auto` and `cgp` give one")
    return design.training.front


def design_at(design: Design, number: int) -> Design:
    """The design at one point of another's front, counted from 1. It keeps the front."""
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
            training=training.replace(learning=point.learning, confirmed=None),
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


def _point(
    design: Design, trained: Trained, held_out: Dataset, energy_pj: float, synthesized: bool
) -> Point:
    assert design.training and trained.merit
    metrics = None
    if len(held_out):
        scores = design.scores(design.scaling.codes(held_out.x))
        truth, positive = (
            held_out.class_indices(design.labels),
            design.labels.index(design.positive),
        )
        metrics = measure(truth, scores.argmax(axis=1), scores, positive, held_out.clusters())
    return Point(
        energy_pj=float(f"{energy_pj:.6g}"),
        synthesized=synthesized,
        gates=trained.gates,
        validation=trained.merit.validation,
        held_out_auc=metrics.auc if metrics else None,
        held_out_accuracy=metrics.accuracy if metrics else None,
        held_out_interval=metrics.accuracy_interval if metrics else None,
        form=design.form,
        scaling=design.scaling,
        stages=design.stages,
        learning=design.training.learning,
    )


def _latency(design: Design) -> int:
    circuits = [circuit_of(stage, design.form) for stage in design.stages]
    for circuit in circuits:  # Amaranth warns of a circuit that is never elaborated
        Fragment.get(circuit, None)  # type: ignore[no-untyped-call]
    return sum(circuit.latency for circuit in circuits if isinstance(circuit, Sequential))
