"""Synthesizing a design to the netlist that faults are injected into."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from evolith.hw.verilog import DEFAULT_NAME, emit_regions
from evolith.model.design import Design
from evolith.model.netlist.faults import (
    DATA,
    ENABLE,
    GATES,
    INTERFACE,
    REGISTERS,
    STATE,
    WRITE_PORT,
    FaultNetlist,
    GateLibrary,
)
from evolith.model.netlist.gates import ONE, Nets, cone
from evolith.sim.faulty import state_after_reset
from evolith.synth import yosys
from evolith.synth.hierarchy import Flattened


def fault_netlist(
    design: Design,
    library: GateLibrary = "simple",
    *,
    checks_frames: bool = True,
    has_idle: bool = False,
) -> FaultNetlist:
    """Each stage and each kind of part is synthesized once, and no gate is shared between two."""
    verilog, parts = emit_regions(design, checks_frames=checks_frames, has_idle=has_idle)
    gates_only = yosys.abc(f"-g {GATES[library]}")
    steps = f"setattr -unset init; dfflegalize -cell $_SDFFE_PP?P_ x\n{gates_only}; opt_clean"
    modules = yosys.synthesize_modules(verilog, DEFAULT_NAME, steps, keep=parts)
    flat = Flattened(modules, DEFAULT_NAME)
    stages = [f"{stage.kind}{number}" for number, stage in enumerate(design.stages)]
    ports = modules[DEFAULT_NAME]["ports"]
    inputs, outputs = (
        {name: flat.ports[INTERFACE][name] for name in ports if ports[name]["direction"] == way}
        for way in ("input", "output")
    )
    taps = _taps(design, flat, stages[-1])

    operands = {out: [a, b] for _, out, a, b in flat.gates}
    through_flops = operands | {flop[STATE]: flop[:STATE] for flop in flat.flops}
    live = cone(through_flops, (net for nets in (outputs | taps).values() for net in nets))
    written = set(inputs.get("config__write", ()))
    for _, out, a, b in flat.gates:
        if a in written or b in written:
            written.add(out)
    alive = [flop for flop in flat.flops if flop[STATE] in live]
    configuration = [flop for flop in alive if flop[ENABLE] in written]
    working = [flop for flop in alive if flop[ENABLE] not in written]

    write_port = cone(operands, (net for flop in configuration for net in flop[:STATE]))
    early = cone(operands, _early_roots(design, operands, working, outputs, taps)) | write_port
    gates = [gate for gate in flat.gates if gate[1] in live]
    gates.sort(key=lambda gate: (gate[1] not in early, gate[1] not in write_port))

    flops = configuration + working
    row_reading = {a: row for row, (_, _, a, _) in enumerate(gates)}
    flop_sites = [row_reading[flop[STATE]] for flop in flops]
    regions = [flat.places[out].region for _, out, _, _ in gates]
    readers = defaultdict(set)
    for row, (_, out, a, b) in enumerate(gates):
        for net in (a, b):
            readers[net].add(regions[row])
        if out in write_port:
            regions[row] = WRITE_PORT
    for row in flop_sites[: len(configuration)]:  # a register belongs to the part that reads it
        owners = readers[gates[row][1]] or {flat.places[gates[row][1]].region}
        regions[row] = f"{min(owners)}.{REGISTERS}"
    names, region = np.unique(regions, return_inverse=True)

    gate_rows, flop_rows = _rows(gates, 4), _rows(flops, 5)
    return FaultNetlist(
        library=library,
        nets=flat.nets,
        gates=gate_rows,
        write_gates=sum(gate[1] in write_port for gate in gates),
        late=sum(gate[1] in early for gate in gates),
        names=tuple(
            _site_name(flat, gate[1], own) for gate, own in zip(gates, regions, strict=True)
        ),
        regions=tuple(names.tolist()),
        region=region,
        flops=flop_rows,
        configuration_flops=len(configuration),
        flop_sites=np.array(flop_sites),
        after_reset=state_after_reset(flat.nets, gate_rows, flop_rows, [ONE, *inputs["rst"]]),
        inputs={name: np.array(nets, np.int32) for name, nets in inputs.items()},
        outputs={name: np.array(nets, np.int32) for name, nets in outputs.items()},
        taps={name: np.array(nets, np.int32) for name, nets in taps.items()},
        aliases=dict.fromkeys(stages, "features") | {stages[-1]: "classifier"},
    )


def _early_roots(
    design: Design,
    operands: dict[int, list[int]],
    working: list[list[int]],
    outputs: dict[str, list[int]],
    taps: dict[str, list[int]],
) -> list[int]:
    """The nets that the simulator needs at every clock, and not only at that of a decision."""
    if design.has_state:
        return [net for flop in working for net in flop[:STATE]]
    result = cone(operands, outputs["o__payload"]) if "decision" in taps else set()
    roots = [net for flop in working for net in flop[DATA + (flop[STATE] in result) : STATE]]
    return roots + [net for nets in (*outputs.values(), taps.get("features", ())) for net in nets]


def _taps(design: Design, flat: Flattened, classifier: str) -> dict[str, list[int]]:
    ports, taps = flat.ports[classifier], {}
    if "y" in ports:
        taps["decision"] = ports["y"]
    else:
        taps["handshake"] = ports["i__valid"] + ports["i__ready"]
    if len(design.stages) > 1 and not design.classifier.takes.is_stream:
        taps["features"] = ports["x" if "x" in ports else "i__payload"]
    if design.form == "programmable" and design.classifier.vote_bits:
        taps["votes"] = flat.ports[f"{classifier}.voter"]["votes"]
    return taps


def _site_name(flat: Flattened, net: int, region: str) -> str:
    """The write port gathers gates from several modules, whose names could clash."""
    place = flat.places[net]
    return ".".join(place) if region == WRITE_PORT else place.name


def _rows(rows: Iterable[Iterable[int]], columns: int) -> Nets:
    return np.array(list(rows), np.int32).reshape(-1, columns)
