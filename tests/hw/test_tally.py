from itertools import product

import numpy as np
from amaranth import Cat, Module
from amaranth.lib import wiring

from evolith.hw.tally import TallyCircuit
from evolith.hw.verilog import convert
from evolith.model.port import Word
from evolith.model.stages.tally import Card
from tests.conformance.cases.tally import random_tally
from tests.support import icarus


def test_the_verilog_of_many_tallies_equals_the_model_on_every_input(tmp_path):
    word = Word(bits=3)
    tallies = [
        random_tally(c, word, seed, terms=seed) for c in (2, 2, 3, 4, 7) for seed in range(6)
    ]
    binary = tallies[3].cards[1]
    for start in range(-24, 24):  # every threshold, past both ends
        tallies.append(tallies[3].replace(cards=[Card(), binary.replace(start=start)]))

    class All(wiring.Component):
        def elaborate(self, platform):
            m = Module()
            for number, tally in enumerate(tallies):
                m.submodules[f"t{number}"] = circuit = TallyCircuit(tally, "fixed")
                m.d.comb += [circuit.x.eq(self.x), self.y.word_select(number, 4).eq(Cat(circuit.y))]
            return m

    width = 4 * len(tallies)
    (tmp_path / "all.v").write_text(
        convert(All({"x": wiring.In(9), "y": wiring.Out(width)}), "tallies")
        + f"module top; reg [9:0] x; wire [{width - 1}:0] y; tallies dut(.x(x[8:0]), .y(y));\n"
        + 'initial for (x = 0; x < 512; x = x + 1) #1 $display("%h", y); endmodule\n'
    )
    given = [[int(digit, 16) for digit in line[::-1]] for line in icarus(tmp_path, "all.v").split()]
    x = np.array(list(product(range(8), repeat=3)))[:, ::-1]
    assert given == np.hstack([tally.run(x) for tally in tallies]).tolist()
