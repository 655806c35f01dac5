"""Energy against rows: one switched 10 × 4 array for Pima, with fewer and fewer rows on."""

import evolith
from benchmarks.common import data_path, show

CAPACITY = 10


def main() -> None:
    data = data_path("pima/pima-indians-diabetes.data.csv")
    plain = evolith.fit(data, model="fur", rows=CAPACITY, paper=True, generations=20_000)
    show("without switches, energy", evolith.energy(plain, data).energy_pj, "pJ")
    design = evolith.resize(plain, data, CAPACITY, capacity=CAPACITY, generations=0).design
    for rows in (10, 7, 4, 2, 1):
        done = evolith.resize(design, data, rows, generations=0, paper=True)
        design, found = done.design, evolith.energy(done.design, data)
        show(f"{rows} rows, held-out accuracy", 100 * done.after.accuracy, "%")
        show(f"{rows} rows, energy", found.energy_pj, "pJ")
        show(f"{rows} rows, of it the clock", found.clock_pj, "pJ")
        show(f"{rows} rows, of it toggling data", found.switching_pj + found.internal_pj, "pJ")
        show(f"{rows} rows, the table's estimate", found.table_energy_pj, "pJ")
