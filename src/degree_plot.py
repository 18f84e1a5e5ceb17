#!/usr/bin/env python3
"""Draw when a conversation got dense and what it was about, or write a report on it.

python degree_plot.py tweets.txt picture.png
"""

from __future__ import annotations

import argparse
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from average_degree import Failure
from tweet_reader.files.file_kinds import REPORT_START
from tweet_tools.analysis import python_api, records
from tweet_tools.analysis.baseline import add_samples_option, sample_count
from tweet_tools.analysis.calendar import WindowOptions, Zone, add_calendar_options, time_text
from tweet_tools.analysis.filters import Filters, add_filters
from tweet_tools.analysis.pipeline import TrendsRun, tweet_parser
from tweet_tools.cli import options
from tweet_tools.cli.errors import WrongCall, require, run_command, say
from tweet_tools.cli.mistakes import did_you_mean
from tweet_tools.cli.options import file_format
from tweet_tools.cli.output import open_output, protect_tweets, starts_with
from tweet_tools.cli.run import finish_even_if_interrupted, open_reader
from tweet_tools.export.graph_files import XML_FORMATS, XML_HEADER, write_graph
from tweet_tools.plot.collect import CollectOptions, PlotCollector, advice, collect
from tweet_tools.plot.data import FULL_SIZE, PANELS, Inches, PictureOptions, PlotData
from tweet_tools.plot.labels import coverage_in_words
from tweet_tools.plot.saved_table import contents_of_series, is_series
from tweet_tools.plot.shown_graph import graph_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["figure"]

PICTURE_HEADERS = (  # Patterns for how matplotlib starts each. A photograph or a paper has none.
    rb"\x89PNG(?s:.{,99})tEXtSoftware\0Matplotlib",
    rb"%PDF-[\d.]+\n%\xac\xdc \xab\xba\n",
    rb"<\?xml[^>]*>\s*<!DOCTYPE svg(?s:.{,999})<dc:title>Matplotlib",
)
is_plot = starts_with(b"|".join([*PICTURE_HEADERS, XML_HEADER, REPORT_START]))
MAX_PIXELS = 200_000_000
NAMED_WINDOWS = ("peak", "all")
NO_GRAPH = (
    "the input is a saved series, which holds no graph; give the tweets as IN, or draw a picture "
    "without --at"
)
EXAMPLES = """examples (D is seconds, or like 90s, 10m, 2h, 7d, 1w or 1mo):
  degree-plot tweets.csv report.html           the picture and the leading tweets, on one page
  degree-plot tweets.csv column.pdf --size 3.3x4 --panels volume,degree
  degree-plot tweets.csv figure.pdf --exclude election --title "Election night"
  degree-plot march/ april/ days.png --window 1d --timezone Asia/Jakarta
  degree-plot tweets/ noon.svg --window 10m --at 2016-03-24T12:00
  degree-plot tweets.txt all.gexf --at all     for Gephi's timeline
  degree-plot table.csv table.png              from hashtag-trends or average-degree --every"""


# From Python. The keywords are the options, as in `no_retweets=True`; see `run_from_keywords`.


