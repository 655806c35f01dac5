"""GP features for seizures: Fig. 7 and Table 4 of the GP paper."""

from typing import ClassVar

from evolith.data.dataset import Dataset
from evolith.data.events import measure_events
from evolith.data.split import hold_out
from evolith.studies.experiment import Several
from evolith.studies.folder import Row
from evolith.studies.genes import GeneGrid, Primitives, scored
from evolith.studies.inputs import bonn, own_windows

_HELD_OUT = 0.3


class GpEeg(GeneGrid):
    name = "gp-eeg"
    quick: ClassVar = {
        "sets": ("mul", "sub+sqrt"),
        "set_genes": 5,
        "set_depth": 4,
        "genes": (1, 10),
        "depths": (2, 5),
        "repeats": 1,
        "population": 30,
        "generations": 10,
    }

    data: Several[str] = ("bonn",)
    primitives: Primitives = "sub+sqrt"

    def datasets(self) -> dict[str, Dataset]:
        return {name: bonn(3) if name == "bonn" else own_windows(name) for name in self.data}

    def run(self, data: Dataset, point: Row) -> list[Row]:
        train, test = map(data.subset, hold_out(data, _HELD_OUT, self.seed)[:2])
        found = self.fitted(train, test, point, reference="bands", kernel="rbf")
        is_positive, rows = test.required_labels() == found.design.positive, []
        for name, alarms in found.alarms.items():
            events = measure_events(test, alarms, found.design.positive)
            rows.append(
                {
                    "classifier": name,
                    **scored(found.design, test, alarms),
                    **found.features,
                    "sensitivity": float(alarms[is_positive].mean()),
                    "specificity": float(1 - alarms[~is_positive].mean()),
                    "event_sensitivity": events and events.sensitivity,
                    "latency_s": events and events.latency_s,
                    "false_alarms_per_hour": events and events.false_alarms_per_hour,
                }
            )
        return rows
