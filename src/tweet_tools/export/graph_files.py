"""Write graphs so that they open again, whatever their text holds.

The XML is streamed: networkx's writers need the whole document in memory, and let through
characters that no XML parser accepts. Each node and edge is a pattern, filled with one row.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, BinaryIO

from average_degree import RELEASE
from tweet_tools.export.text import (
    STILL_UNFIT_FOR_XML,
    UNFIT_FOR_XML,
    escape,
    write_csv,
    write_lines,
)

XML_FORMATS = ("gexf", "graphml")
GRAPH_FORMATS = ("csv", *XML_FORMATS)
XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
GEXF_1_2 = '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
GEXF_1_3 = '<gexf xmlns="http://gexf.net/1.3" version="1.3">\n'
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
# A pattern for how these files start. Gephi and networkx start theirs in other ways.
XML_HEADER = "|".join(
    re.escape(XML_DECLARATION + start)
    for start in (
        GEXF_1_2 + "<meta><creator>hashtag-average-degree ",
        GEXF_1_3 + "<meta><creator>hashtag-average-degree ",
        GRAPHML + '<key id="label" ',
        GEXF_1_2 + "<meta><creator>degree-plot</creator>",  # This and the next two: before 2.0.0.
        GEXF_1_2 + "<graph ",
        GEXF_1_3 + "<graph ",
    )
).encode()
ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"})
TIMELINE = ("first_seen", "last_seen")  # Two columns of seconds since 1970.
GEXF_SPAN = ' start="{first_seen}000" end="{last_seen}000"'  # Gephi's dates are in milliseconds.
Kinds = Mapping[str, str]  # Each column's name, and "long" or "string".
Slots = dict[str, str]  # For each name, what stands for its value in a pattern.


@dataclass(kw_only=True)
class GraphRows:
    """A graph as rows. The nodes are read before the edges, and each only once."""

    nodes: Iterable[Sequence[Any]]  # An id, a label, then a value for each of `node_columns`.
    edges: Iterable[Sequence[Any]]  # Two ids, then a value for each of `edge_columns`.
    edge_columns: Kinds
    node_columns: Kinds = field(default_factory=dict)
    is_directed: bool = False
    is_storable: bool = False  # Whether its text is `storable` already, and so is not spelt twice.
    has_timeline: bool = False  # Whether each node and edge lives from `first_seen` to `last_seen`.
    about: Mapping[str, str] = field(default_factory=dict)  # How the graph was made.

    @property
    def direction(self) -> str:
        return "directed" if self.is_directed else "undirected"

    @property
    def node_slots(self) -> Slots:
        return _slots_for("id", "label", *self.node_columns)

    @property
    def edge_slots(self) -> Slots:
        return _slots_for("source", "target", *self.edge_columns)

    def filled(self, pattern: str, rows: Iterable[Sequence[Any]]) -> Iterator[str]:
        unfit = STILL_UNFIT_FOR_XML if self.is_storable else UNFIT_FOR_XML

        @lru_cache(maxsize=1 << 16)
        def xml(value: object) -> str:
            return _xml_text(str(value), unfit)

        return (pattern.format(number, *map(xml, row)) for number, row in enumerate(rows))


def _xml_text(text: str, unfit: re.Pattern[str] = UNFIT_FOR_XML) -> str:
    return escape(text, unfit).translate(ENTITIES)


def _slots_for(*names: str) -> Slots:
    """
    >>> _slots_for("id", "label")
    {'row_number': '{0}', 'id': '{1}', 'label': '{2}'}
    """
    return {name: f"{{{place}}}" for place, name in enumerate(["row_number", *names])}


def _gexf(graph: GraphRows) -> Iterator[str]:
    if "kind" in graph.edge_columns:  # A parallel edge's kind came with version 1.3.
        yield GEXF_1_3
    else:
        yield GEXF_1_2
    yield f"<meta><creator>{RELEASE}</creator>"
    if graph.about:
        description = "; ".join(f"{name}: {value}" for name, value in graph.about.items())
        yield f"<description>{_xml_text(description)}</description>"
    yield "</meta>\n"
    mode = 'mode="dynamic" timeformat="double"' if graph.has_timeline else 'mode="static"'
    yield f'<graph defaultedgetype="{graph.direction}" {mode}>\n'
    edge_columns = {name: kind for name, kind in graph.edge_columns.items() if name != "weight"}
    yield from _gexf_declarations("node", graph.node_columns)
    yield from _gexf_declarations("edge", edge_columns)

    slots = graph.node_slots
    node = '<node id="{id}" label="{label}"'.format(**slots)
    if graph.has_timeline:
        node += GEXF_SPAN.format(**slots)
    yield "<nodes>\n"
    yield from graph.filled(node + _gexf_ending("node", graph.node_columns, slots), graph.nodes)

    slots = graph.edge_slots
    edge = '<edge id="{row_number}" source="{source}" target="{target}"'.format(**slots)
    for name in graph.edge_columns:
        if name in ("weight", "kind"):  # GEXF has XML attributes for these two.
            edge += f' {name}="{slots[name]}"'
    if graph.has_timeline:
        edge += GEXF_SPAN.format(**slots)
    yield "</nodes>\n<edges>\n"
    yield from graph.filled(edge + _gexf_ending("edge", edge_columns, slots), graph.edges)
    yield "</edges>\n</graph>\n</gexf>\n"


def _gexf_declarations(part: str, columns: Kinds) -> Iterator[str]:
    yield f'<attributes class="{part}" mode="static">\n'
    for name, kind in columns.items():
        yield f'<attribute id="{name}" title="{name}" type="{kind}"/>\n'
    yield "</attributes>\n"


def _gexf_ending(part: str, columns: Kinds, slots: Slots) -> str:
    if not columns:
        return "/>\n"
    values = "".join(f'<attvalue for="{name}" value="{slots[name]}"/>' for name in columns)
    return f"><attvalues>{values}</attvalues></{part}>\n"


def _graphml(graph: GraphRows) -> Iterator[str]:
    node_columns = {"label": "string", **graph.node_columns}
    has_kinds = "kind" in graph.edge_columns  # Gephi merges parallel edges unless labels differ.
    yield GRAPHML
    about = {**graph.about, "creator": RELEASE}
    columns_by_part = {
        "node": node_columns,
        "edge": graph.edge_columns,
        "graph": dict.fromkeys(about, "string"),
    }
    for part, columns in columns_by_part.items():
        for name, kind in columns.items():
            key = _graphml_key(part, name)
            yield f'<key id="{key}" for="{part}" attr.name="{name}" attr.type="{kind}"/>\n'
    if has_kinds:
        yield '<key id="edgelabel" for="edge" attr.name="label" attr.type="string"/>\n'
    yield f'<graph edgedefault="{graph.direction}">\n'
    for name, value in about.items():
        yield f'<data key="{name}">{_xml_text(value)}</data>\n'

    slots = graph.node_slots
    data = _graphml_data("node", node_columns, slots)
    node = f'<node id="{slots["id"]}">{data}</node>\n'
    yield from graph.filled(node, graph.nodes)

    slots = graph.edge_slots
    attributes = 'source="{source}" target="{target}"'.format(**slots)
    data = _graphml_data("edge", graph.edge_columns, slots)
    if has_kinds:
        attributes += f' label="{slots["kind"]}"'
        data += _graphml_data("edge", ["edgelabel"], {"edgelabel": slots["kind"]})
    yield from graph.filled(f"<edge {attributes}>{data}</edge>\n", graph.edges)
    yield "</graph>\n</graphml>\n"


def _graphml_key(part: str, name: str) -> str:
    """Return a column's key. Nodes and edges both have `first_seen`, but keys must be unique."""
    return f"node_{name}" if part == "node" and name in TIMELINE else name


def _graphml_data(part: str, names: Iterable[str], slots: Slots) -> str:
    return "".join(f'<data key="{_graphml_key(part, name)}">{slots[name]}</data>' for name in names)


def _write_edge_list(out: BinaryIO, graph: GraphRows) -> None:
    header = ["source", "target", *graph.edge_columns]
    if graph.is_directed:
        write_csv(out, header, graph.edges)
    else:  # Without this column, Gephi takes the edges for directed.
        write_csv(out, [*header, "type"], ((*edge, "Undirected") for edge in graph.edges))


def write_graph(out: BinaryIO, form: str, graph: GraphRows) -> None:
    """Write a graph as "gexf", "graphml", or a "csv" list of edges."""
    if form == "csv":
        _write_edge_list(out, graph)
    else:
        out.write(XML_DECLARATION.encode())
        write_lines(out, _gexf(graph) if form == "gexf" else _graphml(graph))
