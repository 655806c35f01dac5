"""Writing a library as Liberty. Yosys is given this text, so it sees only usable cells."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import zip_longest

from evolith.synth.library import Cell, Library, Lookup, Pin
from evolith.synth.logic import parse_logic

_SLEW, _LOAD = "input_net_transition", "total_output_net_capacitance"
_TEMPLATES = {
    "delay": ("lu_table_template", _SLEW, _LOAD),
    "setup": ("lu_table_template", "constrained_pin_transition", "related_pin_transition"),
    "output_energy": ("power_lut_template", "input_transition_time", _LOAD),
    "input_energy": ("power_lut_template", "input_transition_time"),
}


def liberty_text(library: Library) -> str:
    """With only the first of its wire loads."""
    wires = library.wire_loads[0].pf_by_fanout
    lengths = wires.values[0]
    wire_load = [
        "capacitance : 0.001; resistance : 0;",  # so lengths are in fF
        f"slope : {1e3 * (lengths[-1] - lengths[-2:][0]):.6g};",
        *(
            f"fanout_length({n:g}, {1e3 * pf:.6g});"
            for n, pf in zip(wires.loads_pf, lengths, strict=True)
        ),
    ]
    header = [
        'delay_model : table_lookup; time_unit : "1ns"; voltage_unit : "1V";',
        'current_unit : "1mA"; pulling_resistance_unit : "1kohm";',
        'leakage_power_unit : "1nW"; capacitive_load_unit(1, pf);',
        f"nom_voltage : {library.voltage_v:g};",
        *(
            f"{kind}_threshold_pct_{edge} : {percent};"
            for kind, percent in (
                ("input", 50),
                ("output", 50),
                ("slew_lower", 20),
                ("slew_upper", 80),
            )
            for edge in ("rise", "fall")
        ),
        *_group("operating_conditions", library.corner, [f"voltage : {library.voltage_v:g};"]),
        f'default_operating_conditions : "{library.corner}";',
        *_group("wire_load", "wires", wire_load),
        'default_wire_load : "wires"; default_wire_load_mode : top;',
    ]
    cells = [line for cell in library.cells.values() for line in _cell(cell)]
    # ABC insists that a table has the size of its template, so each size gets its own.
    for use, *sizes in sorted(set(re.findall(r"\((\w+)_(\d+)x(\d+)\) \{", "".join(cells)))):
        kind, *variables = _TEMPLATES[use]
        axes = [
            f"variable_{number} : {variable}; index_{number}({_listed(range(int(size)))});"
            for number, (variable, size) in enumerate(zip(variables, sizes, strict=False), 1)
        ]
        header += _group(kind, f"{use}_{'x'.join(sizes)}", axes)
    return "\n".join(_group("library", library.name, header + cells)) + "\n"


def _group(kind: str, name: str, lines: Iterable[str]) -> list[str]:
    return [f'{kind} ("{name}") {{'.replace('("")', "()"), *(f"  {line}" for line in lines), "}"]


def _cell(cell: Cell) -> list[str]:
    lines = [f"area : {cell.area_um2:.6g}; cell_leakage_power : {cell.leakage_nw:.4g};"]
    lines += [
        f'leakage_power () {{ when : "{w}"; value : {nw:.4g}; }}' for w, nw in cell.leakage_when
    ]
    if flop := cell.flip_flop:
        roles = ("clocked_on", flop.clock_pin), ("next_state", flop.next_state), *flop.overrides
        listed = " ".join(f'{role} : "{logic}";' for role, logic in roles)
        lines.append(f'ff ("{flop.state}", "{flop.inverted_state}") {{ {listed} }}')
    marks = {flop.clock_pin: ["clock : true;"]} if flop else {}
    pins = dict(cell.pins)
    if gate := cell.clock_gate:
        style = "latch_posedge_precontrol" if gate.test_pins else "latch_posedge"
        opens = "|".join((gate.enable_pin, *gate.test_pins))
        lines += [
            f'clock_gating_integrated_cell : "{style}";',
            f'latch ("IQ", "IQ_N") {{ enable : "!{gate.clock_pin}"; data_in : "{opens}"; }}',
        ]
        marks = {
            gate.clock_pin: ["clock : true; clock_gate_clock_pin : true;"],
            gate.enable_pin: ["clock_gate_enable_pin : true;"],
            gate.output_pin: ["clock_gate_out_pin : true;"],
            **{name: ["clock_gate_test_pin : true;"] for name in gate.test_pins},
        }
        latched = parse_logic(f"{gate.clock_pin} & IQ")
        pins[gate.output_pin] = replace(pins[gate.output_pin], function=latched)
    for name, pin in pins.items():
        lines += _group("pin", name, marks.get(name, []) + _pin(pin))
    return _group("cell", cell.name, lines)


def _pin(pin: Pin) -> list[str]:
    direction = "output" if pin.function else "input"
    lines = [f"direction : {direction}; capacitance : {pin.capacitance_pf:.4g};"]
    if pin.function:
        lines.append(f'function : "{pin.function}";')
    for arc in pin.arcs:
        body = [f'related_pin : "{arc.related_pin}"; timing_type : {arc.kind};']
        if pin.function:
            body.append(f"timing_sense : {arc.sense};")
        for name, table in arc.tables.items():
            body.append(_table(name, "delay" if pin.function else "setup", table))
        lines += _group("timing", "", body)
    for energy in pin.energies:
        body = [f'related_pin : "{energy.related_pin}";'] if energy.related_pin else []
        body += [f'when : "{energy.when}";'] if energy.when else []
        for rise, fall in zip_longest(energy.rise_pj, energy.fall_pj):
            edges = {"rise_power": rise, "fall_power": fall}
            tables = [_table(name, f"{direction}_energy", t) for name, t in edges.items() if t]
            lines += _group("internal_power", "", body + tables)
    return lines


def _table(name: str, use: str, table: Lookup) -> str:
    axes = f"index_1({_listed(table.slews_ns)});"
    if use == "input_energy":
        values = _listed(row[0] for row in table.values)
    else:
        axes += f" index_2({_listed(table.loads_pf)});"
        values = ", ".join(map(_listed, table.values))
    template = f"{use}_{len(table.slews_ns)}x{len(table.loads_pf)}"
    return f"{name} ({template}) {{ {axes} values({values}); }}"


def _listed(numbers: Iterable[float]) -> str:
    return '"' + ", ".join(f"{number:.4g}" for number in numbers) + '"'
