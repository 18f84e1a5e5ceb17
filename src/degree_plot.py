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
from typing import NamedTuple

from average_degree import Failure
from tweet_tools.analysis.baseline import Baseline, add_samples_option
from tweet_tools.analysis.calendar import WindowOptions, Zone, add_calendar_options, time_text
from tweet_tools.analysis.filters import Filters, add_filters
from tweet_tools.analysis.pipeline import Corpus, TrendsRun, tweet_parser
from tweet_tools.analysis.topics import Topics
from tweet_tools.cli import options
from tweet_tools.cli.errors import WrongCall, require, run_command, say
from tweet_tools.cli.options import file_format
from tweet_tools.cli.output import open_output, protect_tweets, starts_with
from tweet_tools.cli.run import finish_even_if_interrupted, open_reader
from tweet_tools.export.graph_files import XML_FORMATS, XML_HEADER, write_graph
from tweet_tools.plot.collect import PlotCollector, advice, window_for
from tweet_tools.plot.data import FULL_SIZE, Inches, PlotData, PlotSettings, thin
from tweet_tools.plot.labels import coverage_in_words
from tweet_tools.plot.saved_table import is_series, read_series
from tweet_tools.plot.shown_graph import graph_rows
from tweet_tools.plot.volume import volume_of_table

PICTURE_HEADERS = (  # Patterns for how matplotlib starts each. A photograph or a paper has none.
    rb"\x89PNG(?s:.{,99})tEXtSoftware\0Matplotlib",
    rb"%PDF-[\d.]+\n%\xac\xdc \xab\xba\n",
    rb"<\?xml[^>]*>\s*<!DOCTYPE svg(?s:.{,999})<dc:title>Matplotlib",
)
is_plot = starts_with(b"|".join([*PICTURE_HEADERS, XML_HEADER]))
MAX_PIXELS = 200_000_000
NAMED_WINDOWS = ("peak", "all")
EXAMPLES = """examples (D is seconds, or like 90s, 10m, 2h, 7d, 1w or 1mo):
  degree-plot tweets.csv figure.pdf --exclude election --title "Election night"
  degree-plot march/ april/ days.png --window 1d --timezone Asia/Jakarta
  degree-plot tweets/ noon.svg --window 10m --at 2016-03-24T12:00
  degree-plot tweets.txt all.gexf --at all     for Gephi's timeline
  degree-plot table.csv table.png              from hashtag-trends or average-degree --every"""


class PlotOutput(NamedTuple):
    """The file to write, and a line for the summary."""

    content: bytes  # Of OUT.
    remark: str


def plot(args: argparse.Namespace) -> None:
    window_options = WindowOptions.of(args)
    filters = Filters.of(args, window_options.zone)
    if args.samples and args.no_baseline:
        raise WrongCall("give --samples or --no-baseline, not both")
    if file_format(args.out) not in XML_FORMATS:
        require("matplotlib", extra="plot")
    size = args.size or FULL_SIZE
    if file_format(args.out) == "png" and size.width * size.height * args.dpi**2 > MAX_PIXELS:
        raise Failure("the picture would have over 200 million pixels; lower --dpi or --size")
    if len(args.source) == 1 and is_series(args.source[0]):
        plot_series(args, filters)
    else:
        plot_tweets(args, filters, window_options)


def plot_series(args: argparse.Namespace, filters: Filters) -> None:
    (source,) = args.source
    if file_format(args.out) in XML_FORMATS or args.at is not None:
        raise Failure(
            "the input is a saved series, which holds no graph; give the tweets as IN, or draw a "
            "picture without --at"
        )
    if args.samples:
        raise Failure(
            "the input is a saved series, which holds no tweets to sample; give the tweets as IN, "
            "or give --samples to hashtag-trends --baseline"
        )
    if not filters.are_unused:
        raise Failure(
            "the input is a saved series, which holds no tweets to filter; give the tweets as IN, "
            "or leave out the filter"
        )
    protect_tweets(args.out, inputs=[os.path.realpath(source)], is_own=is_plot)
    series = read_series(source)
    points = thin(series.points)
    if args.no_baseline:
        points = [point._replace(band=None) for point in points]
    contents = PlotData(
        points=points,
        zone=args.timezone or series.zone,
        window=series.window,
        step=series.step,
        windows_are_consecutive=series.windows_are_consecutive,
    )
    contents.volume = volume_of_table(contents)
    result = drawn(args, contents)
    with open_output(args.out, is_own=is_plot) as out:
        out.write(result.content)
    if result.remark and not args.quiet:
        say(result.remark)


