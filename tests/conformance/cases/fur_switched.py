from evolith.model.port import Word
from evolith.model.stages.fur_switched import SwitchedFur
from tests.conformance.cases.fur import random_fur
from tests.support import design_of

STAGE = SwitchedFur(
    array=random_fur(2, 3, 2, 2, Word(bits=4, signed=True), seed=3),
    on=[[True, False, True], [True, True, False]],
)
CASES = {
    "fur-switched": design_of(STAGE, form="programmable"),
    "fur-switched-fixed": design_of(STAGE),
}
