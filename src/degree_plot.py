#!/usr/bin/env python3
"""Draw when a conversation got dense, and what it was about.

python degree_plot.py tweets.txt picture.png
"""

from __future__ import annotations

import argparse
import io
import os
import re
import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import average_degree as core
from average_degree import Failure
from tweet_tools.arguments import IN_HELP, file_format, moment, path_in, require
from tweet_tools.counts import graph_of
from tweet_tools.figure.recording import Recording
from tweet_tools.figure.series import is_series, read_series
from tweet_tools.graph_files import GRAPH_START, XML_FORMATS, Table, write_graph
from tweet_tools.selection import PARSER, Selection, add_filters
from tweet_tools.trends import ROUND_STEPS, spell_step

if TYPE_CHECKING:
    import networkx

OUTPUT_START = rb"\x89PNG|%PDF|<\?xml[^>]*>\s*<(!DOCTYPE )?svg|" + GRAPH_START
EDGE_COLUMNS = dict.fromkeys(["weight", "voices", "first_seen", "last_seen"], "long")
MAX_PIXELS = 200_000_000
EXAMPLES = """examples (D is seconds, or like 90s, 10m, 2h or 7d):
  degree-plot tweets.csv figure.pdf --window 10m --exclude election --title "Election night"
  degree-plot tweets/ noon.svg --window 10m --at 2016-03-24T12:00
  degree-plot tweets.txt all.gexf --at all     for Gephi's timeline
  degree-plot table.csv table.png              from hashtag-trends or average-degree --every"""


def exported(args: argparse.Namespace, graph: networkx.Graph[str]) -> bytes:
    nodes = ((tag, tag, graph.nodes[tag]["uses"]) for tag in graph)
    edges = ((a, b, *map(edge.get, EDGE_COLUMNS)) for a, b, edge in graph.edges(data=True))
    table = Table(nodes, edges, EDGE_COLUMNS, node_columns=["uses"], timeline=args.at == "all")
    write_graph(out := io.BytesIO(), file_format(args.out), table)
    return out.getvalue()


def drawn(args: argparse.Namespace, *contents: Any) -> tuple[bytes, str]:
    """Return the picture, and any remark about it."""
    from tweet_tools.figure.picture import Picture

    form, out = file_format(args.out), io.BytesIO()
    remark = Picture(*contents).save(out, form, args.title, args.size, args.dpi)
    return out.getvalue(), remark


def plot_series(args: argparse.Namespace) -> None:
    if file_format(args.out) in XML_FORMATS or args.at is not None:
        raise Failure("a series holds no graph; give the tweets as IN, or draw it without --at")
    if Selection.of(args) != Selection([], lang=[]):
        raise Failure("a series holds no tweets to filter; give the tweets as IN")
    core.protect_tweets(args.out, [os.path.realpath(args.source)], OUTPUT_START)
    content, remark = drawn(args, read_series(args.source))
    with core.open_output(args.out) as out:
        out.write(content)
    if remark and not args.quiet:
        print(remark, file=sys.stderr)


def advice(recording: Recording) -> Iterator[str]:
    span, seconds = recording.trends.last - recording.trends.first, recording.seconds
    if len(recording.points) > 1000 and span > 1000 * seconds:
        longer = next((step for step in ROUND_STEPS if span < 200 * step), ROUND_STEPS[-1])
        yield f"The window is short for so long a time; try --window {spell_step(longer)}."


def plot(args: argparse.Namespace) -> None:
    if picture := file_format(args.out) not in XML_FORMATS:
        require("plot", "matplotlib")
    width, height = args.size or (8, 9.5)
    if file_format(args.out) == "png" and width * height * args.dpi**2 > MAX_PIXELS:
        raise Failure("that is over 200 million pixels; lower --dpi or --size")
    if is_series(args.source):
        return plot_series(args)
    with core.session(args, OUTPUT_START, PARSER, args.every or 0) as (reader, window):
        selection, recording = Selection.of(args), Recording(window, args.every, args.at)
        interrupted = None
        try:
            recording.feed(selection.distinct(selection.filtered(reader), window.seconds))
        except KeyboardInterrupt as stop:
            if not reader.live:
                raise
            interrupted = stop  # That is how a live run ends: draw what it saw.
            recording.feed([])
        graph = graph_of(shown.tweets if (shown := recording.shown()) else [])
        if picture:
            content, remark = drawn(args, recording.points, shown, graph, window.seconds)
        else:
            content = exported(args, graph)
            remark = f"graph: {shown.why}, up to {core.format_time(shown.end)}" if shown else ""
        for line in filter(None, [*selection.remarks(), *advice(recording), remark]):
            reader.tally.note(line)
        with core.open_output(args.out, reader) as out:
            out.write(content)
        if interrupted:
            raise interrupted


def at_option(text: str) -> int | str:
    return text if text in ("peak", "all") else moment(text)


def inches(text: str) -> tuple[float, float]:
    match = re.fullmatch(r"(\d+\.?\d*) *[x×,] *(\d+\.?\d*)", text.lower())
    if not match or not all(2 <= float(side) <= 60 for side in match.groups()):
        raise argparse.ArgumentTypeError(f"{text!r} is not like 7x9: inches, each from 2 to 60")
    return float(match[1]), float(match[2])


def main() -> int:
    formats = partial(path_in, ("png", "svg", "pdf", *XML_FORMATS))
    step = partial(core.positive, convert=core.duration)
    add = (parser := core.command_line(__doc__, EXAMPLES)).add_argument
    add("source", metavar="IN", help=IN_HELP)
    add("out", metavar="OUT", type=formats, help="a .png, .svg or .pdf; or a .gexf or .graphml")
    add("--every", metavar="D", type=step, help="the step between windows (default: their length)")
    add("--at", metavar="TIME", type=at_option, help="the graph to show: a time, peak or all")
    add("--title", metavar="TEXT", help="the picture's title; '' for none")
    add("--size", metavar="WxH", type=inches, help="in inches (default: 8x9.5)")
    add("--dpi", metavar="N", type=core.positive, default=150, help="of a PNG (default: 150)")
    add_filters(parser)
    return core.run(plot, parser)


if __name__ == "__main__":
    sys.exit(main())
