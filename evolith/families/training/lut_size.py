"""How large a network of look-up tables a budget holds, and how far one is from its budget."""

from dataclasses import dataclass, replace
from functools import cache
from math import ceil

from evolith.cost.lut_size import SizeUnit, bit_size, table_size, voter_size
from evolith.errors import BudgetError
from evolith.families.examples import Examples
from evolith.families.lut import MOST_TABLES, LutFamily
from evolith.model.bounds import MAX_LUT_INPUTS
from evolith.model.design import Design
from evolith.model.port import Word
from evolith.model.stages.lut import MAX_VOTERS, InputBit

_NARROW = 3
_A_PROGRAMMABLE_ENTRY = {"luts": 0.4, "gates": 6}  # its multiplexers, for reading and writing
_A_VOTE = {"luts": 1.1, "gates": 5}  # about what it takes to count one
_ROOM_A_VOTER = 1.0
_NEAR = (0.86, 0.9, 0.95, 1, 1.06)  # of the usual number of voters
_USUAL_TABLES = 24  # of each class

_bit_size = cache(bit_size)  # many columns have the same comparisons


@dataclass(frozen=True)
class NetworkPlan:
    """A network's shape, and what its parts cost in the budget's `unit`."""

    classes: int
    width: int
    unit: SizeUnit
    is_programmable: bool
    voters: int = 1  # of each class that has any
    room: float = 0  # for hidden tables and comparisons, in tables

    @property
    def fewest(self) -> int:
        """The tables that give one vote to each class that needs any."""
        return 1 if self.classes == 2 else self.classes

    @property
    def voting_tables(self) -> int:
        return self.voters * self.fewest

    @property
    def tables(self) -> int:
        return self.voting_tables + int(self.room)

    @property
    def table_cost(self) -> float:
        if self.is_programmable:
            return (1 << self.width) * _A_PROGRAMMABLE_ENTRY[self.unit]
        return table_size(self.width, self.unit)

    @property
    def counting_cost(self) -> float:
        """Of the counters and the arg-max."""
        counts = (0, self.voters) if self.classes == 2 else (self.voters,) * self.classes
        return voter_size(counts, self.unit)

    @property
    def cost(self) -> float:
        return self.counting_cost + (self.voting_tables + self.room) * self.table_cost

    def price(self, word: Word, bit: InputBit) -> float:
        """In tables."""
        return _bit_size(bit._replace(column=0), word, self.unit) / self.table_cost

    def of_tables(self, tables: int) -> "NetworkPlan":
        if tables < self.fewest:
            raise BudgetError(f"--tables: {self.classes} classes need {self.fewest}, not {tables}")
        voters = min(max(round(tables / self.fewest / (1 + _ROOM_A_VOTER)), 1), MAX_VOTERS)
        return replace(self, voters=voters, room=tables - voters * self.fewest)

    def within(self, budget: float, most_tables: int | None) -> "NetworkPlan":
        """Counters grow in steps, so of the numbers of voters that leave about the usual room, it
        has the one that is cheapest to count. The rest of the budget is room."""

        def with_voters(voters: int) -> "NetworkPlan":
            bare = replace(self, voters=min(max(voters, 1), MAX_VOTERS), room=0)
            return replace(bare, room=(budget - bare.cost) / self.table_cost)

        a_voter = (1 + _ROOM_A_VOTER) * self.table_cost + _A_VOTE[self.unit]
        usual, limit = budget / a_voter / self.fewest, most_tables or MOST_TABLES
        if usual * (1 + _ROOM_A_VOTER) * self.fewest > 1.2 * limit:
            return self.of_tables(limit)
        near = [with_voters(n) for n in sorted({round(usual * part) for part in _NEAR})]
        plan = min(near, key=lambda plan: (plan.room < 0, plan.counting_cost / plan.voters))
        if plan.tables > limit:
            return self.of_tables(limit)
        return replace(plan, room=max(plan.room, 0))


def planned(examples: Examples, options: LutFamily) -> NetworkPlan:
    """By the options and by any budget of LUTs or gates, unless features must share that."""
    is_for_chip = options.has_budget and not options.max_luts
    is_narrow = is_for_chip or options.form == "programmable"  # there each entry is a flip-flop
    width = options.table_inputs or (_NARROW if is_narrow else MAX_LUT_INPUTS)
    unit: SizeUnit = "gates" if is_for_chip else "luts"
    least = NetworkPlan(examples.classes, width, unit, options.form == "programmable")
    budget = None if examples.features else options.max_luts or options.max_gates
    if not budget:
        return least.of_tables(options.tables or _USUAL_TABLES * examples.classes)
    if least.cost > budget:
        raise BudgetError(
            f"--max-{unit}: {budget:,} is too few for {examples.classes} classes: one voting "
            f"table each, the counters and the arg-max take about {ceil(least.cost):,}"
        )
    return least.within(budget, options.tables)


def promising_plan(examples: Examples, options: LutFamily) -> NetworkPlan | None:
    """None on few examples or with few votes, where the tally and the trees are better."""
    is_large = len(examples.y) >= 4000 and examples.classes > 2
    if not (is_large or (options.gates_to_aim_for and len(examples.y) >= 1000)):
        return None
    try:
        plan = planned(examples, options)
    except BudgetError:
        return None
    return plan if plan.voters >= 2 and plan.tables >= 12 else None


def share_taken(design: Design, examples: Examples, options: LutFamily) -> float:
    """Of the tightest budget, by synthesis."""
    from evolith.families.sizing import excesses  # a fit without a budget needs no Yosys
    from evolith.flows.energy import energy

    limits = options.limits
    shares = [1 + over / limits[name] for name, over in excesses(design, options).items()]
    if limits.keys() - {"max_gates", "max_luts"}:
        cost = energy(design, examples.data, liberty=options.liberty, clock_hz=options.clock_hz)
        used = {"max_energy_pj": cost.energy_pj, "max_power_nw": cost.power_nw}
        used["max_area_um2"] = cost.total_area_um2
        shares += [(used.get(name) or 0) / most for name, most in limits.items()]
    return float(max(shares))
