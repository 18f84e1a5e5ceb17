"""The report as one HTML page, which has no script and loads nothing.

Every text from the input or the command line goes through `_text`, so that it stays text.
"""

import html
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from unicodedata import bidirectional

import networkx

from average_degree import RELEASE, Json
from tweet_tools.analysis.counts import count_retweets
from tweet_tools.analysis.tables import TEXT_COLUMNS, TIME_COLUMNS
from tweet_tools.analysis.texts import first_letters
from tweet_tools.export.table import format_cell
from tweet_tools.export.text import escape
from tweet_tools.plot import labels
from tweet_tools.plot.style import RIGHT_TO_LEFT
from tweet_tools.report.contents import LeadingRows, NotableWindow, Pictures, Report

MOST_LISTED = 12  # Of the sources, or of the items in a cell.
LONGEST_TEXT = 1000  # Characters.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
body { margin: 0 auto; padding: 1rem; max-width: 50rem; background: #fff; color: #1a1a1a;
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: break-word }
h1 { font-size: 1.7rem; line-height: 1.2 }
h2 { font-size: 1.25rem; margin: 2.2rem 0 .5rem; border-bottom: 1px solid #ccc }
h3 { font-size: 1.05rem; margin: 0 }
p, ul, ol { margin: .5rem 0 }
ul, ol { padding-left: 1.5rem }
img { display: block; width: 100%; height: auto }
code { font-size: .9em }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .5rem; border-bottom: 1px solid #e3e3e3; text-align: left;
  vertical-align: top }
