"""Hardening a design: the logic whose faults lose most decisions gets three copies and voters."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evolith.data.dataset import Dataset
from evolith.data.decisions import CodedRuns
from evolith.data.inputs import Data, data_for
from evolith.data.runs import Runs
from evolith.data.unseen import Novelty
from evolith.errors import BudgetError, InputError
from evolith.evo.triplication import Floats, SiteCosts, Triplication
from evolith.flows.coded_examples import CodedExamples
from evolith.flows.stuck_nets import stuck_chunks, stuck_classes
from evolith.flows.under_test import CircuitUnderTest
from evolith.flows.vectors import bench_vectors
from evolith.hw.hardened import hardened_verilog
from evolith.hw.signals import tour
from evolith.hw.verilog import Rtl, emit, with_optional_outputs
from evolith.model.bounds import HARDENED_AREA
from evolith.model.design import Design
from evolith.model.netlist.faults import MAJORITY, PROTECTED, FaultNetlist, Flags, GateLibrary
from evolith.model.netlist.triplication import SiteGraph, Triplicated, triplicated
from evolith.model.port import Integers
from evolith.sim.harness import Harness
from evolith.synth.liberty import read_liberty
from evolith.synth.mapping import map_design
from evolith.synth.regions import fault_netlist
from evolith.tools import progress

# A first guess at areas, in the default library. Synthesis has the last word.
_NAND_UM2, _FLOP_UM2, _ENABLE_UM2, _VOTER_UM2 = 3.0, 20.0, 4.0, 12.0
# It strays from the guess by some per cent either way, so a small circuit gets more tries.
_SYNTHESES, _SYNTHESIZED_GATES = (2, 8), 16_000
_MARGIN = 0.99  # taken off the guess, more each time, until a choice fits
_MOST_EXAMPLES = 4096
_PROTECTED_WEIGHT = 0.5


@dataclass(frozen=True)
class Hardened:
    """The sites `chosen` of a design's `plain` gates, three times over."""

    design: Design
    plain: SiteGraph
    plain_um2: float  # areas are of the default library's cells, after synthesis
    chosen: Flags
    fails_low: Flags  # where 0 is the less harmful level

    @cached_property
    def triplicated(self) -> Triplicated:
        return triplicated(self.plain, self.chosen, self.fails_low)

    @cached_property
    def area_um2(self) -> float:
        return cell_area_um2(self.design, self.rtl(emit(self.design)))

    @property
    def netlist(self) -> FaultNetlist:
        return self.triplicated.netlist

    def rtl(self, plain: Rtl) -> Rtl:
        """To stand in for the design's `plain` Verilog."""
        (ports,) = re.findall(rf"(?m)^module {plain.name}\((.*)\);", plain.verilog)
        heading, _, _ = plain.verilog.partition("\n")
        assert plain.notes
        verilog = hardened_verilog(self.triplicated, plain.name, ports.split(", "), plain.notes)
        text = with_optional_outputs(verilog, plain.name)
        return replace(plain, verilog=f"{heading} It is hardened.\n{text}", has_core=False)

    def under_test(
        self,
        protect: Collection[str] = (),
        expose: Collection[str] = (),
        usually_protected: Collection[str] = PROTECTED,
    ) -> CircuitUnderTest:
        """Its voters are exposed in every region, unless they are among `protect`."""
        exposed = self.netlist.exposed(protect, [*expose, MAJORITY], usually_protected)
        ratio = self.area_um2 / self.plain_um2
        return CircuitUnderTest(Harness(self.design, self.netlist), exposed, hardened_area=ratio)

    def in_full(self) -> "Hardened":
        return replace(self, chosen=self.plain.can_be_copied)


def area_allowed(harden: bool | float) -> float | None:
    """From a user's `harden=`: the most area as a multiple of the plain circuit's, or None."""
    if isinstance(harden, bool):
        return HARDENED_AREA if harden else None
    if not 1 < harden < np.inf:
        raise InputError(
            f"--harden: the area is a multiple of the plain circuit's, so it must be above 1, as "
            f"in {HARDENED_AREA}, and not {harden:g}"
        )
    return harden


def hardened(
    design: Design, area: float, data: Dataset | None, library: GateLibrary = "simple"
) -> Hardened:
    """Within `area` times the plain circuit's cells. Nets are ranked on the part of `data` that
    the fit did not hold out, or else on vectors that the design makes for itself."""
    if library != "simple":
        raise InputError(
            f"--harden does not go with --library {library}: its voters are ANDs and ORs"
        )
    with progress.task("Synthesizing with Yosys"):
        graph = SiteGraph(fault_netlist(design, has_idle=True))
        plain_um2 = cell_area_um2(design, emit(design))
    examples = ranking_examples(design, data)
    lost = lost_decisions(design, graph.netlist, examples, "Ranking the nets")
    # No net is harmless for sure, so area that is left over goes to those that seemed so.
    problem = Triplication(graph, _costs(graph, lost.astype(float) + 0.1))
    unhardened = Hardened(design, graph, plain_um2, np.zeros(len(lost), bool), np.less(*lost.T))
    with progress.task("Choosing what to triplicate"):
        fitting = _confirmed(unhardened, problem, (area - 1) * plain_um2)
    if not fitting:
        raise BudgetError(
            f"--harden {area:g} adds {(area - 1) * plain_um2:,.0f} µm² to the plain circuit's "
            f"{plain_um2:,.0f}, and no copies that fit there mend more than their voters would "
            "lose; allow more area"
        )
    return min(fitting, key=lambda each: problem.harm(each.chosen))


