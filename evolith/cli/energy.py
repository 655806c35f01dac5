"""`evolith energy`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from evolith.cli.characterize import TableOption
from evolith.cli.common import (
    CircuitPaths,
    ClockPort,
    Decimal,
    FormOption,
    Header,
    Json,
    LeanOption,
    Liberty,
    Parameters,
    ResetPort,
    Seed,
    StimulusFile,
    Top,
    hertz,
    own_verilog,
    picojoules,
    print_json,
    print_lines,
    refuse_given,
)
from evolith.cli.msp430 import TrainerColumns, TrainerExamples, print_cycles, trainer_budget
from evolith.report import wording
from evolith.report.terms import glossed

if TYPE_CHECKING:
    from evolith.flows.circuit_energy import CircuitEnergy


def energy(
    paths: CircuitPaths,
    target: Annotated[
        Literal["asic", "msp430"], Option(help="The circuit, or its C on a simulated MSP430.")
    ] = "asic",
    liberty: Liberty = None,
    table: TableOption = None,
    clock: Annotated[
        float | None,
        Option(
            parser=hertz,
            metavar="HZ",
            help="The clock. [default: the slowest that keeps up with the rate; "
            "without one, 100MHz or what a slower circuit meets]",
        ),
    ] = None,
    rate: Annotated[
        float | None,
        Option(
            parser=hertz,
            metavar="HZ",
            help="Decisions a second. [default: the recording's, or back to back]",
        ),
    ] = None,
    gating: Annotated[bool, Option(help="Insert clock gates where they save energy.")] = True,
    glitches: Annotated[bool, Option(help="Simulate with gate delays.")] = True,
    activity: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write the netlist's switching, as .saif or as .vcd. A VCD holds your samples.",
        ),
    ] = None,
    cycle_energy: Annotated[
        float | None,
        Option(parser=picojoules, metavar="ENERGY", help="MSP430: your chip's, for one cycle."),
    ] = None,
    trainer: Annotated[
        bool, Option("--trainer", help="MSP430: measure a tree array's training instead.")
    ] = False,
    trainer_examples: TrainerExamples = None,
    trainer_columns: TrainerColumns = None,
    form: FormOption = None,
    lean: LeanOption = None,
    top: Top = None,
    stimulus: StimulusFile = None,
    parameter: Parameters = None,
    clock_port: ClockPort = None,
    reset_port: ResetPort = None,
    header: Header = None,
    decimal: Decimal = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Measure power and the energy of a decision: by synthesis, or in an MSP430's cycles.

    Your own Verilog may take the place of a design and its data.
    """
    from evolith.data.inputs import TableFile, load

    if not trainer:
        sizes = {"--trainer-examples": trainer_examples, "--trainer-columns": trainer_columns}
        refuse_given(sizes, "applies only with --trainer")
    shared: dict[str, object] = {
        "liberty": liberty,
        "clock_hz": clock,
        "rate_hz": rate,
        "activity": activity,
    }
    shared |= {"gating": gating, "glitches": glitches, "seed": seed}
    if verilog := own_verilog(paths, top, parameter, clock_port, reset_port, stimulus):
        from evolith.flows.energy import energy

        of_msp430 = {"--target": target != "asic", "--cycle-energy": cycle_energy}
        of_data = {"--header": header is not None, "--decimal": decimal}
        of_design = {"--table": table, "--form": form, "--lean": lean, "--trainer": trainer}
        refuse_given(of_msp430 | of_data | of_design, "applies only to a design, not to Verilog")
        _print_own(energy(verilog, stimulus=stimulus, **shared), as_json)
        return
    loaded, examples = load(paths[0]), TableFile(paths[1], header=header, decimal=decimal)
    if target == "msp430":
        from evolith.flows.msp430 import msp430_energy, msp430_training

        circuit = {"--liberty": liberty, "--table": table, "--clock": clock, "--rate": rate}
        choices = {"--lean": lean, "--no-gating": not gating, "--no-glitches": not glitches}
        refuse_given({**circuit, "--activity": activity, **choices}, "does not apply to the MSP430")
        loaded, budget = loaded.in_form(form), trainer_budget(trainer_examples, trainer_columns)
        measure = partial(msp430_training, budget=budget) if trainer else msp430_energy
        print_cycles(measure(loaded, examples, cycle_energy_pj=cycle_energy, seed=seed), as_json)
        return
    refuse_given({"--cycle-energy": cycle_energy, "--trainer": trainer}, "needs --target msp430")

    from evolith.flows.energy import energy

    result = energy(loaded, examples, table=table, form=form, lean=lean, **shared)
    if as_json:
        print_json(result)
        return
    split = wording.split_lines(result)
    if result.sample_rate_hz or split:
        rate = result.sample_rate_hz
        pace = f", sampling at {wording.quantity(rate, 'Hz')}" if rate else ""
        print(f"{wording.totals(result)} in all{pace}{':' if split else '.'}")
    if split:
        print_lines(split)
    if result.idle_cycles and (result.sample_rate_hz or split):
        stopped = wording.quantity(result.stopped_power_nw * 1e-9, "W")
        print(f"{stopped} in all if you stop the clock while `idle` is high.")
    print(f"{wording.joules(result.energy_pj)} a decision{' in the classifier' if split else ''}:")
    parts = {name: wording.joules(part) for name, part in wording.energy_parts(result).items()}
    print_lines(glossed(parts | wording.circuit_lines(result)))
    print(wording.energy_conditions(result))


def _print_own(result: "CircuitEnergy", as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    print(f"{wording.joules(result.energy_pj)} a vector in {result.top}:")
    parts = {name: wording.joules(part) for name, part in wording.energy_parts(result).items()}
    print_lines(glossed(parts | wording.size_lines(result)))
    print(wording.own_circuit_conditions(result))
