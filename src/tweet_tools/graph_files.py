"""Write graphs so that they open again, whatever their text holds.

The XML is streamed: networkx's writers need the whole document in memory, and let through
characters that no XML parser accepts.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, BinaryIO

from tweet_tools.csv_files import write_csv, write_lines
from tweet_tools.escaping import STILL_UNFIT_FOR_XML, UNFIT_FOR_XML, escape

XML_FORMATS = ("gexf", "graphml")
GRAPH_START = rb"<\?xml[^>]*>\s*<(gexf|graphml) |source,target,"
ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"})


@dataclass
class Table:
    """A graph as rows. The nodes are read before the edges, and each only once."""

    nodes: Iterable[Sequence[Any]]  # An id, a label, then a number for each of `node_columns`.
    edges: Iterable[Sequence[Any]]  # Two ids, then a value for each column.
    columns: Mapping[str, str]  # A name, and "long" or "string".
    directed: bool = False
    node_columns: Sequence[str] = ()
    stored: bool = False  # Whether its text is `storable` already, and so is not spelt out twice.
    timeline: bool = False  # Whether each edge lives from its `first_seen` to its `last_seen`.

    def filled(self, pattern: str, rows: Iterable[Sequence[Any]]) -> Iterator[str]:
        """Fill a pattern with each row: its number is {0}, and its values follow."""
        unfit = STILL_UNFIT_FOR_XML if self.stored else UNFIT_FOR_XML

        @lru_cache(maxsize=1 << 16)
        def xml(value: object) -> str:
            return escape(str(value), unfit).translate(ENTITIES)

        return (pattern.format(number, *map(xml, row)) for number, row in enumerate(rows))


def gexf(table: Table) -> Iterator[str]:
    # GEXF has its own places for these. A parallel edge's kind came with version 1.3.
    own = {"weight": "weight", "kind": "kind"}
    own |= {"first_seen": "start", "last_seen": "end"} if table.timeline else {}
    places = {name: f"{{{index}}}" for index, name in enumerate(table.columns, 3)}
    if "kind" in places:
        yield '<gexf xmlns="http://gexf.net/1.3" version="1.3">\n'
    else:
        yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    mode = 'mode="dynamic" timeformat="double"' if table.timeline else 'mode="static"'
    yield f'<graph defaultedgetype="{"" if table.directed else "un"}directed" {mode}>\n'
    ends = {}
    node_columns = dict.fromkeys(table.node_columns, "long")
    for part, columns in (("node", node_columns), ("edge", table.columns)):
        listed = [(at, name) for at, name in enumerate(columns, 3) if name != "weight"]
        values = "".join(f'<attvalue for="{name}" value="{{{at}}}"/>' for at, name in listed)
        ends[part] = f"><attvalues>{values}</attvalues></{part}>\n" if values else "/>\n"
        yield f'<attributes class="{part}" mode="static">\n'
        for _, name in listed:
            yield f'<attribute id="{name}" title="{name}" type="{columns[name]}"/>\n'
        yield "</attributes>\n"
    yield "<nodes>\n"
    yield from table.filled('<node id="{1}" label="{2}"' + ends["node"], table.nodes)
    yield "</nodes>\n<edges>\n"
    more = "".join(f' {own[name]}="{place}"' for name, place in places.items() if name in own)
    edge = '<edge id="{0}" source="{1}" target="{2}"' + more + ends["edge"]
    yield from table.filled(edge, table.edges)
    yield "</edges>\n</graph>\n</gexf>\n"


def graphml(table: Table) -> Iterator[str]:
    def data(names: Iterable[str], first: int) -> str:
        return "".join(f'<data key="{key}">{{{at}}}</data>' for at, key in enumerate(names, first))

    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    node_columns = {"label": "string"} | dict.fromkeys(table.node_columns, "long")
    for part, columns in (("node", node_columns), ("edge", table.columns)):
        for name, kind in columns.items():
            yield f'<key id="{name}" for="{part}" attr.name="{name}" attr.type="{kind}"/>\n'
    label, values = "", data(table.columns, 3)
    if "kind" in table.columns:  # Gephi merges parallel edges unless their labels differ.
        yield '<key id="edgelabel" for="edge" attr.name="label" attr.type="string"/>\n'
        at = list(table.columns).index("kind") + 3
        label, values = f' label="{{{at}}}"', values + data(["edgelabel"], at)
    yield f'<graph edgedefault="{"" if table.directed else "un"}directed">\n'
    yield from table.filled(f'<node id="{{1}}">{data(node_columns, 2)}</node>\n', table.nodes)
    edge = f'<edge source="{{1}}" target="{{2}}"{label}>{values}</edge>\n'
    yield from table.filled(edge, table.edges)
    yield "</graph>\n</graphml>\n"


def write_graph(out: BinaryIO, form: str, table: Table) -> None:
    """Write a graph as "gexf", "graphml", or a "csv" list of edges."""
    if form == "csv":
        header, edges = ["source", "target", *table.columns], table.edges
        if not table.directed:  # Without this column, Gephi takes the edges for directed.
            header, edges = [*header, "type"], ((*edge, "Undirected") for edge in edges)
        write_csv(out, header, edges)
        return
    out.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
    write_lines(out, gexf(table) if form == "gexf" else graphml(table))
