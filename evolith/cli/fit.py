"""`evolith fit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evolith.cli.apply import print_score
from evolith.cli.common import DataPath, FormOption, Header, Jobs, Json, Label, Seed, print_json


def fit(
    data: DataPath,
    output: Annotated[Path, Option("--output", "-o", metavar="DESIGN", help="Where to save it.")],
    model: Annotated[str, Option(help="The family of circuit: fur.")] = "fur",
    features: Annotated[
        str | None, Option(help="Features for a recording: gp, cgp, bands or dwt-pca.")
    ] = None,
    label: Label = None,
    positive: Annotated[
        str | None, Option(metavar="LABEL", help="The class to detect. [default: the rarest]")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COL", help="A subject column: no split separates a subject.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="COL", help="A column to leave out. Repeatable.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COL", help="A measurement that only looks like an id.")
    ] = None,
    header: Header = None,
    holdout: Annotated[float, Option(help="The share kept for scoring; 0 trains on all.")] = 0.25,
    input_bits: Annotated[int | None, Option(help="Bits of each input. [default: 8]")] = None,
    form: FormOption = None,
    paper: Annotated[
        bool, Option("--paper", help="The published algorithm, to the letter.")
    ] = False,
    generations: Annotated[
        int | None, Option(help="The most to run; with --paper, exactly this many.")
    ] = None,
    rows: Annotated[int | None, Option(help="FUR: rows for each class. [default: 10]")] = None,
    units: Annotated[int | None, Option(help="FUR: comparisons in a row. [default: 4]")] = None,
    trees: Annotated[int | None, Option(help="Boosting: the most trees.")] = None,
    nodes: Annotated[int | None, Option(help="Boosting: nodes of a tree; 1 is a stump.")] = None,
    seed: Seed = 0,
    jobs: Jobs = 1,
    as_json: Json = False,
) -> None:
    """Search for a circuit, and score it on held-out examples."""
    from evolith.flows.fit import fit
    from evolith.flows.inputs import TableFile, save, training_data
    from evolith.flows.score import score
    from evolith.tools.files import check_output

    check_output(output, data)
    dataset, layout = training_data(TableFile(data, label, group, ignore or (), keep or (), header))
    design = fit(
        dataset,
        model=model,
        features=features,
        trees=trees,
        nodes=nodes,
        positive=positive,
        holdout=holdout,
        input_bits=input_bits,
        form=form,
        paper=paper,
        generations=generations,
        rows=rows,
        units=units,
        seed=seed,
        jobs=jobs,
    ).replace(table=layout)
    save(design, output)
    held_out = score(design, dataset) if holdout else None
    if as_json:
        print_json({"design": output, "summary": design.summary(), "holdout": held_out})
        return
    print(f"Saved {output}: {design.summary()}.")
    if held_out:
        print_score(held_out)
    else:
        print("There is no held-out part; score it on other data.")


COMMANDS = (fit,)
