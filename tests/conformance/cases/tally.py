import numpy as np

from evolith.model.port import Word
from evolith.model.stages.tally import Card, Tally
from tests.support import design_of


def random_tally(classes, word, seed, terms=4, inputs=3):
    """With two classes the first has no terms, as the search makes it."""
    rng = np.random.default_rng(seed)

    def draw(low, high):
        return int(rng.integers(low, high, endpoint=True))

    def points():
        return int(rng.choice([-2, -1, 1, 1, 4]))

    def ramp():
        drop = draw(0, word.bits - 1)
        return draw(0, inputs - 1), drop, draw(1, min(3, word.bits - drop)), points()

    def condition():
        return draw(0, inputs - 1), draw(word.low, word.high), draw(0, 1)

    def rule():
        return [[condition() for _ in range(draw(1, 3))] for _ in range(draw(1, 2))], points()

    cards = [Card(ramps=[ramp()], rules=[rule() for _ in range(terms)]) for _ in range(classes)]
    tally = Tally(inputs=inputs, word=word, cards=[Card(), cards[1]] if classes == 2 else cards)
    means = tally.scores(tally.takes.random(200, rng)).mean(axis=0)
    centred = [c.replace(start=-round(mean)) for c, mean in zip(tally.cards, means, strict=True)]
    return tally.replace(cards=centred)


CASES = {"tally-signed": design_of(random_tally(5, Word(bits=5, signed=True), seed=1))}
