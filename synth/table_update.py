"""Writing over an energy table without losing the user's rows, or mixing conditions."""

from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path

from evolith.cost.energy_table import LOGIC, Conditions, EnergyTable
from evolith.cost.table_file import read_table
from evolith.data.cells import read_cells
from evolith.data.table import MISSING, Table
from evolith.errors import InputError
from evolith.model.graph.operators import OPERATORS
from evolith.synth.parts import all_parts
from evolith.tools.files import AnyPath

_MEASURED = {LOGIC, *asdict(Conditions())}  # the columns of text that belong to a measurement


def own_names(names: Collection[str]) -> list[str]:
    """Those that are the user's components."""
    return [name for name in names if name not in all_parts()]


def has_own_rows(path: AnyPath) -> bool:
    """Even in a table that has a bad cell."""
    if not _has_content(path):
        return False
    try:
        table = Table.of(read_cells(path, wordy=LOGIC), named=True)
    except InputError:
        return False
    column = table.find("component")
    return bool(column and own_names(table.cells(column)))


def _has_content(path: AnyPath) -> bool:
    return Path(path).is_file() and Path(path).stat().st_size > 0


def table_to_extend(path: AnyPath, conditions: Conditions) -> EnergyTable | None:
    """What the file holds, if anything. It must be a table of these conditions."""
    if not _has_content(path):
        return None
    advice = "It is left as it is; name another output, or remove it"
    try:
        table = read_table(path)
    except InputError as error:
        raise InputError(f"{error}. {advice}") from None
    for name, theirs in asdict(table.conditions).items():
        ours = getattr(conditions, name)
        if theirs not in (ours, f"'{ours}"):  # as `csv_text` guards it
            raise InputError(
                f"{path}: its {name} is {theirs!r}, and the new rows' would be {ours!r}. {advice}"
            )
    return table


def check_name(name: str, earlier: EnergyTable | None) -> None:
    """It must come back unchanged from a table, and from `--components`."""
    ours = {*all_parts(), *OPERATORS, "input", "component"}
    theirs = [each for each in (earlier.rows if earlier else ()) if each != name]
    clashes = {each.casefold(): f"the table's {each!r}" for each in theirs}
    clashes |= {each: f"evolith's own {each!r}" for each in ours}
    clashes |= dict.fromkeys(MISSING, "the word for a missing value")
    if clash := clashes.get(name.casefold()):
        raise InputError(f"the name {name!r} clashes with {clash}; rename the module")
    if not (name.isascii() and name.replace("$", "_").isidentifier() and len(name) <= 200):
        raise InputError(f"{name!r} is no plain identifier, as a table needs; rename the module")


def updated(table: EnergyTable, new: EnergyTable) -> EnergyTable:
    """A new row takes the place of one of its name and size. The user's notes on that one stay."""
    rows = {name: dict(sizes) for name, sizes in table.rows.items()}
    texts = dict(table.texts)
    for name, sizes in new.rows.items():
        rows[name] = dict(sorted({**rows.get(name, {}), **sizes}.items()))
        for bits in sizes:
            earlier = texts.get((name, bits), {})
            notes = {column: earlier[column] for column in earlier if column not in _MEASURED}
            texts[name, bits] = {**notes, **new.texts.get((name, bits), {})}
    return EnergyTable(rows, new.conditions, texts)
