"""What a sample of an always-on design costs in software."""

import evolith
from benchmarks import signals
from benchmarks.common import show
from benchmarks.fpga import always_on


def main() -> None:
    design = always_on()
    cost = evolith.msp430_energy(design, signals.daphnet())
    print(f"  {design.summary()}")
    show("a sample", cost.cycles, "cycles")
    show("the slowest sample", cost.most_cycles, "cycles")
    show("code and constants", cost.code_bytes, "bytes")
    show("RAM", cost.ram_bytes, "bytes")
