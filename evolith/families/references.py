"""`--features bands` and `--features dwt-pca`: the references that GP approximates."""

from typing import TYPE_CHECKING

from evolith.families.family import Candidate, FeatureFamily
from evolith.families.option import option
from evolith.families.settings import Race, Settings
from evolith.families.svm import SvmFamily
from evolith.families.tally import TallyFamily

if TYPE_CHECKING:
    from evolith.families.examples import Examples, Inputs

# A filter knows only samples. At these rates the bands cover all of the spectrum, and its lowest
# quarter.
_ASSUMED_RATES_HZ = (50, 200)


class ReferenceOptions(Settings):
    reference_quality: float = option(
        0.99, "The feature quality that sets the circuit's bits.", above=0, below=1
    )


class BandsOptions(ReferenceOptions):
    bands: int | None = option(None, "Filters a channel.", least=1, most=64, automatic="8")
    band_hz: float = option(3.0, "The width of each.", least=1e-3, most=1e9)
    epoch_seconds: float | None = option(
        None, "The length of an epoch.", above=0, most=1e6, automatic="3"
    )
    epoch_hop: float = option(1.0, "Seconds from one epoch to the next.", above=0, most=1e6)
    log_bands: bool = option(False, "Give the logarithm of each sum.")


class DwtPcaOptions(ReferenceOptions):
    components: int | None = option(None, "Principal components.", least=1, automatic="20")


class BandsFamily(BandsOptions, FeatureFamily):
    """The summed magnitudes of band-pass filters."""

    name = "bands"

    def train(self, examples: "Examples") -> "Inputs":
        from evolith.families.training.references import train_bands

        return train_bands(examples, self)

    @classmethod
    def candidates(cls, examples: "Examples", race: Race) -> list[Candidate]:
        return [
            Candidate(classifier, cls(log_bands=True, rate_hz=rate_hz), fewest_gates)
            for rate_hz in ((None,) if examples.data.rate_hz else _ASSUMED_RATES_HZ)
            for classifier, fewest_gates in (
                (TallyFamily(), 1500),
                (SvmFamily(kernel="linear"), 3000),
            )
            if not examples.are_vectors
        ]


class DwtPcaFamily(DwtPcaOptions, FeatureFamily):
    """Principal components of a wavelet transform."""

    name = "dwt-pca"

    def train(self, examples: "Examples") -> "Inputs":
        from evolith.families.training.references import train_dwt_pca

        return train_dwt_pca(examples, self)

    @classmethod
    def candidates(cls, examples: "Examples", race: Race) -> list[Candidate]:
        if examples.are_vectors:
            return []
        return [
            Candidate(TallyFamily(), cls(components=8), fewest_gates=1500),
            Candidate(SvmFamily(kernel="rbf"), cls(), fewest_gates=5000),
        ]
