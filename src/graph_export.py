"""Write graphs and tables so that they open again, whatever their text holds.

The XML is streamed: networkx's writers need the whole document in memory, and let through
characters that no XML parser accepts.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any, BinaryIO

XML_FORMATS = ("gexf", "graphml")
EARLIER_OUTPUT = r"<\?xml|%PDF|source,target,"
SPELT_OUT = r"\\(?=u[0-9a-f]{4})"  # A backslash that would be taken for one of ours.
UNFIT_FOR_UTF8 = re.compile(rf"[\ud800-\udfff]|{SPELT_OUT}")
UNFIT_FOR_XML = re.compile(rf"[\0-\x1f\ud800-\udfff\ufffe\uffff]|{SPELT_OUT}")
FORMULA = re.compile(r"'*[-=+@\t\r]")
NEEDS_QUOTES = re.compile('[",\r\n]')
ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"})


@dataclass
class Table:
    """A graph as rows. The nodes are read before the edges, and each only once."""

    nodes: Iterable[Sequence[Any]]  # An id and a label.
    edges: Iterable[Sequence[Any]]  # Two ids, then a value for each column.
    columns: Mapping[str, str]  # A name, and "long" or "string".
    directed: bool = False


def escape(text: str, unfit: re.Pattern[str] = UNFIT_FOR_XML) -> str:
    r"""Spell out what XML cannot hold. Different texts stay different.

    >>> print(escape("a\0"), escape("\ud83d"), escape(r"a\u0000"), escape("café"))
    a\u0000 \ud83d a\u005cu0000 café
    """
    return unfit.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def storable(text: str) -> str:
    """Spell out only what UTF-8, and so Parquet, cannot hold: half an emoji, or a stray byte."""
    return escape(text, UNFIT_FOR_UTF8)


@lru_cache(maxsize=1 << 16)
def xml(value: object) -> str:
    return escape(str(value)).translate(ENTITIES)


def gexf(table: Table) -> Iterator[str]:
    yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
    yield f'<graph defaultedgetype="{"" if table.directed else "un"}directed" mode="static">\n'
    yield '<attributes class="edge" mode="static">\n'
    own, values = "", ""  # GEXF has its own place for weight, and for the kind of a parallel edge.
    for index, (name, kind) in enumerate(table.columns.items(), 3):
        if name in ("weight", "kind"):
            own += f' {name}="{{{index}}}"'
        if name != "weight":
            yield f'<attribute id="{name}" title="{name}" type="{kind}"/>\n'
            values += f'<attvalue for="{name}" value="{{{index}}}"/>'
    yield "</attributes>\n<nodes>\n"
    yield from (f'<node id="{xml(node)}" label="{xml(label)}"/>\n' for node, label in table.nodes)
    yield "</nodes>\n<edges>\n"
    edge = f'<edge id="{{0}}" source="{{1}}" target="{{2}}"{own}'
    edge += f"><attvalues>{values}</attvalues></edge>\n" if values else "/>\n"
    yield from (edge.format(number, *map(xml, row)) for number, row in enumerate(table.edges))
    yield "</edges>\n</graph>\n</gexf>\n"


def graphml(table: Table) -> Iterator[str]:
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    yield '<key id="label" for="node" attr.name="label" attr.type="string"/>\n'
    for name, kind in table.columns.items():
        yield f'<key id="{name}" for="edge" attr.name="{name}" attr.type="{kind}"/>\n'
    yield f'<graph edgedefault="{"" if table.directed else "un"}directed">\n'
    for node, label in table.nodes:
        yield f'<node id="{xml(node)}"><data key="label">{xml(label)}</data></node>\n'
    data = "".join(f'<data key="{name}">{{}}</data>' for name in table.columns)
    edge = f'<edge source="{{}}" target="{{}}">{data}</edge>\n'
    yield from (edge.format(*map(xml, row)) for row in table.edges)
    yield "</graph>\n</graphml>\n"


def csv_cell(value: object) -> str:
    """Spell one cell. The csv module would leave a lone CR unquoted, and refuse a NUL in 3.10."""
    if type(value) is int:
        return str(value)
    text = "" if value is None else str(value)
    if isinstance(value, str) and FORMULA.match(text):
        text = "'" + text  # Or a spreadsheet would run it.
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def write_lines(out: BinaryIO, lines: Iterator[str]) -> None:
    while text := "".join(islice(lines, 4096)):
        out.write(text.encode())


def write_csv(out: BinaryIO, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    lines = (",".join(map(csv_cell, row)) or '""' for row in chain([header], rows))
    write_lines(out, (line + "\n" for line in lines))


def write_graph(out: BinaryIO, form: str, table: Table) -> None:
    """Write a graph as "gexf", "graphml", or a "csv" list of edges."""
    if form == "csv":
        write_csv(out, ["source", "target", *table.columns], table.edges)
        return
    out.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
    write_lines(out, gexf(table) if form == "gexf" else graphml(table))