def _confirmed(unhardened: Hardened, problem: Triplication, spare_um2: float) -> list[Hardened]:
    """Choices that add no more than that after synthesis. Each corrects the next one's guess."""
    trials = np.clip(_SYNTHESIZED_GATES // len(unhardened.chosen), *_SYNTHESES)
    budget, tried, fitting = spare_um2, set[bytes](), list[Hardened]()
    while len(tried) < trials or not fitting:
        chosen = problem.best_within(budget)
        if not chosen.any() or (fitting and chosen.tobytes() in tried):
            break
        tried.add(chosen.tobytes())
        trial = replace(unhardened, chosen=chosen)
        used = (trial.area_um2 - trial.plain_um2) / spare_um2
        if used <= 1:
            fitting.append(trial)
        margin = 1 if fitting else _MARGIN ** len(tried)
        budget = margin * problem.area(chosen) / max(used, 0.5)
    return fitting


def circuit_under_test(
    design: Design,
    data: Data,
    harden: bool | float,
    library: GateLibrary,
    protect: Collection[str] = (),
    expose: Collection[str] = (),
    usually_protected: Collection[str] = PROTECTED,
    *,
    checks_frames: bool = True,
) -> CircuitUnderTest:
    """The plain one, or that which `export` hardens on the same data."""
    regions = protect, expose, usually_protected
    if area := area_allowed(harden):
        dataset = data_for(design, data, labelled=True)
        return hardened(design, area, dataset, library).under_test(*regions)
    return CircuitUnderTest.of(design, library, *regions, checks_frames=checks_frames)


def cell_area_um2(design: Design, rtl: Rtl) -> float:
    """As `energy` gives it."""
    return map_design(design, rtl, read_liberty()).area_um2


def ranking_examples(design: Design, data: Dataset | None) -> CodedExamples:
    if data is not None:
        data = Novelty.of(design, data).for_training
        if len(data) > _MOST_EXAMPLES and not design.has_state:  # a run takes as long for fewer
            rows = np.random.default_rng(0).choice(len(data), _MOST_EXAMPLES, replace=False)
            data = data.subset(np.sort(rows))
        return CodedExamples.of(design, data)
    codes = (tour if design.has_state else bench_vectors)(design, np.random.default_rng(0))
    made = Dataset(x=np.zeros((len(codes), 1)), labels=None, columns=("",))
    if not design.has_state:
        return CodedExamples(made, codes, design.classify(codes))
    every = np.arange(len(codes))
    runs = Runs(samples=[], run=0 * every, last=every, subjects=None, beats=None, note=None)
    return CodedExamples(made, every, design.classify(codes), CodedRuns(runs, [codes]))


def lost_decisions(
    design: Design, netlist: FaultNetlist, examples: CodedExamples, description: str
) -> Integers:
    """Sites × the two levels: how many decisions change if that net alone is stuck."""
    circuit = CircuitUnderTest(Harness(design, netlist), np.ones(len(netlist.gates), bool))
    sound, lost = examples.checked_on(circuit), np.zeros((len(netlist.gates), 2), np.int64)
    chunks = stuck_chunks(circuit, examples)
    with progress.task(description, len(chunks)) as advance:
        for chunk in chunks:
            for faults, classes in stuck_classes(circuit, examples, chunk):
                lost[tuple(np.transpose(faults))] = np.count_nonzero(classes != sound)
            advance(1)
    return lost


def _costs(graph: SiteGraph, lost: Floats) -> SiteCosts:
    """Regions that campaigns protect can fail on a real chip too, so they count, if for less."""
    netlist, voted = graph.netlist, graph.keeps_upsets
    gates = [netlist.nand_equivalents(slice(site, site + 1)) for site in range(len(lost))]
    flops = graph.is_flop * (2 * _FLOP_UM2 + 3 * _ENABLE_UM2)
    return SiteCosts(
        harm=lost.sum(axis=1) * np.where(netlist.exposed(), 1, _PROTECTED_WEIGHT),
        area=2 * _NAND_UM2 * np.array(gates) + flops + 3 * _VOTER_UM2 * voted,
        # Its output can stick at either level, and two nets within it force the milder one.
        voter_harm=lost.sum(axis=1) + 2 * lost.min(axis=1),
        voter_area=np.where(voted, 0.0, _VOTER_UM2),
    )
