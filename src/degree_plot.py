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
from typing import TYPE_CHECKING, NamedTuple

from average_degree import Failure
from tweet_reader.fields.iso_time import format_time
from tweet_reader.reader import Reader
from tweet_tools.analysis.counts import graph_of
from tweet_tools.analysis.filters import Filters, add_filters
from tweet_tools.analysis.selection import Selection
from tweet_tools.analysis.steps import ROUND_STEPS, spell_step
from tweet_tools.analysis.voices import PARSER
from tweet_tools.command import options
from tweet_tools.command.guard import protect_tweets
from tweet_tools.command.options import file_format
from tweet_tools.command.output import open_output
from tweet_tools.command.running import require, run
from tweet_tools.command.session import open_session
from tweet_tools.command.terminal import say
from tweet_tools.export.graph_files import XML_FORMATS, XML_HEADER, GraphRows, write_graph
from tweet_tools.figure.contents import FULL_SIZE, Contents, Inches
from tweet_tools.figure.recording import Recording
from tweet_tools.figure.series import is_series, read_series

if TYPE_CHECKING:
    import networkx

PICTURE_HEADERS = (  # Patterns for how matplotlib starts each. A photograph or a paper has none.
    rb"\x89PNG(?s:.{,99})tEXtSoftware\0Matplotlib",
    rb"%PDF-[\d.]+\n%\xac\xdc \xab\xba\n",
    rb"<\?xml[^>]*>\s*<!DOCTYPE svg(?s:.{,999})<dc:title>Matplotlib",
)
OUTPUT_HEADER = b"|".join([*PICTURE_HEADERS, XML_HEADER])
EDGE_COLUMNS = dict.fromkeys(["weight", "voices", "first_seen", "last_seen"], "long")
MAX_PIXELS = 200_000_000
EXAMPLES = """examples (D is seconds, or like 90s, 10m, 2h or 7d):
  degree-plot tweets.csv figure.pdf --window 10m --exclude election --title "Election night"
  degree-plot tweets/ noon.svg --window 10m --at 2016-03-24T12:00
  degree-plot tweets.txt all.gexf --at all     for Gephi's timeline
  degree-plot table.csv table.png              from hashtag-trends or average-degree --every"""


class Result(NamedTuple):
    content: bytes  # Of OUT.
    remark: str


def plot(args: argparse.Namespace) -> None:
    if file_format(args.out) not in XML_FORMATS:
        require("matplotlib", extra="plot")
    size = args.size or FULL_SIZE
    if file_format(args.out) == "png" and size.width * size.height * args.dpi**2 > MAX_PIXELS:
        raise Failure("that is over 200 million pixels; lower --dpi or --size")
    if is_series(args.source):
        plot_series(args)
    else:
        plot_tweets(args)


def plot_series(args: argparse.Namespace) -> None:
    if file_format(args.out) in XML_FORMATS or args.at is not None:
        raise Failure("a series holds no graph; give the tweets as IN, or draw it without --at")
    if not Filters.of(args).are_unused:
        raise Failure("a series holds no tweets to filter; give the tweets as IN")
    protect_tweets(args.out, inputs=[os.path.realpath(args.source)], own_header=OUTPUT_HEADER)
    result = drawn(args, Contents(read_series(args.source)))
    with open_output(args.out) as out:
        out.write(result.content)
    if result.remark and not args.quiet:
        say(result.remark)


def plot_tweets(args: argparse.Namespace) -> None:
    with open_session(args, PARSER, own_header=OUTPUT_HEADER) as session:
        reader = session.reader
        window = session.open_window(args.every)
        selection = Selection(Filters.of(args))
        recording = Recording(window, args.every, args.at)
        try:
            recording.feed(selection.distinct(selection.filtered(reader), window.seconds))
        except KeyboardInterrupt:
            if reader.live:  # That is how a live run ends: draw what it saw.
                recording.feed([])
                write_result(args, recording, selection, reader)
            raise
        write_result(args, recording, selection, reader)


def write_result(
    args: argparse.Namespace, recording: Recording, selection: Selection, reader: Reader
) -> None:
    shown = recording.shown()
    graph = graph_of(shown.tweets if shown else [])
    if file_format(args.out) in XML_FORMATS:
        remark = f"graph: {shown.why}, up to {format_time(shown.end)}" if shown else ""
        result = Result(exported(args, graph), remark)
    else:
        result = drawn(args, Contents(recording.points, shown, graph, recording.seconds))
    for line in (*selection.remarks(), *advice(recording), result.remark):
        if line:
            reader.tally.note(line)
    with open_output(args.out, reader) as out:
        out.write(result.content)


def exported(args: argparse.Namespace, graph: networkx.Graph[str]) -> bytes:
    rows = GraphRows(
        nodes=((tag, tag, graph.nodes[tag]["uses"]) for tag in graph),
        node_columns={"uses": "long"},
        edges=((a, b, *map(edge.get, EDGE_COLUMNS)) for a, b, edge in graph.edges(data=True)),
        edge_columns=EDGE_COLUMNS,
        has_timeline=args.at == "all",
    )
    out = io.BytesIO()
    write_graph(out, file_format(args.out), rows)
    return out.getvalue()


def drawn(args: argparse.Namespace, contents: Contents) -> Result:
    from tweet_tools.figure.picture import save  # Here, because a graph file needs no matplotlib.

    out = io.BytesIO()
    form = file_format(args.out)
    remark = save(contents, out, form=form, title=args.title, size=args.size, dpi=args.dpi)
    return Result(out.getvalue(), remark)


def advice(recording: Recording) -> Iterator[str]:
    span = recording.trends.last - recording.trends.first
    if len(recording.points) > 1000 and span > 1000 * recording.seconds:
        longer = next((step for step in ROUND_STEPS if span < 200 * step), ROUND_STEPS[-1])
        yield f"The window is short for so long a time; try --window {spell_step(longer)}."


def at_option(text: str) -> int | str:
    return text if text in ("peak", "all") else options.moment(text)


def inches(text: str) -> Inches:
    match = re.fullmatch(r"(\d+\.?\d*) *[x×,] *(\d+\.?\d*)", text.lower())
    if match:
        size = Inches(*map(float, match.groups()))
        if min(size) >= 2 and max(size) <= 60:
            return size
    raise argparse.ArgumentTypeError(f"{text!r} is not like 7x9: inches, each from 2 to 60")


def main() -> int:
    parser = options.command_line(__doc__, EXAMPLES)
    options.add_window_options(parser)
    options.add_in(parser)
    add = parser.add_argument
    path = options.path_ending_in("png", "svg", "pdf", *XML_FORMATS)
    add("out", metavar="OUT", type=path, help="a .png, .svg or .pdf; or a .gexf or .graphml")
    options.add_every(parser, help="the step between windows (default: their length)")
    add(
        "--at",
        metavar="TIME",
        type=at_option,
        action=options.Once,
        help="the graph to show: a time, peak or all",
    )
    add("--title", metavar="TEXT", help="the picture's title; '' for none")
    add("--size", metavar="WxH", type=inches, help="in inches (default: 8x9.5)")
    add("--dpi", metavar="N", type=options.positive, default=150, help="of a PNG (default: 150)")
    add_filters(parser)
    return run(plot, parser)


if __name__ == "__main__":
    sys.exit(main())