def figure(
    sources: python_api.Sources,
    every: str | int | None = None,
    window: str | int | None = None,
    *,
    at: str | int | date | None = None,
    samples: int | None = None,
    no_baseline: bool = False,
    panels: str | Iterable[str] = (),
    title: str | None = None,
    size: str | Sequence[float] | None = None,
    dpi: int = 150,
    **keywords: Any,
) -> Figure:
    """Return the command's picture as a matplotlib figure, which you can change and save."""
    require("matplotlib", extra="plot")
    from tweet_tools.plot.figure import draw

    python_api.check_flags(no_baseline=no_baseline)
    parser = tweet_parser(keeps_language="lang" in keywords)
    run = python_api.run_from_keywords(sources, every, window, parser, **keywords)
    zone = run.window_options.zone
    with python_api.as_value_errors():
        picture_options = PictureOptions(
            title=title,
            size=None if size is None else inches(_as_size(size)),
            dpi=options.positive(str(dpi)),
            panels=python_api.as_list(panels, panel_names),
        )
        collect_options = collect_options_of(
            at=str(at) if at in NAMED_WINDOWS else python_api.as_time(at, zone),
            samples=python_api.as_number("samples", samples, sample_count),
            no_baseline=no_baseline,
            wants_degree=picture_options.wants("degree"),
        )
    files = run.reader.files
    if len(files) == 1 and not run.reader.frames and is_series(files[0]):
        refuse_what_series_lacks(collect_options, run.filters)
        given_zone = zone if keywords.get("timezone") else None
        contents = contents_of_series(files[0], given_zone, has_baseline=not no_baseline)
    else:
        with records.without_garbage_collection():
            reading = _contents_once_read(run, collect_options)
            (contents,) = records.with_warnings(run, reading, stacklevel=3)
    picture = draw(contents, picture_options)
    records.warn_of(picture.faults_in("png").splitlines(), stacklevel=2)
    return picture


def _as_size(size: str | Sequence[float]) -> str:
    return size if isinstance(size, str) else "x".join(map(str, size))


def _contents_once_read(run: TrendsRun, collect_options: CollectOptions) -> Iterator[PlotData]:
    run.read_all()
    yield collect(run, collect_options).contents()


def collect_options_of(
    *, at: int | str | None, samples: int | None, no_baseline: bool, wants_degree: bool
) -> CollectOptions:
    if samples and no_baseline:
        raise WrongCall("give --samples or --no-baseline, not both")
    return CollectOptions(at, samples, has_baseline=wants_degree and not no_baseline)


def refuse_what_series_lacks(collect_options: CollectOptions, filters: Filters) -> None:
    if collect_options.at is not None:
        raise Failure(NO_GRAPH)
    if collect_options.samples:
        raise Failure(
            "the input is a saved series, which holds no tweets to sample; give the tweets as IN, "
            "or give --samples to hashtag-trends --baseline"
        )
    if not filters.are_unused:
        raise Failure(
            "the input is a saved series, which holds no tweets to filter; give the tweets as IN, "
            "or leave out the filter"
        )


# The command.


class PlotOutput(NamedTuple):
    """The file to write, and what is wrong with it."""

    content: bytes
    faults: str = ""  # Such as a missing font. Even --quiet prints these lines.


def plot(args: argparse.Namespace) -> None:
    form = file_format(args.out)
    window_options = WindowOptions.of(args)
    filters = Filters.of(args, window_options.zone)
    if form in XML_FORMATS and args.panels:
        raise WrongCall("--panels chooses the parts of a picture, and a graph file has none")
    wants_degree = form == "html" or picture_options_of(args).wants("degree")
    collect_options = collect_options_of(
        at=read_at(args.at, window_options.zone),
        samples=args.samples,
        no_baseline=args.no_baseline,
        wants_degree=wants_degree and form not in XML_FORMATS,
    )
    if form not in XML_FORMATS:
        require("matplotlib", extra="plot")
    size = args.size or FULL_SIZE
    if form == "png" and size.width * size.height * args.dpi**2 > MAX_PIXELS:
        raise Failure("the picture would have over 200 million pixels; lower --dpi or --size")
    if len(args.source) == 1 and is_series(args.source[0]):
        refuse_what_series_lacks(collect_options, filters)
        plot_series(args)
        return
    parser = tweet_parser(keeps_language=bool(args.lang), by="text" if form == "html" else None)
    with open_reader(args, parser, is_own=is_plot) as reader:
        run = TrendsRun(reader, filters, window_options)
        with finish_even_if_interrupted(reader, partial(write_result, args, run, collect_options)):
            run.read_all()


def picture_options_of(args: argparse.Namespace) -> PictureOptions:
    return PictureOptions(title=args.title, size=args.size, dpi=args.dpi, panels=args.panels)


