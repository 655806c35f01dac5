"""Moves a pipeline's registers back to where its inputs come from, as the reference has them.

A register that loads f(a, b) holds f of two registers that load a and b at the same times.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from evolith.proof.aig import TRUE, Aig, Automaton, Latch
from evolith.proof.safety import reset_literals


def without_ranks(
    circuit: Automaton, steady: Collection[int], work: Sequence[Mapping[str, int]]
) -> Automaton | None:
    """The same circuit with no logic between its ranks, if they can be moved.

    `circuit` starts where `work` leaves it, which must load every rank. The flip-flops `steady`
    are not delayed, so they must not change while a rank's value is still needed.
    """
    old = circuit.aig.clone()
    loads = _loads(replace(circuit, aig=old))
    aig, latches = old.clone(), [each for each in circuit.latches if each.literal not in loads]
    ranks = defaultdict[int, dict[int, int]](dict)
    for literal, (when, what) in loads.items():
        ranks[when][literal] = what
    cones = {when: old.cone(rank.values()) for when, rank in ranks.items()}
    earlier = {when: {loads[n][0] for n in cone if n in loads} for when, cone in cones.items()}
    try:
        order = list(TopologicalSorter(earlier).static_order())
    except CycleError:
        return None
    variables = set(range(2, 2 * old.size, 2)) - old.gates.keys()
    replaced = {literal: literal for literal in variables - loads.keys()}
    for when in order:
        loaded = aig.copy(old, replaced, list(ranks[when].values()))
        sources = aig.variables(loaded)
        copies = {each: each if each in steady else aig.free(1)[0] for each in sources}
        latches += [
            Latch(copy, aig.mux(when, source, copy))
            for source, copy in copies.items()
            if copy != source
        ]
        replaced.update(zip(ranks[when], aig.copy(aig, copies, loaded), strict=True))
    own = len(circuit.latches) - len(loads)
    after = aig.copy(old, replaced, [latch.next for latch in latches[:own]])
    latches[:own] = [each._replace(next=n) for each, n in zip(latches, after, strict=False)]
    outputs = {name: aig.copy(old, replaced, bits) for name, bits in circuit.outputs.items()}
    moved = Automaton(aig, circuit.inputs, outputs, latches)
    moved = moved.starting_in(moved.run(work)[1])
    values = aig.simulate(moved.bound({}, moved.start))
    is_same = all(values[replaced[each.literal]] == each.start for each in circuit.latches)
    return moved if is_same else None


def _loads(circuit: Automaton) -> dict[int, tuple[int, int]]:
    """When and what each flip-flop loads, if it has no reset and only ever loads or holds."""
    kept = reset_literals(circuit)
    loads = {
        latch.literal: load
        for latch in circuit.latches
        if latch.literal not in kept and (load := _load(circuit.aig, latch.next, latch.literal))
    }
    timing = circuit.aig.cone(when for when, _ in loads.values())
    return {literal: load for literal, load in loads.items() if literal not in timing}


def _load(aig: Aig, literal: int, held: int) -> tuple[int, int] | None:
    """If `literal` is a multiplexer that gives `held` or something else: when, and what else."""
    for test, chosen, otherwise in _readings(aig, literal):
        if otherwise == held:
            when, what = _load(aig, chosen, held) or (TRUE, chosen)
            return aig.both(test, when), what
    return None


def _readings(aig: Aig, literal: int) -> Sequence[tuple[int, int, int]]:
    """Each way to read it as `test ? a : b`."""
    sides = [aig.gates.get(side ^ 1) for side in aig.gates.get(literal ^ 1, ())]
    if not sides or not sides[0] or not sides[1]:
        return []
    return [
        reading
        for test, a in (sides[0], sides[0][::-1])
        for against, b in (sides[1], sides[1][::-1])
        if test == against ^ 1
        for reading in ((test, a, b), (against, b, a))
    ]
