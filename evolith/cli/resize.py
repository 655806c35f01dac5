"""`evolith resize`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from evolith.cli.common import (
    DataPath,
    Decimal,
    DesignPath,
    Header,
    Jobs,
    Json,
    Port,
    Seed,
    print_json,
    print_lines,
)


def resize(
    design: DesignPath,
    data: DataPath,
    rows: Annotated[int, Option(metavar="N", help="Rows for each class.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DESIGN", help="Where to save it.")],
    scheme: Annotated[
        Literal["joint", "random", "best", "worst"],
        Option(help="Which rows go or come. All but joint are the paper's."),
    ] = "joint",
    generations: Annotated[
        int | None, Option(help="The most to recover in; 0 for none. With --paper, exactly.")
    ] = None,
    capacity: Annotated[
        int | None, Option(metavar="N", help="Build this many rows a class, each with a switch.")
    ] = None,
    paper: Annotated[bool, Option("--paper", help="Recover by the published search.")] = False,
    header: Header = None,
    decimal: Decimal = None,
    port: Port = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    as_json: Json = False,
) -> None:
    """Grow or shrink a FUR array, and let it recover."""
    from evolith.data.inputs import TableFile, load, save
    from evolith.report.wording import percent
    from evolith.search.resize import resize
    from evolith.tools.files import check_output

    check_output(output, design, data)
    done = resize(
        load(design),
        TableFile(data, header=header, decimal=decimal),
        rows,
        scheme=scheme,
        generations=generations,
        capacity=capacity,
        paper=paper,
        port=port,
        seed=seed,
        jobs=jobs,
    )
    save(done.design, output)
    if as_json:
        print_json(vars(done) | {"design": output, "summary": done.design.summary()})
        return
    print(f"Saved {output}: {done.design.summary()}.")
    print(f"{done.after.measure.capitalize()} on {done.after.basis()}:")
    scores = {"Before": done.before, "At once": done.at_once, "Recovered": done.after}
    if generations == 0:
        del scores["Recovered"]
    figures = {when: score.figure for when, score in scores.items()}
    figures["Always one class"] = done.after.trivial
    print_lines({name: percent(figure) for name, figure in figures.items()})
    if port:
        print(f"The board on {port} now runs it, and equals the model on every example.")
    elif done.writes is not None:
        how = "while it runs" if done.while_running else "with its input paused"
        print(f"Writes that update the circuit {how}: {len(done.writes)}; --json lists them.")