def plot_series(args: argparse.Namespace) -> None:
    (source,) = args.source
    if file_format(args.out) in XML_FORMATS:
        raise Failure(NO_GRAPH)
    if file_format(args.out) == "html":
        raise Failure("the input is a saved series, and a report needs the tweets; give them as IN")
    protect_tweets(args.out, inputs=[os.path.realpath(source)], is_own=is_plot)
    contents = contents_of_series(source, args.timezone, has_baseline=not args.no_baseline)
    result = drawn(contents, picture_options_of(args), file_format(args.out))
    with open_output(args.out, is_own=is_plot) as out:
        out.write(result.content)
    if result.faults:
        say(result.faults)


def write_result(args: argparse.Namespace, run: TrendsRun, collect_options: CollectOptions) -> None:
    collector = collect(run, collect_options)
    form = file_format(args.out)
    # A pipe cannot be read again, so a picture with fewer panels is better than none.
    picture_options = picture_options_of(args)._replace(may_drop_panels=run.reader.live)
    if form in XML_FORMATS:
        note_totals(collector)
        with run.showing_step("making the graph"):
            result = exported(collector, form)
    else:
        contents = collector.contents()
        run.note(coverage_in_words(contents))
        note_totals(collector)
        if form == "html":
            result = reported(collector, contents, picture_options, args.source)
        else:
            with run.showing_step("drawing"):
                result = drawn(contents, picture_options, form)
    with open_output(args.out, run.reader, is_own=is_plot) as out:
        out.write(result.content)
    if result.faults:
        say(result.faults)


def note_totals(collector: PlotCollector) -> None:
    run = collector.run
    run.note_totals()
    with run.showing_step("finding the topics"):
        run.note(collector.corpus.topics.remarks())
    run.note(advice(collector))


def exported(collector: PlotCollector, form: str) -> PlotOutput:
    shown = collector.shown()
    settings = collector.settings
    out = io.BytesIO()
    write_graph(out, form, graph_rows(shown, collector.corpus.topics, settings))
    if shown:
        remark = f"graph: {shown.why}, up to {settings.zone.spell(shown.end)}"
        if not shown.is_whole_period:
            remark += "; for the graph of the whole period, give --at all"
        collector.run.note([remark])
    return PlotOutput(out.getvalue())


def drawn(contents: PlotData, picture_options: PictureOptions, form: str) -> PlotOutput:
    from tweet_tools.plot.figure import draw  # Here, because a graph file needs no matplotlib.

    picture = draw(contents, picture_options)
    return PlotOutput(picture.saved_as(form), picture.faults_in(form))


def reported(
    collector: PlotCollector,
    contents: PlotData,
    picture_options: PictureOptions,
    sources: Sequence[str],
) -> PlotOutput:
    from tweet_tools.report.contents import gather_report  # Here, as a picture needs no report.
    from tweet_tools.report.page import page_of

    report = gather_report(collector, contents, picture_options, sources)
    return PlotOutput(page_of(report).encode(), "\n".join(report.pictures.omissions))


def panel_names(text: str) -> list[str]:
    names = options.comma_list(text)
    for name in names:
        if name not in PANELS:
            cure = did_you_mean(name, PANELS) or f"choose from {', '.join(PANELS)}"
            raise argparse.ArgumentTypeError(f"there is no panel {name!r}; {cure}")
    return names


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
    path = options.path_ending_in("html", "png", "svg", "pdf", *XML_FORMATS)
    about_out = (
        "the report to write (.html), the picture (.png, .svg or .pdf), or a graph for Gephi "
        "(.gexf or .graphml)"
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
    add(
        "--panels",
        metavar="A,B",
        type=panel_names,
        action="extend",
        default=[],
        help="draw only these of the panels volume, degree, topics and graph (default: all)",
    )
    add("--title", metavar="TEXT", help="the picture's title; '' for none")
    add(
        "--size",
        metavar="WxH",
        type=inches,
        help="the width and the height in inches; no text is under 7 points (default: 8x11)",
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
