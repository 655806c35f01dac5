"""The tally in C: a line for each term."""

from evolith.boards.c import scores
from evolith.boards.c.function import Function, write
from evolith.model.graph.operators import Span
from evolith.model.stages.tally import Tally


@write.register
def _tally(stage: Tally, f: Function) -> None:
    largest = max(
        abs(card.start)
        + sum(abs(ramp.points) << ramp.bits for ramp in card.ramps)
        + sum(abs(rule.points) for rule in card.rules)
        for card in stage.cards
    )
    scores.declare(f, [card.start for card in stage.cards], Span(-largest, largest))
    for label, card in enumerate(stage.cards):
        for select, drop, bits, points in card.ramps:
            steps = f.let((f.input(select) - stage.word.low >> drop).clipped(0, 2**bits - 1))
            f.add(f"scores[{label}] {'+-'[points < 0]}= {steps << abs(points).bit_length() - 1};")
        for clauses, points in card.rules:
            scores.add_if(f, clauses, f"scores[{label}] += {points};")
    scores.decide(f, stage.classes)
