"""Small made-up libraries, each in the shape of one that ships."""

FLOPS = {  # the `ff` group, and the function of each output
    "plain": ('ff (IQ, IQN) { clocked_on : "CK"; next_state : "D"; }', {"Q": "IQ"}),
    "clear": (
        'ff (IQ,IQ_bar) { clear : "!RN"; clocked_on : "CK"; next_state : "D"; }',
        {"Q": "IQ", "Q_bar": "IQ_bar"},
    ),
    "preset": ('ff (IQ, IQN) { preset : "S"; clocked_on : "CK"; next_state : "D"; }', {"Q": "IQ"}),
    "inverted output": ('ff (IQ, IQN) { clocked_on : "CK"; next_state : "D"; }', {"QN": "IQN"}),
    "inverted state": ('ff (IQN,IQNN) { clocked_on : "CK"; next_state : "!D"; }', {"QN": "IQN"}),
    "inverted, with both": (
        'ff (IQN,IQNN) { clear : "!S"; preset : "!RN"; clear_preset_var1 : L; '
        'clear_preset_var2 : L; clocked_on : "CK"; next_state : "!D"; }',
        {"QN": "IQN"},
    ),
}
GATES = {"INV": "!A", "NAND": "(!A) + (!B)", "NOR": "(!A * !B)", "XOR": "(A * !B) + (!A * B)"}
_UNITS = {"ns": 1.0, "ps": 1e-3, "pf": 1.0, "ff": 1e-3}


class Writer:
    """Figures are in ns, pF, pJ and nW, and a gate has `delay`, `load`, `energy` and `leakage`.

    The tables' slews end at `slew`. Their last row is off by a hundredth, as from simulation.
    """

    def __init__(
        self, *, time="ns", capacitance="pf", delay=0.1, slew=0.5, load=0.002, energy=0.004,
        leakage=0.01, area=4.0,
    ):  # fmt: skip
        self.units, self.area, self.leakage = (time, capacitance), area, leakage
        self.delay, self.slew = delay / _UNITS[time], slew / _UNITS[time]
        self.load, self.energy = load / _UNITS[capacitance], energy / _UNITS[capacitance]

    def library(self, name, *cells, header="nom_voltage : 1;"):
        time, capacitance = self.units
        axes = (
            f'index_1 ("{self.slew / 5:g}, {self.slew:g}"); index_2 ("0, {10 * self.load:g}"); '
            "variable_2 : total_output_net_capacitance;"
        )
        return f"""library ({name}) {{
  delay_model : table_lookup; default_max_transition : 1e+06; voltage_map (VSS_int, -3);
  time_unit : "1{time}"; capacitive_load_unit (1,{capacitance}); leakage_power_unit : "1nW";
  {header}
  lu_table_template (delay) {{ variable_1 : input_net_transition; {axes} }}
  power_lut_template (power) {{ variable_1 : input_transition_time; {axes} }}
{"".join(cells)}}}
"""

    def gates(self, *names):
        return "".join(self.gate(name, GATES[name]) for name in names or GATES)

    def gate(self, name, function):
        inputs = [pin for pin in "AB" if pin in function]
        output = self._output("Y", function, inputs, "combinational")
        return self._cell(name, len(inputs), self._inputs(inputs) + output)

    def flop(self, kind="plain"):
        group, outputs = FLOPS[kind]
        inputs = ["D", *(pin for pin in ("RN", "S") if f'{pin}"' in group)]
        clock = f'internal_power () {{ power (scalar) {{ values ("{self.energy:g}"); }} }}'
        pins = self._inputs(inputs) + self._inputs(["CK"], clock)
        for name, function in outputs.items():
            others = self._arc(" ".join(["D", *(outputs.keys() - {name})]), "combinational", 50)
            pins += self._output(name, function, ["CK"], "rising_edge", others)
        return self._cell("DFF", 6, pins + group)

    def _cell(self, name, size, body):
        figures = f"area : {size * self.area:g}; cell_leakage_power : {size * self.leakage:g};"
        return f"  cell ({name}) {{ {figures}\n{body}\n  }}\n"

    def _inputs(self, names, more=""):
        figures = f"direction : input; capacitance : {self.load:g}; {more}"
        return "".join(f"    pin ({name}) {{ {figures} }}\n" for name in names)

    def _output(self, name, function, causes, kind, more=""):
        related, power = " ".join(causes), self._table("power", "power", self.energy, 0.99)
        return (
            f'    pin ({name}) {{ direction : output; function : "{function}";\n'
            f"      {self._arc(related, kind)} {more}\n"
            f'      internal_power () {{ related_pin : "{related}"; {power} }} }}\n'
        )

    def _arc(self, related, kind, times=1):
        names = "cell_rise", "cell_fall", "rise_transition", "fall_transition"
        tables = " ".join(self._table(name, "delay", times * self.delay, 1.01) for name in names)
        return f'timing () {{ related_pin : "{related}"; timing_type : {kind}; {tables} }}'

    def _table(self, name, template, value, drift):
        rows = (f'"{each:g}, {1.5 * each:g}"' for each in (value, value * drift))
        return f"{name} ({template}) {{ values ({', '.join(rows)}); }}"


def printed():
    """No buffer, a flip-flop with a clear, and slews of milliseconds on axes of microseconds."""
    cells = Writer(delay=2e6, slew=5e3, load=100, energy=2e5, leakage=1e4, area=2e5)
    return cells.library("printed_1.0V_25C", cells.gates(), cells.flop("clear"))


def corner(name, volts, celsius):
    group = f"operating_conditions ({name}) {{ voltage : {volts}; temperature : {celsius}; }}"
    return f"{group} default_operating_conditions : {name};"