th { font-size: .85rem; vertical-align: bottom }
.number { text-align: right }
.number + :not(.number) { padding-left: 1.5rem }
.scrolls { overflow-x: auto }
.note { color: #555; font-size: .875rem }
.warnings { background: #fff4d6; border-left: 4px solid #c77700; padding: .4rem .9rem }
.window, .ring { border: 1px solid #ccc; border-radius: 6px; padding: .7rem .9rem; margin: 1rem 0;
  break-inside: avoid }
.tweet { margin: 0; overflow-wrap: anywhere }
.tweet + .note { margin: 0 0 .6rem }
@media (max-width: 560px) {
  body { padding: .6rem }
  table { font-size: .8rem }
  th { font-size: .7rem }
  th, td { padding: .25rem .2rem }
  .number + :not(.number) { padding-left: .5rem }
}
"""


def page_of(report: Report) -> str:
    title = _text(report.title or f"Hashtags in {_listed_plainly(report.sources)}")
    lines = [
        "<!DOCTYPE html>",
        '<html lang="en">',
        "<head>",
        '<meta charset="utf-8">',
        f'<meta name="generator" content="{RELEASE}">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>",
        f"<style>{STYLE}</style>",
        "</head>",
        "<body>",
        f'<h1 dir="auto">{title}</h1>',
        *_section("What was read", _what_was_read(report)),
        *_section("The picture", _picture(report.pictures)),
        *_section("Windows that stand out", _notable_windows(report)),
    ]
    for by, about in TABLES.items():
        lines += _section(about.heading, _leading(by, report.tables[by]))
    lines += _section("Methods", [f"<p>{_text(_methods(report))}</p>"])
    return "\n".join([*lines, "</body>", "</html>", ""])


def _section(heading: str, lines: Iterable[str]) -> list[str]:
    return ["<section>", f"<h2>{heading}</h2>", *lines, "</section>"]


def _note(words: str) -> str:
    return f'<p class="note">{words}</p>'


# The input and the picture.


def _what_was_read(report: Report) -> Iterator[str]:
    sources = _text(_listed_plainly(report.sources))
    tweets = report.tweets
    if tweets:
        zone = report.settings.zone
        period = labels.period_in_words(tweets[0].time, tweets[-1].time, zone)
        volume = _volume(len(tweets), count_retweets(tweets))
        yield (
            f"<p>Without duplicates and after the filters, <bdi>{sources}</bdi> gave "
            f"{volume}, from {period}. All times are in {_text(str(zone))}.</p>"
        )
    else:
        yield f"<p>No tweet of <bdi>{sources}</bdi> was left to count.</p>"
    warnings = [line.text for line in report.summary if not line.is_routine]
    if warnings:
        yield '<div class="warnings"><strong>Check these before you trust the numbers</strong>'
        yield from _bullets(warnings)
        yield "</div>"
    yield '<div class="note">'
    yield from _bullets(line.text for line in report.summary if line.is_routine)
    yield "</div>"


def _bullets(lines: Iterable[str]) -> list[str]:
    return ["<ul>", *(f"<li>{_text(line.strip())}</li>" for line in lines), "</ul>"]


def _picture(pictures: Pictures) -> Iterator[str]:
    about = "The tweets, the degrees and the topics over time, and the graph of one window"
    yield "<picture>"
    yield f'<source media="(max-width: 560px)" srcset="{_embedded(pictures.narrow)}">'
    yield f'<img alt="{about}" src="{_embedded(pictures.wide)}">'
    yield "</picture>"
    yield _note(
        "Two hashtags are linked if a tweet has both, and the <em>average degree</em> is the mean "
        "number of links of a linked hashtag. The <em>shared degree</em> counts only the links "
        "that two or more voices used, so spam and retweets hardly move it. A <em>voice</em> is "
        "an account with all the retweets of it."
    )


def _embedded(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + b64encode(svg).decode()


# The windows.


def _notable_windows(report: Report) -> Iterator[str]:
    if not report.windows:
        yield "<p>No window has any tweets.</p>"
        return
    for window in report.windows:
        yield '<div class="window">'
        yield from _window(window, report)
        yield "</div>"
    if report.settings.samples:
        yield _note(
            "The <em>baseline</em> is the range of a degree in random samples of the same size. By "
            "chance, about one window in twenty is above it, and one in twenty below."
        )
    else:
        yield _note("The baseline was left out, so no window was compared with it.")


def _window(window: NotableWindow, report: Report) -> Iterator[str]:
    point = window.point
    period = labels.period_in_words(max(point.start, 0), point.time, report.settings.zone)
    yield f"<h3>{period}</h3>"
    partial = " The input covers only part of it." if point.partial else ""
    yield f"<p><strong>{' '.join(window.reasons)}</strong>{partial}</p>"
    average = f"average degree {point.degree:.2f}"
    shared = f"shared degree {point.shared:.2f}"
    if point.band:
        average += f" (baseline {point.band.degree_low:.2f} to {point.band.degree_high:.2f})"
        shared += f" (baseline {point.band.shared_low:.2f} to {point.band.shared_high:.2f})"
    yield f"<p>{_volume(point.tweets or 0, point.retweets)}; {average}; {shared}.</p>"
    counts = [f"{_name('#' + tag)}&nbsp;({uses:,})" for tag, uses in window.hashtags.items()]
    yield f"<p>Leading hashtags: {', '.join(counts) or 'none'}</p>"
    if point.rising:
        yield f"<p>Rising: {_names(['#' + each.tag for each in point.rising])}</p>"
    if window.rising_text:
        yield _tweet(window.rising_text)
        yield _note(f"the window's first text with {_name('#' + point.rising[0].tag)}")
    if report.tables["text"].missing_role:
        yield _note("The input has no texts.")
    else:
        yield "<p>Leading texts:</p>"
        yield from _texts(window.texts)


def _volume(tweets: int, retweets: int) -> str:
    words = labels.counted(tweets, "tweet")
    return f"{words}, including {labels.counted(retweets, 'retweet')}" if retweets else words


# The leading rows of the tables.


class TableSection(NamedTuple):
    """How the first rows of one --by table are shown."""

    heading: str
    about: str
    if_empty: str
    columns: Sequence[str] = ()  # Texts and rings are shown as lists instead.


TABLES = {
    "hashtag": TableSection(
        "Leading hashtags",
        "Sorted by voices. The top account wrote the top share of a hashtag's tweets.",
        "No tweet has a hashtag.",
        ["hashtag", "tweets", "retweets", "voices", "top_account", "top_share"],
    ),
    "topic": TableSection(
        "Leading topics",
        "A topic is a group of hashtags that are used together. Sorted by voices.",
        "There are no topics, because no group of hashtags was used together by two voices.",
        ["topic", "tweets", "retweets", "voices", "top_account", "top_share"],
    ),
    "account": TableSection(
        "Leading accounts",
        "Sorted by an account's original tweets plus the retweets of them.",
        "There are no accounts.",
        ["account", "tweets", "retweets", "retweeted", "hashtags"],
    ),
    "text": TableSection(
        "Leading texts", "Each text is counted with its copies and retweets.", "There are no texts."
    ),
    "ring": TableSection(
        "Rings",
        "A ring is three or more accounts that posted the same five or more hashtags within a day. "
        "<strong>A ring is a lead to follow, and not proof.</strong> Fans and campaigns also copy "
        "lists, and a network that varies its lists is missed. Read the tweets before you name "
        "anyone.",
        "No three accounts posted the same five or more hashtags within a day.",
    ),
}


def _leading(by: str, table: LeadingRows) -> Iterator[str]:
    section = TABLES[by]
    if table.missing_role:
        yield f"<p>This needs the {table.missing_role} field, which no tweet has.</p>"
        return
    if not table.rows:
        yield f"<p>{section.if_empty}</p>"
        return
    yield f"<p>{section.about}</p>"
    if by == "text":
        yield from _texts(table.rows)
    elif by == "ring":
        yield from map(_ring, table.rows)
    else:
        yield from _table(section.columns, table.rows)
    if table.has_more:
        yield _note(f"These are the first rows of <code>hashtag-trends --by {by}</code>.")


def _table(columns: Sequence[str], rows: list[Json]) -> Iterator[str]:
    kinds = ["" if name in TEXT_COLUMNS | TIME_COLUMNS else ' class="number"' for name in columns]
    headings = [name.replace("_", " ") for name in columns]
    yield '<div class="scrolls"><table>'
    yield _table_row("th", kinds, headings)
    for row in rows:
        yield _table_row("td", kinds, [_cell(name, row[name]) for name in columns])
    yield "</table></div>"


def _table_row(tag: str, kinds: list[str], contents: list[str]) -> str:
    cells = [f"<{tag}{kind}>{each}</{tag}>" for kind, each in zip(kinds, contents, strict=True)]
    return f"<tr>{''.join(cells)}</tr>"


def _cell(column: str, value: object) -> str:
    if type(value) is int:
        return f"{value:,}"
    words = format_cell(column, value)
    if column == "hashtag":
        return _name("#" + words)
    if column in ("topic", "hashtags"):
        return _hashtags(words)
    return _name(words) if column in TEXT_COLUMNS else words


def _texts(rows: list[Json]) -> Iterator[str]:
    yield "<ol>"
    for row in rows:
        counts = _volume(row["tweets"], row["retweets"])
        if row["writers"] and row["writers"] > 1:
            counts += f"; {row['writers']:,} accounts wrote it"
        elif row["top_account"]:
            counts += f"; by {_name(row['top_account'])}"
        yield f"<li>{_tweet(row['text'] or '(no text)')}{_note(counts)}</li>"
    yield "</ol>"


def _ring(row: Json) -> str:
    counts = f"{row['accounts']:,} accounts, {labels.counted(row['tweets'], 'tweet')}"
    return (
        f'<div class="ring"><h3>{counts}</h3><p>Accounts: {_names(row["members"].split())}</p>'
        f"<p>Hashtags: {_hashtags(row['hashtags'])}</p>"
        f"{_note('From ' + row['first'] + ' to ' + row['last'])}</div>"
    )


# The paragraph for a methods section.


def _methods(report: Report) -> str:
    settings = report.settings
    sentences = [
        f"We analysed {labels.counted(len(report.tweets), 'tweet')} with {RELEASE}, counting each "
        "tweet once.",
        "Two hashtags were linked if they appeared in one tweet.",
        f"Graphs were built for {labels.windows_in_words(settings)}.",
        "The shared degree is the average degree of the links that at least two voices used.",
        "A voice is an account, and a retweet counts for the author of its original.",
        labels.filters_in_words(settings),
    ]
    if settings.samples:
        sentences.append(
            f"The baseline of a window comes from {settings.samples:,} random samples of the same "
            "size from all the tweets, in which a tweet and its retweets count once; by chance, "
            "about 90% of windows lie within it."
        )
    sentences.append(
        "Topics are Louvain communities of the shared links, weighted by their voices (networkx "
        f"{networkx.__version__})."
    )
    if given := list(_reading_options(report)):
        sentences.append(f"The input was read with {', '.join(given)}.")
    return " ".join(sentences)


def _reading_options(report: Report) -> Iterator[str]:
    parser = report.parser
    yield from (f"--column {column}" for column in parser.columns)
    values = {
        "--time-format": parser.time_format,
        "--input-timezone": parser.input_timezone,
        "--encoding": parser.encoding,
        "--order": report.order,
    }
    yield from (f"{option} {value}" for option, value in values.items() if value)


# Users' text.


SPACES = re.compile(r"[ \t\r\n]+")
# A mention, a hashtag or a link. In right-to-left text, its sign would otherwise jump to its end.
UNIT_OF_TEXT = re.compile(
    r"((?:\bRT )?@[A-Za-z0-9_]+(?:[.@-][A-Za-z0-9_]+)*|#[^\s#]+|https?://\S+)"
)


def _text(words: str) -> str:
    """Return some words as HTML, on one line, with control characters spelt out."""
    return html.escape(escape(SPACES.sub(" ", words)))


def _name(name: str) -> str:
    """Return a name or a hashtag, kept apart from the direction of the text around it."""
    return f"<bdi>{_text(name)}</bdi>"


def _names(names: Sequence[str]) -> str:
    rest = len(names) - MOST_LISTED
    return " ".join(map(_name, names[:MOST_LISTED])) + (f" and {rest:,} more" if rest > 0 else "")


def _hashtags(cell: str) -> str:
    return _names(["#" + tag for tag in cell.split()])


def _listed_plainly(names: Sequence[str]) -> str:
    return labels.listed(names, most=3)


def _tweet(text: str) -> str:
    """Return a tweet as a paragraph, in the direction of most of its letters. A browser would go
    by the first letter, which in a retweet is the R of `RT @name`."""
    if len(text) > LONGEST_TEXT:
        text = text[:LONGEST_TEXT] + "…"
    if RIGHT_TO_LEFT.isdisjoint(map(bidirectional, text)):
        return f'<p class="tweet" dir="ltr">{_text(text)}</p>'
    letters = list(map(bidirectional, first_letters(text)))
    leftward = sum(kind in RIGHT_TO_LEFT for kind in letters)
    direction = "rtl" if leftward >= letters.count("L") else "ltr"
    parts = UNIT_OF_TEXT.split(text)  # Every second part is such a unit.
    marked = [_name(part) if place % 2 else _text(part) for place, part in enumerate(parts)]
    return f'<p class="tweet" dir="{direction}">{"".join(marked)}</p>'
