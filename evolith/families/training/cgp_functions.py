"""`--components`: which of the user's components a CGP node may be."""

from collections.abc import Sequence

from pydantic import ValidationError

from evolith.cost.energy_table import LOGIC, EnergyTable
from evolith.errors import InputError
from evolith.evo.cgp.functions import LIBRARY, FunctionSet, OwnFunction
from evolith.evo.cgp.grid import MOST_ADDED
from evolith.model.frozen import first_problem
from evolith.model.graph.component import UserComponent
from evolith.model.graph.operators import CGP_BITS, REPLACEABLE
from evolith.tools import progress


def function_set(entries: Sequence[str], table: EnergyTable) -> FunctionSet:
    """Each entry is `NAME` or `FUNCTION=NAME`."""
    if len(entries) > MOST_ADDED:
        raise InputError(f"--components: at most {MOST_ADDED} are possible, not {len(entries)}")
    functions, taken = LIBRARY, set[str]()
    for entry in entries:
        replaced, _, name = (part.strip() for part in entry.rpartition("="))
        if "=" in entry and replaced not in REPLACEABLE:
            choices = ", ".join(REPLACEABLE)
            raise InputError(f"--components: {replaced!r} cannot be replaced; {choices} can")
        if (replaced or name) in taken:
            raise InputError(f"--components: {replaced or name!r} is given twice")
        taken.add(replaced or name)
        functions = functions.including(_widths(name, table), replaced or None)
        progress.announce(_in_words(functions.own[-1], replaces=bool(replaced)))
    return functions


def _widths(name: str, table: EnergyTable) -> list[UserComponent]:
    usable = [each for each in table.rows if table.logic(each)]
    if name not in usable:
        cause = f"gives no gates for {name!r}" if name in table.rows else f"lacks {name!r}"
        advice = f"it has them for {', '.join(usable)}" if usable else "name one with --table"
        raise InputError(
            f"--components: the energy table {cause}. CGP needs a table to which `characterize "
            f"--verilog` added a combinational component with two inputs; {advice}"
        )
    widths = []
    for bits, logic in table.logic(name).items():
        try:
            widths.append(UserComponent(name=name, bits=bits, logic=logic))
        except ValidationError as error:
            cell = f"the energy table's {LOGIC} of {name!r} at {bits} bits"
            raise InputError(f"{cell} is damaged: {first_problem(error)}") from error
    return widths


def _in_words(function: OwnFunction, *, replaces: bool) -> str:
    widths, widest = [each.component.bits for each in function.widths], function.widths[-1]
    component = widest.component
    role = "replaces" if replaces else "joins the functions, and is most like"
    narrowing = [f"times 2^{-widest.right}"] * (widest.right != 0)
    narrowing += ["saturated"] * widest.saturates
    result = ", ".join([component.result_coding, *narrowing])
    text = (
        f"{component.name} {role} {component.approximates}. At {component.bits} bits it is "
        f"{widest.error:.3g} steps from that on average (arguments: {component.argument_coding}; "
        f"result: {result})."
    )
    if len(widths) < len(CGP_BITS):
        text += f" Only grids of {', '.join(map(str, widths))} bits can use it."
    return text
