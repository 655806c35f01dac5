"""Faults in a user's own circuit: chips at each rate, every single stuck net, and upsets."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np

from evolith.campaigns.circuit_results import (
    ChipsAtRate,
    CircuitCampaign,
    CircuitConditions,
    CircuitRanking,
    FaultyChip,
    NetHarm,
    UpsetHarm,
)
from evolith.campaigns.journal import RankingInterrupted, resumable_map
from evolith.campaigns.options import CampaignOptions, default_rates
from evolith.campaigns.recovery import UPSETS
from evolith.campaigns.stimulated import StimulatedCircuit
from evolith.errors import InputError
from evolith.model.netlist.faults import GATES, Faults, GateLibrary, draw_faults
from evolith.model.netlist.names import fed_signals
from evolith.sim.gates import LANES
from evolith.sim.workload import StuckNet
from evolith.synth import yosys
from evolith.synth.user_circuit import CircuitSource, read_circuit
from evolith.synth.user_sites import user_netlist
from evolith.tools import progress
from evolith.tools.files import AnyPath, AnyPaths
from evolith.tools.parallel import parallel_map

Item = TypeVar("Item")
_WORTH_A_PROCESS = 5e11  # chips × gates × vectors; less is done before processes have started


class OwnCircuit:
    """A user's circuit, ready for faults. Its methods are the modes of `evolith faults`.

    `protect` and `expose` take the paths of instances, and "inputs" for the primary inputs. Without
    `expose`, all is exposed but what is protected.
    """

    def __init__(
        self,
        source: CircuitSource,
        *,
        stimulus: AnyPath | None = None,
        library: GateLibrary = "simple",
        liberty: AnyPaths | None = None,
        protect: Collection[str] = (),
        expose: Collection[str] = (),
        seed: int = 0,
        jobs: int = 1,
    ) -> None:
        if library not in GATES:
            raise InputError(f"--library: {library!r} is not one of {', '.join(GATES)}")
        self._circuit = circuit = read_circuit(source, liberty=liberty)
        if circuit.is_netlist and library != "simple":
            raise InputError(f"--library: {circuit.source} is a netlist, which keeps its own gates")
        self._stimulus = circuit.stimulus(stimulus, seed=seed)
        with progress.task("Synthesizing with Yosys"):
            self.netlist = netlist = user_netlist(circuit, library)
        self._protect, self._seed, self._jobs = sorted(protect), seed, jobs
        self._unprotected = netlist.unprotected(protect, expose)
        self.exposed = self._unprotected & netlist.is_site
        if not self.exposed.any():
            raise InputError(f"{circuit.source}: no net is exposed, so no fault can be injected")

    def nets(self) -> list[str]:
        """Those that are exposed."""
        return sorted(map(self.netlist.name, np.flatnonzero(self.exposed).tolist()))

    def faults(
        self,
        rates: Sequence[float] | None = None,
        instances: int = CampaignOptions.instances,
        stuck: Mapping[str, int] | None = None,
    ) -> CircuitCampaign:
        """Chips at each rate, or the one chip that has the `stuck` nets, protected or not."""
        CampaignOptions(rates=rates, instances=instances, stuck=stuck)  # which checks them
        bench, exposed = self._bench, int(self.exposed.sum())
        rates = default_rates(exposed) if rates is None else rates
        if stuck:
            chips = [self._listed(stuck)]
            rates, instances = [len(chips[0]) / exposed], 1
        else:
            chips = [
                draw_faults(self.exposed, rate, np.random.default_rng([self._seed, number]))
                for rate in rates
                for number in range(instances)
            ]
        batches, jobs = _batched(chips, bench.chips_at_once), self._jobs_for(len(chips))
        found = parallel_map(bench.chips, batches, jobs=jobs, description="Injecting faults")
        done = [
            FaultyChip(faults={self.netlist.name(s): int(chip[s]) for s in sorted(chip)}, **vars(e))
            for chip, e in zip(chips, (each for batch in found for each in batch), strict=True)
        ]
        return CircuitCampaign(
            conditions=self._conditions(),
            basis=self._stimulus.basis,
            rates=list(map(ChipsAtRate, rates, _batched(done, instances))),
            netlist=self.netlist,
        )

    def single_faults(self) -> CircuitRanking:
        """Every exposed net stuck at 0, and at 1."""
        bench, names, feeds = self._bench, self.netlist.names, self._feeds

        def trials(groups: Sequence[list[StuckNet]]) -> list[NetHarm]:
            found = bench.each_stuck([group[0] for group in groups])
            return [
                NetHarm(net=names[site], fault=f"stuck at {level:d}", feeds=feeds[site], **vars(e))
                for group, e in zip(groups, found, strict=True)
                for site, level in group
            ]

        groups = bench.simulator.equivalent_faults(np.flatnonzero(self.exposed).tolist())
        batches = _batched(groups, bench.simulator.at_once)
        return self._ranking("stuck nets", trials, batches, len(groups))

    def upsets(self) -> CircuitRanking:
        """In each trial, a flip-flop flips once, in the first half of the stimulus."""
        bench, netlist = self._bench, self.netlist
        flops = np.flatnonzero(self._unprotected[netlist.flop_sites]).tolist()
        if not flops:
            kind = "exposed flip-flop" if len(netlist.flops) else "flip-flop"
            raise InputError(f"{self._circuit.source}: it has no {kind}, so there is none to upset")
        rng, feeds = np.random.default_rng(self._seed), self._feeds
        vectors = np.sort(rng.integers((bench.vectors + 1) // 2, size=UPSETS))

        def trials(flops: Sequence[int]) -> list[NetHarm]:
            sites, found = netlist.flop_sites[flops].tolist(), bench.upsets(flops, vectors)
            return [
                UpsetHarm(
                    net=netlist.name(site),
                    fault="flipped",
                    feeds=feeds[site],
                    **vars(errors),
                    **vars(recovery),
                )
                for site, (errors, recovery) in zip(sites, found, strict=True)
            ]

        batches = _batched(flops, LANES - 1)
        return self._ranking("upsets", trials, batches, UPSETS * len(flops), vectors.tolist())

    @cached_property
    def _bench(self) -> StimulatedCircuit:
        return StimulatedCircuit(self.netlist, self._stimulus, self._circuit.reset)

    @property
    def _feeds(self) -> list[str | None]:
        pairs = zip(self.netlist.is_named, fed_signals(self.netlist), strict=True)
        return [None if is_named else signal for is_named, signal in pairs]

    def _listed(self, stuck: Mapping[str, int]) -> Faults:
        chip: dict[int, bool] = {}
        for site, (name, level) in zip(self.netlist.sites_named(stuck), stuck.items(), strict=True):
            if chip.setdefault(site, bool(level)) != level:
                raise InputError(f"the net {name!r} has another name that is stuck at {1 - level}")
        return chip

    def _jobs_for(self, chips: int) -> int:
        work = chips * len(self.netlist.gates) * self._bench.vectors
        return self._jobs if work > _WORTH_A_PROCESS else 1

    def _ranking(
        self,
        kind: Literal["stuck nets", "upsets"],
        trials: Callable[[list[Item]], list[NetHarm]],
        batches: list[list[Item]],
        chips: int,
        upset_vectors: list[int] | None = None,
    ) -> CircuitRanking:
        netlist, bench = self.netlist, self._bench
        tested = netlist.gates, netlist.flops, "\n".join(netlist.names), sorted(netlist.signed)
        ports = [(name, len(nets)) for name, nets in netlist.outputs.items()]
        identity = kind, upset_vectors, tested, ports, bench.simulator.workload
        harms, is_cut_short = resumable_map(
            trials, batches, identity=identity, jobs=self._jobs_for(chips)
        )
        harmless = sum(not harm.changed for harm in harms)
        ranking = CircuitRanking(
            kind=kind,
            conditions=self._conditions(),
            basis=self._stimulus.basis,
            harmless=harmless,
            coverage=(len(harms) - harmless) / max(len(harms), 1),
            upset_vectors=upset_vectors,
            interrupted=is_cut_short,
            ranked=sorted(harms, key=lambda h: (-h.changed, -h.bits_changed, h.net, h.fault)),
            netlist=netlist,
        )
        if is_cut_short:
            raise RankingInterrupted(ranking)
        return ranking

    def _conditions(self) -> CircuitConditions:
        netlist = self.netlist
        library = f"{GATES[netlist.library].replace(',', ', ')}, NOT"
        return CircuitConditions(
            top=self._circuit.name,
            library="as written" if self._circuit.is_netlist else library,
            gates=netlist.gate_count(),
            flip_flops=len(netlist.flops),
            exposed_nets=int(self.exposed.sum()),
            named_nets=int(np.sum(self.exposed & netlist.is_named)),
            protected_share=netlist.gate_count(~self.exposed) / max(netlist.gate_count(), 1),
            protected=self._protect,
            vectors=self._bench.vectors,
            yosys=yosys.version(),
        )


def _batched(items: Sequence[Item], size: int) -> list[list[Item]]:
    return [list(items[first : first + size]) for first in range(0, len(items), size)]
