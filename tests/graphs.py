"""Random graphs, written node by node so that nothing is simplified."""

from hypothesis import strategies as st

from evolith.model.graph.graph import Graph, Node, span_of
from evolith.model.graph.operators import OPERATORS
from evolith.model.port import Port, Word

PARAMETERS = {
    "value": (-40, 40),
    "bits": (2, 12),
    "point": (0, 6),
    "fraction": (0, 8),
    "factor": (-100, 100),
    "left": (-6, 4),
    "right": (1, 6),
    "low": (-33, 2),
    "high": (-2, 33),
}
words = st.builds(Word, bits=st.integers(1, 12), signed=st.booleans())


def random_graph(port, size, rng, *, outputs=4, reach=8):
    """Each argument is an input or one of the last `reach` nodes."""
    nodes = [Node("input", (), (index,)) for index in range(len(port.words))]
    spans = [span_of(node, [], port) for node in nodes]
    names = [name for name in OPERATORS if port.is_stream or name != "register"]
    while len(nodes) < len(port.words) + size:
        name = str(rng.choice(names))
        operator = OPERATORS[name]
        pool = [*range(len(port.words)), *range(max(0, len(nodes) - reach), len(nodes))]
        arguments = tuple(rng.choice(pool, operator.arity).tolist())
        ranges = [PARAMETERS[parameter] for parameter in operator.parameters]
        node = Node(name, arguments, tuple(int(rng.integers(*r, endpoint=True)) for r in ranges))
        if (span := span_of(node, spans, port)).bits <= 24:
            nodes.append(node)
            spans.append(span)
    return Graph(inputs=port, nodes=nodes, outputs=range(len(nodes))[-outputs:])


def ports(samples=None):
    return st.builds(Port, words=st.lists(words, min_size=1, max_size=4), samples=st.just(samples))
