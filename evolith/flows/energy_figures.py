"""The figures that `energy` gives for any circuit, be it a design or the user's own."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from evolith.synth import yosys
from evolith.synth.mapping import Mapped
from evolith.synth.power import Power


class Size(NamedTuple):
    gates: int  # of the combinational core if there is one, else of the whole circuit
    flip_flops: int  # of the whole circuit


@dataclass(frozen=True, kw_only=True)
class EnergyFigures:
    """Before layout. Energies are for one decision, and `energy_pj` is the sum of the next four."""

    energy_pj: float
    switching_pj: float
    internal_pj: float
    clock_pj: float
    leakage_pj: float
    dynamic_pj: float  # all but the leakage
    power_uw: float
    area_um2: float
    gates: int
    flip_flops: int
    critical_path_ns: float
    meets_clock: bool  # always true: there is no figure for a clock that the circuit misses
    clock_gating: Literal["on", "off", "unavailable"]  # the last, if the library has no gate cell
    clock_gates: int
    clock_hz: float
    rate_hz: float
    glitches: bool
    library: str
    corner: str
    yosys: str
    basis: str


def energy_figures(
    mapped: Mapped,
    power: Power,
    size: Size,
    *,
    critical_path_ns: float,
    clock_hz: float,
    rate_hz: float,
    gating: bool,
    glitches: bool,
) -> EnergyFigures:
    library, version = mapped.library, yosys.version()
    leakage_pj = power.leakage_nw * 1e3 / rate_hz
    total_pj = power.dynamic_pj + leakage_pj
    return EnergyFigures(
        energy_pj=total_pj,
        switching_pj=power.switching_pj,
        internal_pj=power.internal_pj,
        clock_pj=power.clock_pj,
        leakage_pj=leakage_pj,
        dynamic_pj=power.dynamic_pj,
        power_uw=total_pj * rate_hz * 1e-6,
        area_um2=mapped.area_um2,
        gates=size.gates,
        flip_flops=size.flip_flops,
        critical_path_ns=critical_path_ns,
        meets_clock=True,
        clock_gating="off" if not gating else "on" if library.gate_cell else "unavailable",
        clock_gates=len(mapped.gated_clocks),
        clock_hz=clock_hz,
        rate_hz=rate_hz,
        glitches=glitches,
        library=library.name,
        corner=library.corner,
        yosys=version,
        basis=f"before layout, on {library.name} ({library.corner}), by Yosys {version}",
    )
