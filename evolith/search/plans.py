"""What `--model auto` tries. The first plan is the one to beat."""

from typing import Any, NamedTuple

from evolith.families.examples import Examples
from evolith.families.training.tally import largest_size, usual_size

# A filter knows only samples. At these rates the bands cover all of the spectrum, and its lowest
# quarter.
_ASSUMED_RATES_HZ = (50, 200)


class Plan(NamedTuple):
    model: str
    options: dict[str, Any]
    features: str | None = None
    fewest_gates: int = 0  # it cannot fit a smaller budget, so it is not tried

    @property
    def is_made_to_size(self) -> bool:
        return "size" in self.options


def plans_for(examples: Examples, max_gates: int | None, effort: int) -> list[Plan]:
    if examples.features or examples.data.x.ndim == 2:
        return _on_vectors(examples, max_gates, effort)
    return _on_recordings(effort, has_rate=bool(examples.data.rate_hz))


def _on_vectors(examples: Examples, max_gates: int | None, effort: int) -> list[Plan]:
    classes = examples.classes
    scores = 1 if classes == 2 else classes
    # Behind features, a budget says little about the classifier's own size.
    budget = None if examples.features else max_gates
    top = min(budget or 2 * usual_size(classes), largest_size(classes))
    sizes = dict.fromkeys(max(top >> halvings, 1) for halvings in range(3 if budget else 4))
    plans = [Plan("tally", {"size": size}) for size in sizes]
    for rows, units in ((1, 3), (3, 3), (10, 4)):
        fewest = 3 * rows * classes
        plans.append(Plan("fur", {"rows": rows, "units": units}, fewest_gates=fewest))
    for trees, nodes in ((3 * scores, 3), (max(16, 4 * scores), 4)):
        options = {"trees": trees, "nodes": nodes, "weight_bits": 3}
        plans.append(Plan("boost", options, fewest_gates=15 * trees))
    plans += [Plan("svm", {"kernel": kernel}, fewest_gates=1200) for kernel in ("linear", "rbf")]
    if effort > 1:
        plans.append(Plan("cgp", {"budgets": 2, "restarts": 2}, fewest_gates=20 * scores))
    return plans


def _on_recordings(effort: int, *, has_rate: bool) -> list[Plan]:
    plans = []
    for rate_hz in (None,) if has_rate else _ASSUMED_RATES_HZ:
        bands = {"log_bands": True, "rate_hz": rate_hz}
        plans.append(Plan("tally", bands, "bands", 1500))
        plans.append(Plan("svm", bands | {"kernel": "linear"}, "bands", 3000))
    plans += [
        Plan("tally", {"components": 8}, "dwt-pca", 1500),
        Plan("svm", {"kernel": "rbf"}, "dwt-pca", 5000),
        Plan("cgp", {"budgets": 2, "restarts": 2}),
    ]
    if effort > 1:
        plans.append(Plan("tally", {}, "cgp"))
        plans += [Plan(model, {}, "gp", 1500) for model in ("tally", "svm")]
    return plans
