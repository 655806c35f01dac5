"""Which bits of a graph's nodes become wires: some are always zero, and some are never read."""

from evolith.model.graph.functions import shift
from evolith.model.graph.graph import Graph, Node

_SHIFTS = {"half": -1, "quarter": -2}
_BIT_BY_BIT = {"and", "or", "xor", "not", "register", "select"}


def shift_of(node: Node) -> int | None:
    """How far left a node that is mere wiring shifts its argument."""
    return node.parameters[0] if node.operator == "shift" else _SHIFTS.get(node.operator)


def low_zeros(graph: Graph) -> list[int]:
    """For each node, how many of its low bits are always zero."""
    zeros: list[int] = []
    for node, span in zip(graph.nodes, graph.spans, strict=True):
        given, count = [zeros[argument] for argument in node.arguments], 0
        if (left := shift_of(node)) is not None:
            count = max(0, given[0] + left)
        elif node.operator == "scale" and (factor := node.parameters[0]):
            count = given[0] + (factor & -factor).bit_length() - 1
        elif node.operator in {"mul", "square"}:
            count = given[0] + given[-1]
        elif node.operator in {"add", "sub", "min", "max", "or", "xor", "register"}:
            count = min(given)
        zeros.append(min(count, span.bits - 1))
    return zeros


def bits_needed(graph: Graph, *, votes: bool) -> list[int]:
    """For each node, a mask of the bits on which the outputs depend, or their arg-max."""
    needed = [0] * len(graph.nodes)
    for output in graph.outputs:
        needed[output] = _compared(graph) if votes else -1
    for number, node in reversed(list(enumerate(graph.nodes))):
        bits = graph.spans[number].bits
        if needed[number] >> bits:  # the sign stands for all the bits above it
            needed[number] |= 1 << bits - 1
        for place, argument in enumerate(node.arguments if needed[number] else ()):
            if (left := shift_of(node)) is not None:
                needed[argument] |= shift(needed[number], -left)
            elif component := graph.component(number):
                needed[argument] |= component.bits_read(needed[number], place)
            elif node.operator == "select" and place == 0:
                needed[argument] |= 1 << graph.spans[argument].bits - 1
            else:
                needed[argument] |= needed[number] if node.operator in _BIT_BY_BIT else -1
    return needed


def input_masks(graph: Graph, *, votes: bool) -> list[int]:
    """`bits_needed`, for each word of the input."""
    masks = [0] * len(graph.inputs.words)
    for node, mask in zip(graph.nodes, bits_needed(graph, votes=votes), strict=True):
        if node.operator == "input":
            masks[node.parameters[0]] |= mask
    return masks


def _compared(graph: Graph) -> int:
    """Against a constant, the bits below the lowest one of the least winning score are not read."""
    a, b, *others = (graph.spans[output] for output in graph.outputs)
    least = 1 if others else a.low + 1 if a.low == a.high else b.low if b.low == b.high else 1
    return -(least & -least or 1 << max(a.bits, b.bits))
