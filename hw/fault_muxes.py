"""The gate netlist in Verilog, with a multiplexer on chosen nets and the registers that drive them.

Each region is a module, and regions that are the same circuit share one.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evolith.hw.gate_verilog import EXPRESSIONS
from evolith.hw.testbench import TEMPLATES
from evolith.model.netlist.faults import GATES, STATE, FaultNetlist, Faults, Flags
from evolith.model.netlist.gates import ONE

SITES_PER_WORD = 16  # two bits each: whether the net is stuck, and above it the level
TAPS = ("votes", "features")
# A board names its circuit by a digest of this Verilog, so any change to the text asks for a build.
_WAIVERS: tuple[str, ...] = ("WIDTH", "CASEINCOMPLETE", "CASEOVERLAP", "CMPCONST", "UNSIGNED")
_WAIVERS += ("DECLFILENAME", "UNUSEDSIGNAL", "PROCASSINIT", "ASCRANGE", "VARHIDDEN")


@dataclass(frozen=True)
class FaultMuxes:
    netlist: FaultNetlist
    muxed: Flags  # for each site

    @cached_property
    def places(self) -> dict[int, tuple[int, int]]:
        """The address of each multiplexed site's control word, and its lower bit there."""
        places, base = {}, 0
        for sites in self._sites:
            own = [site for site in sites if self.muxed[site]]
            for index, site in enumerate(own):
                places[site] = base + index // SITES_PER_WORD, 2 * (index % SITES_PER_WORD)
            base += -(-len(own) // SITES_PER_WORD)
        return places

    def words(self, faults: Faults) -> dict[int, int]:
        """The control words, by address, that are not zero under these faults."""
        words: dict[int, int] = defaultdict(int)
        for site, level in faults.items():
            address, bit = self.places[site]
            words[address] |= (1 | level << 1) << bit
        return dict(words)

    def verilog(self, name: str, *, pauses: bool = False) -> str:
        """If it `pauses`, all state but the configuration holds while `fault__pause` is high."""
        netlist = self.netlist
        outputs = {
            **{port: nets for port, nets in netlist.outputs.items() if port != "idle"},
            **{f"tap__{t}": netlist.taps[t] for t in TAPS if t in netlist.taps},
        }
        inputs = {port: nets for port, nets in netlist.inputs.items() if port != "clk"}
        address_bits = max(1, max((a for a, _ in self.places.values()), default=0).bit_length())
        needs = [self._needs(number) for number in range(len(netlist.regions))]
        shared = set[int]().union(*needs, *(nets.tolist() for nets in outputs.values()))
        template = TEMPLATES.get_template("fault_muxes.v.jinja")
        bodies: dict[str, str] = {}
        instances = []
        for number, (region, sites) in enumerate(zip(netlist.regions, self._sites, strict=True)):
            gives = [net for net in netlist.gates[sites, 1].tolist() if net in shared]
            body = self._body(number, needs[number], gives, address_bits, pauses)
            addresses = (self.places[site][0] for site in sites if self.muxed[site])
            instances.append(
                {
                    "module": bodies.setdefault(body, f"{name}__region{len(bodies)}"),
                    "name": _instance_name(region),
                    "base": next(addresses, 0),
                    "nets": needs[number] + gives,
                }
            )
        text = template.render(
            name=name,
            gates=GATES[netlist.library].replace(",", ", "),
            address_bits=address_bits,
            inputs=inputs,
            outputs=outputs,
            shared=sorted(shared.union(*inputs.values()) - {0, 1}),
            instances=instances,
            bodies=bodies,
            pauses=pauses,
        )
        waived = "".join(f"/* verilator lint_off {warning} */\n" for warning in _WAIVERS)
        return f"/* verilator lint_save */\n{waived}{text}/* verilator lint_restore */\n"

    def index(self) -> str:
        """A comment that gives each net's wire. Regions share modules, so wires have numbers."""
        lines = [
            f"// {self.netlist.name(site)} is {_instance_name(region)}.n{number}\n"
            for region, sites in zip(self.netlist.regions, self._sites, strict=True)
            for number, site in enumerate(sites)
        ]
        return "\n// The nets, as `evolith faults` names them:\n" + "".join(lines)

    @cached_property
    def _sites(self) -> list[list[int]]:
        """Of each region, by net, which is the same order in every instance of a part."""
        order = np.argsort(self.netlist.gates[:, 1])
        regions = self.netlist.region[order]
        return [order[regions == number].tolist() for number in range(len(self.netlist.regions))]

    def _flops(self, region: int) -> list[int]:
        return np.flatnonzero(self.netlist.region[self.netlist.flop_sites] == region).tolist()

    def _needs(self, region: int) -> list[int]:
        """The nets that a region reads from outside, in order of first use."""
        gates, flops = (
            self.netlist.gates[self._sites[region]],
            self.netlist.flops[self._flops(region)],
        )
        own = {*gates[:, 1].tolist(), *flops[:, STATE].tolist()}
        read = dict.fromkeys([*gates[:, 2:].ravel().tolist(), *flops[:, :STATE].ravel().tolist()])
        return [net for net in read if net > ONE and net not in own]

    def _body(
        self, region: int, needs: list[int], gives: list[int], address_bits: int, pauses: bool
    ) -> str:
        netlist, sites = self.netlist, self._sites[region]
        flops, outs = self._flops(region), netlist.gates[sites, 1].tolist()
        names = {0: "1'b0", 1: "1'b1"}
        for prefix, nets in (
            ("i", needs),
            ("n", outs),
            ("q", netlist.flops[flops, STATE].tolist()),
        ):
            names |= {net: f"{prefix}{number}" for number, net in enumerate(nets)}
        words = -(-int(self.muxed[sites].sum()) // SITES_PER_WORD)
        return TEMPLATES.get_template("fault_region.v.jinja").render(
            address_bits=address_bits,
            needs=[names[net] for net in needs],
            gives=[names[net] for net in gives],
            inner=[names[net] for net in sorted(set(outs) - set(gives))],
            words=words,
            pauses=pauses,
            assignments=self._assignments(sites, names),
            flops=[
                (
                    *(names[net] for net in netlist.flops[flop].tolist()),
                    names[int(netlist.after_reset[flop])],
                    flop >= netlist.configuration_flops,
                )
                for flop in flops
            ],
        )

    def _assignments(self, sites: list[int], names: dict[int, str]) -> Iterator[tuple[str, str]]:
        base = None
        for site in sites:
            op, out, a, b = self.netlist.gates[site].tolist()
            value = EXPRESSIONS[op].format(names[a], names[b])
            if self.muxed[site]:
                address, bit = self.places[site]
                base = address if base is None else base
                control = f"faults{address - base}"
                value = f"{control}[{bit}] ? {control}[{bit + 1}] : {value}"
            yield names[out], value


def _instance_name(region: str) -> str:
    return region.replace(".", "_").replace("-", "_") + "_gates"
