"""The families: every way in which evolith makes a classifier, or features for one."""

from evolith.families.boost import BoostFamily
from evolith.families.cgp import CgpFamily, CgpFeatureFamily
from evolith.families.family import ClassifierFamily, Family, FeatureFamily
from evolith.families.fur import FurFamily
from evolith.families.gp import GpFamily
from evolith.families.lut import LutFamily
from evolith.families.references import BandsFamily, DwtPcaFamily
from evolith.families.settings import Race
from evolith.families.stream import StreamFamily
from evolith.families.svm import SvmFamily
from evolith.families.tally import TallyFamily

# In the order in which their candidates enter the race, whose first is the one to beat.
FAMILIES: list[type[Family]] = [
    StreamFamily,
    BandsFamily,
    DwtPcaFamily,
    TallyFamily,
    LutFamily,
    FurFamily,
    BoostFamily,
    SvmFamily,
    CgpFamily,
    CgpFeatureFamily,
    GpFamily,
]


def models() -> dict[str, type[ClassifierFamily | Race]]:
    """What `--model` can name."""
    return {Race.name: Race, **{family.name: family for family in _classifier_families()}}


def feature_families() -> dict[str, type[FeatureFamily]]:
    return {family.name: family for family in FAMILIES if issubclass(family, FeatureFamily)}


def family_of(kind: str) -> type[ClassifierFamily] | None:
    """The family that can train a classifier of this kind again."""
    return next((each for each in _classifier_families() if kind in each.kinds), None)


def _classifier_families() -> list[type[ClassifierFamily]]:
    return [family for family in FAMILIES if issubclass(family, ClassifierFamily)]
