"""`evolith energy`."""

from typing import Annotated

from typer import Option

from evolith.cli.characterize import Clock, TableOption
from evolith.cli.common import (
    DataPath,
    DesignPath,
    FormOption,
    Header,
    Json,
    Liberty,
    Seed,
    hertz,
    print_json,
    print_lines,
)
from evolith.report import wording


def energy(
    design: DesignPath,
    data: DataPath,
    liberty: Liberty = None,
    table: TableOption = None,
    clock: Clock = "100MHz",  # type: ignore[assignment]
    rate: Annotated[
        float | None,
        Option(
            parser=hertz,
            metavar="HZ",
            help="Decisions a second. [default: the recording's, or back to back]",
        ),
    ] = None,
    glitches: Annotated[bool, Option(help="Simulate with gate delays.")] = True,
    form: FormOption = None,
    header: Header = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Synthesize, and measure the energy of a decision."""
    from evolith.flows.energy import energy
    from evolith.flows.inputs import TableFile, load

    result = energy(
        load(design),
        TableFile(data, header=header),
        liberty=liberty,
        table=table,
        form=form,
        clock_hz=clock,
        rate_hz=rate,
        glitches=glitches,
        seed=seed,
    )
    if as_json:
        print_json(result)
        return
    print(f"{wording.joules(result.energy_pj)} a decision:")
    parts = {name: wording.joules(part) for name, part in wording.energy_parts(result).items()}
    print_lines(parts | wording.circuit_lines(result))
    print(wording.energy_conditions(result))


COMMANDS = (energy,)
