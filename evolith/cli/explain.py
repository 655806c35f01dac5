"""`evolith explain`."""

from evolith.cli.common import DesignPath, Json, print_json


def explain(design: DesignPath, as_json: Json = False) -> None:
    """Print what the circuit computes: its equations or its rules."""
    from evolith.data.inputs import load

    lines = load(design).explain()
    if as_json:
        print_json({"lines": lines})
    else:
        print(*lines, sep="\n")