def plot_tweets(args: argparse.Namespace, filters: Filters, window_options: WindowOptions) -> None:
    with open_reader(args, tweet_parser(keeps_language=bool(args.lang)), is_own=is_plot) as reader:
        run = TrendsRun(reader, filters, window_options)
        with finish_even_if_interrupted(reader, partial(write_result, args, run)):
            run.read_all()


def write_result(args: argparse.Namespace, run: TrendsRun) -> None:
    corpus = Corpus(run)
    is_graph_file = file_format(args.out) in XML_FORMATS
    baseline = None
    if not args.no_baseline and not is_graph_file:
        baseline = Baseline(corpus.tweets, args.samples)
    at = read_at(args.at, run.window_options.zone)
    collector = PlotCollector(corpus, window_for(corpus), at, baseline)
    collector.count_windows()
    settings = PlotSettings(
        window=collector.schedule.window,
        window_options=run.window_options,
        filters=run.filters,
        has_inferred_retweets=run.has_inferred_retweets,
        samples=baseline.samples if baseline else None,
    )
    topics = Topics(corpus.tagged)
    if is_graph_file:
        result = exported(file_format(args.out), collector, topics, settings)
    else:
        contents = collector.contents(topics, settings)
        run.note(coverage_in_words(contents))
        result = drawn(args, contents)
    run.note_totals()
    run.note(remarks_on(collector, topics, result))
    with open_output(args.out, run.reader, is_own=is_plot) as out:
        out.write(result.content)


def remarks_on(collector: PlotCollector, topics: Topics, result: PlotOutput) -> Iterator[str]:
    yield from topics.remarks()
    yield from advice(collector)
    if result.remark:
        yield result.remark


def exported(
    form: str, collector: PlotCollector, topics: Topics, settings: PlotSettings
) -> PlotOutput:
    shown = collector.shown()
    out = io.BytesIO()
    write_graph(out, form, graph_rows(shown, topics, settings))
    remark = f"graph: {shown.why}, up to {settings.zone.spell(shown.end)}" if shown else ""
    return PlotOutput(out.getvalue(), remark)


def drawn(args: argparse.Namespace, contents: PlotData) -> PlotOutput:
    from tweet_tools.plot.figure import save  # Here, because a graph file needs no matplotlib.

    out = io.BytesIO()
    form = file_format(args.out)
    remark = save(contents, out, form=form, title=args.title, size=args.size, dpi=args.dpi)
    return PlotOutput(out.getvalue(), remark)


def at_option(text: str) -> str:
    return text if text in NAMED_WINDOWS else time_text(text)


def read_at(text: str | None, zone: Zone) -> int | str | None:
    if text is None or text in NAMED_WINDOWS:
        return text
    return zone.read(text)


def inches(text: str) -> Inches:
    match = re.fullmatch(r"(\d+\.?\d*) *[x×,] *(\d+\.?\d*)", text.lower())
    if match:
        size = Inches(*map(float, match.groups()))
        if min(size) >= 2 and max(size) <= 60:
            return size
    raise argparse.ArgumentTypeError(
        f"{text!r} is not like 7x9; give the width and the height in inches, each from 2 to 60"
    )


def main() -> int:
    parser = options.command_line(__doc__, EXAMPLES)
    options.add_in(parser, nargs="+")
    add = parser.add_argument
    path = options.path_ending_in("png", "svg", "pdf", *XML_FORMATS)
    about_out = (
        "the picture to write (.png, .svg or .pdf), or a graph for Gephi (.gexf or .graphml)"
    )
    options.add_out(parser, about_out, path)
    add_calendar_options(
        parser,
        every="the step between windows (default: the length of the window)",
        window="the length of each window (default: chosen to suit the period of the tweets)",
    )
    add(
        "--at",
        metavar="TIME",
        type=at_option,
        action=options.Once,
        help=(
            "show the graph of the window that ends at this ISO time; or 'peak' for the "
            "highest degree, or 'all' for the whole period (default: the window with the "
            "most shared edges)"
        ),
    )
    add_samples_option(parser)
    add(
        "--no-baseline",
        action="store_true",
        help="leave out the grey band, which shows the range in random samples of the same size",
    )
    add("--title", metavar="TEXT", help="the picture's title; '' for none")
    add(
        "--size",
        metavar="WxH",
        type=inches,
        help="the width and the height in inches (default: 8x11)",
    )
    add(
        "--dpi",
        metavar="N",
        type=options.positive,
        default=150,
        help="dots per inch of a PNG (default: 150)",
    )
    add_filters(parser)
    options.add_reading_options(parser)
    return run_command(plot, parser)


if __name__ == "__main__":
    sys.exit(main())
