"""What each stage on vectors computes, as plain Verilog.

A fixed stage is its graph. One with registers follows its `register_layout`, with the registers
as wires, so that one proof covers every configuration.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import islice
from operator import and_
from typing import Any

from evolith.model.stage import Classifier, Stage
from evolith.model.stages.alarm import Alarm
from evolith.model.stages.boost import TABLE_WORD_BITS, Boost
from evolith.model.stages.events import EventClassifier
from evolith.model.stages.fur import Fur
from evolith.model.stages.fur_switched import SwitchedFur
from evolith.model.stages.levels import ClassifierBank
from evolith.model.stages.lut import LutNetwork
from evolith.model.stages.tally import Tally
from evolith.proof.specification import evaluate, winner
from evolith.proof.terms import Integer, total

Values = Sequence[Integer]


def results(stage: Stage, x: Values, registers: Values) -> list[Integer]:
    """What a stage without state gives. The fixed form has no `registers`."""
    if isinstance(stage, Alarm):
        return [alarm_raised(stage, x, registers)]
    if isinstance(stage, EventClassifier):
        fired, *features = x
        if stage.scorer is None:
            return [fired]
        return [fired.choose(results(stage.scorer, features, registers)[0] + 1, 0)]
    if isinstance(stage, ClassifierBank):
        *features, level = x
        rest = iter(registers)
        own = [list(islice(rest, len(member.registers()))) for member in stage.members]
        decided = [results(m, features, r)[0] for m, r in zip(stage.members, own, strict=True)]
        return [_entry(decided, level.at_most(len(decided) - 1))]
    if isinstance(stage, Classifier):
        return [_decision(stage, x, registers)]
    return evaluate(stage.lowered(), x)


def alarm_raised(
    alarm: Alarm, x: Values, registers: Values, last: Integer | None = None
) -> Integer:
    """With hysteresis, `last` is its decision before."""
    level, rest = x[0].module.constant(alarm.level), list(registers)
    if rest and alarm.register_word:
        level = rest.pop().word(alarm.register_word) << alarm.shift
    first, second = _scores(alarm.classifier, x, rest)
    margin = second - first
    raised = margin > (level if last is None else level - last.choose(alarm.hysteresis, 0))
    is_level_fixed = last is None and level.low == level.high
    margin.module.mark_sum(margin, [margin, *[raised] * is_level_fixed])
    return raised


def _decision(classifier: Classifier, x: Values, registers: Values) -> Integer:
    """Each long sum is marked for the solver. Taking the same from all scores changes nothing."""
    least = 0 if registers else _least_score(classifier)
    scores = [score - least if least else score for score in _scores(classifier, x, registers)]
    index = winner(scores)
    if len(scores) == 2:
        index.module.mark_sum(scores[1] - scores[0], [index])
    else:
        for score in scores:
            index.module.mark_sum(score, [score])
    return index


def _least_score(classifier: Classifier) -> int:
    """From which a circuit is likely to count."""
    if isinstance(classifier, Tally):
        return min(classifier.cards[label].reach[0] for label in classifier.contenders)
    if isinstance(classifier, LutNetwork):
        return min(counter.start for counter in classifier.counters)
    return 0


def _scores(classifier: Classifier, x: Values, registers: Values) -> list[Integer]:
    if not registers:
        return evaluate(classifier.lowered(), x)
    return PROGRAMMABLE[type(classifier)](classifier, x, iter(registers))


def _entry(entries: Values, address: Integer) -> Integer:
    """Past the last it is 0."""
    for place in range(address.bits):
        bit = address.field(place, 1)
        padded = [*entries, address.module.constant(0)]
        entries = [bit.choose(b, a) for a, b in zip(padded[::2], padded[1::2], strict=False)]
    return entries[0]


def _looked_up(address: Values, registers: Iterator[Integer]) -> Integer:
    """In the table that the next registers hold. Both come lowest bits first."""
    module = address[0].module
    table = module.joined(list(islice(registers, -(-(1 << len(address)) // TABLE_WORD_BITS))))
    for place, bit in reversed(list(enumerate(address))):
        table = bit.choose(table.field(1 << place, 1 << place), table.field(0, 1 << place))
    return table


def _fired(fur: Fur, x: Values, registers: Iterator[Integer]) -> list[Integer]:
    def holds(unit: Integer) -> Integer:
        bits = fur.word.bits
        value = _entry(x, unit.field(bits + 1, fur.select_bits)) if fur.select_bits else x[0]
        return (value > unit.word(fur.word)).equals(unit.field(bits, 1))

    return [reduce(and_, map(holds, islice(registers, fur.units))) for _ in range(fur.vote_bits)]


def _counted(fur: Fur, votes: Values) -> list[Integer]:
    return [total(votes[first : first + fur.rows]) for first in range(0, len(votes), fur.rows)]


def _fur(fur: Fur, x: Values, registers: Iterator[Integer]) -> list[Integer]:
    return _counted(fur, _fired(fur, x, registers))


def _switched_fur(fur: SwitchedFur, x: Values, registers: Iterator[Integer]) -> list[Integer]:
    fired, on = _fired(fur.array, x, registers), next(registers)
    return _counted(fur.array, [row & on.field(number, 1) for number, row in enumerate(fired)])


def _boost(boost: Boost, x: Values, registers: Iterator[Integer]) -> list[Integer]:
    """A weight counts negatively with its bits inverted, and 1 added."""
    trees, against = [], []
    for _ in boost.trees:
        above = [value > next(registers).word(boost.word) for value in x]
        nodes = [_entry(above, select) for select in islice(registers, boost.nodes)]
        against.append(_looked_up(nodes, registers) ^ 1)
        weights = (each.word(boost.weight_word) for each in islice(registers, len(boost.biases)))
        trees.append([weight ^ against[-1].choose(-1, 0) for weight in weights])
    sums = zip(*trees, (bias.word(boost.bias_word) for bias in registers), strict=True)
    return [x[0].module.constant(0), *(total([*terms, total(against)]) for terms in sums)]


def _lut(network: LutNetwork, x: Values, registers: Iterator[Integer]) -> list[Integer]:
    nets = [
        x[column] > value if test == "above" else (x[column] - network.word.low).field(value, 1)
        for column, test, value in network.bits
    ]
    for lut in network.luts:
        nets.append(_looked_up([nets[read] for read in lut.reads], registers))
    return [
        total([*(nets[voter] for voter in counter.voters), start])
        for counter, start in zip(network.counters, registers, strict=True)
    ]


PROGRAMMABLE: dict[type[Stage], Callable[[Any, Values, Iterator[Integer]], list[Integer]]] = {
    Boost: _boost,
    Fur: _fur,
    LutNetwork: _lut,
    SwitchedFur: _switched_fur,
}
