"""Boosted trees with stuck nets: Figs. 5 and 6 of the EACB paper."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, ClassVar

from pydantic import Field

from evolith.campaigns.campaign import faults
from evolith.campaigns.options import TRAINERS
from evolith.data.dataset import Dataset, numbered_columns
from evolith.evo.bands import Bands
from evolith.model.bounds import MAX_TREE_NODES
from evolith.search.fit import fit
from evolith.studies.experiment import Count, Experiment, Several
from evolith.studies.folder import Row
from evolith.studies.inputs import bonn, tables

LOW_MEMORY = "paper, low memory"  # and with estimated labels, as on the paper's chip


class Eacb(Experiment):
    name = "eacb"
    quick: ClassVar = {"nodes": 4, "rates": (0, 0.03, 0.2), "instances": 2}

    data: Several[str] = ("bonn",)
    nodes: Several[Annotated[Count, Field(le=MAX_TREE_NODES)]] = (1, 4, 7)
    rates: Several[Annotated[float, Field(ge=0, le=1)]] = (0, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2)
    instances: Count = 5

    def datasets(self) -> dict[str, Dataset]:
        return {
            name: _band_energies() if name == "bonn" else tables([name])[name] for name in self.data
        }

    def points(self) -> Iterator[Row]:
        """A run is a whole campaign, since its netlist costs more than several chips do."""
        for nodes, memory in product(self.nodes, ("ample", "low")):
            yield {"nodes": nodes, "memory": memory}

    def run(self, data: Dataset, point: Row) -> list[Row]:
        """The campaigns of one array see the same chips."""
        design = fit(data, model="boost", nodes=point["nodes"], paper=True, seed=self.seed)
        is_low = point["memory"] == "low"
        campaign = faults(
            design,
            data,
            rates=self.rates,
            instances=self.instances,
            trainers=["paper"] if is_low else TRAINERS,
            low_memory=is_low,
            estimate_labels=is_low,
            tmr=False,
            seed=self.seed,
        )
        array, names = campaign.array, {"paper": LOW_MEMORY} if is_low else {n: n for n in TRAINERS}
        assert array
        return [
            {
                "rate": result.rate,
                "instance": number,
                "trainer": name,
                "accuracy": chip.outcomes[trainer].accuracy,
                "balanced_accuracy": chip.outcomes[trainer].balanced_accuracy,
                "fault_free_balanced_accuracy": campaign.fault_free.balanced_accuracy,
                "rounds": chip.outcomes[trainer].rounds,
                "nand_per_tree": array.nand_per_tree,
                "nand_total": array.nand_total,
                "may_be_faulty": array.may_be_faulty,
                "trainer_bytes": array.trainer_memory_bytes if trainer == "paper" else None,
                "measure": campaign.measure,
                "figure": chip.outcomes[trainer].figure,
                "fault_free_figure": campaign.fault_free.figure,
                "trivial": campaign.always_one_class.figure,
                "flip_flops": campaign.conditions.flip_flops,
                "basis": campaign.basis,
            }
            for result in campaign.rates
            for number, chip in enumerate(result.instances)
            for trainer, name in names.items()
        ]


def _band_energies() -> Dataset:
    """42 features, as in the paper: three 2 s epochs, but 14 bands of Bonn's one channel."""
    data = bonn(6)
    x = Bands.fit(data.x, data.rate_hz, bands=14, band_hz=2, epoch_seconds=2, epoch_hop=2)(data.x)
    columns = numbered_columns(x.shape[1])
    return Dataset(x=x, labels=data.labels, columns=columns, groups=data.groups, source="bonn")
