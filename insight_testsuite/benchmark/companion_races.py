"""The races of the table, the picture and the cleaner."""

import sys
from pathlib import Path

from script_races import PROJECT, SCRIPT, Races, Track, size
from timing import Entry, shell

NOTEBOOK = """
import sys
from hashtag_trends import windows
with open(sys.argv[2], "w") as out:
    for window in windows(sys.argv[1], "10m"):
        print(window.row, len(window.graph), file=out)
"""
FRAME = """
import sys, pandas
from hashtag_trends import tweets
with open(sys.argv[2], "w") as out:
    print(pandas.DataFrame(tweets(sys.argv[1])).shape, file=out)
"""
TO_PANDAS = FRAME.replace(
    "pandas.DataFrame(tweets(sys.argv[1]))", "tweets(sys.argv[1]).to_pandas()"
)
FROM_FRAME = """
import sys, pandas
from hashtag_trends import table
with open(sys.argv[2], "w") as out:
    print(table(pandas.read_csv(sys.argv[1]), every="10m").to_pandas().shape, file=out)
"""
FIGURE = """
import sys
from degree_plot import figure
figure(sys.argv[1]).savefig(sys.argv[2], format="png")
"""
DAYS_BY_HASHTAG = "--by", "hashtag", "--every", "1h", "--window", "1d"


def command(name: str, module: str, out: Path, *args: object) -> Entry:
    return Entry(name, shell(sys.executable, SCRIPT.with_stem(module), *args), out)


def table_of(track: Track, name: str, source: object, *options: object) -> Entry:
    return command(name, "hashtag_trends", track.out, source, "-o", track.out, *options)


def in_python(track: Track, name: str, code: str, source: Path) -> Entry:
    words = shell(sys.executable, "-c", code, source, track.out)
    return Entry(name, f"PYTHONPATH={shell(SCRIPT.parent)} {words}", track.out)


def trends(track: Track) -> Races:
    source = track.tweets
    entries = [
        track.loop(source),
        table_of(track, "`--every 10m`", source, "--every", "10m"),
        table_of(track, "no `--every`", source),
        table_of(track, "`--every 10s --window 10m`", source, "--every", 10, "--window", "10m"),
        in_python(track, "`windows()`", NOTEBOOK, source),
        table_of(track, "a tenth of the input", track.tenth, "--every", "10m"),
    ]
    yield f"`hashtag-trends`, {size(source)}", entries
    nine = PROJECT / "tweet_input/tweets.txt"
    yield "nine tweets", [track.ours("the script", nine), table_of(track, "the table", nine)], 3


def who_and_what(track: Track) -> Races:
    def entries(source: Path) -> list[Entry]:
        picture = track.folder / "out.png"
        return [
            table_of(track, "`--every 10m`", source, "--every", "10m"),
            table_of(track, "`--by hashtag`", source, "--by", "hashtag"),
            table_of(track, "`--by hashtag --every 1h --window 1d`", source, *DAYS_BY_HASHTAG),
            table_of(track, "`--by topic`", source, "--by", "topic"),
            table_of(track, "`--by topic --every 1h`", source, "--by", "topic", "--every", "1h"),
            table_of(track, "`--by ring`", source, "--by", "ring"),
            table_of(track, "`--by account`", source, "--by", "account"),
            table_of(track, "`--by text`", source, "--by", "text"),
            table_of(track, "`--by text --top 5`", source, "--by", "text", "--top", 5),
            table_of(track, "`--every 10m --baseline`", source, "--every", "10m", "--baseline"),
            table_of(track, "`--every 1d --baseline`", source, "--every", "1d", "--baseline"),
            in_python(track, "`DataFrame(tweets())`", FRAME, source),
            command("`degree-plot`, PNG", "degree_plot", picture, source, picture),
        ]

    stream = track.tweets
    yield f"who and what in a stream, {size(stream)}", [track.loop(stream), *entries(stream)]
    tweets = int(track.scale * 1e6)
    table = track.csv_of(tweets)
    yield f"who and what in a CSV of {tweets:,} tweets, {size(table)}", entries(table)


def everyday(track: Track) -> Races:
    """Race the report against the commands whose results it holds, and time the other recipes."""

    def saved(name: str, module: str, ending: str, source: Path, *options: object) -> Entry:
        out = track.folder / f"out.{ending}"
        return command(name, module, out, source, "-o", out, *options)

    for tweets in (int(track.scale * 1e6), int(track.scale * 1e4)):
        source = track.csv_of(tweets)
        parts = [saved("", "degree_plot", "svg", source), table_of(track, "", source, "--baseline")]
        for by in ("hashtag", "topic", "account", "text", "ring"):
            parts.append(table_of(track, "", source, "--by", by, "--top", 10))
        in_turn = " && ".join(part.command for part in parts)
        report = [
            Entry("its picture and six tables, in turn", in_turn, track.out),
            saved("the report", "degree_plot", "html", source),
        ]
        yield f"the report, a CSV of {tweets:,} tweets", report
        trends = "hashtag_trends"
        column = "--size", "3.3x4", "--panels", "volume,degree"
        top = "--by", "hashtag", "--sort", "tweets", "--top", 20, "--show", "hashtag,tweets"
        others = [
            table_of(track, "`--every 10m`", source, "--every", "10m"),
            saved("the same as a workbook", trends, "xlsx", source, "--every", "10m"),
            in_python(track, "the same from `pandas.read_csv`", FROM_FRAME, source),
            table_of(track, "`--by hashtag --sort tweets --top 20`", source, *top),
            table_of(
                track, "`--by tweet --contains rain`", source, "--by=tweet", "--contains=rain"
            ),
            table_of(track, "`--by tweet`", source, "--by", "tweet"),
            saved("`--by tweet` as a workbook", trends, "xlsx", source, "--by", "tweet"),
            saved("a PDF with two panels", "degree_plot", "pdf", source, *column),
            in_python(track, "`figure()`", FIGURE, source),
        ]
        yield f"other everyday jobs, {tweets:,} tweets", others


def data_frames(track: Track) -> Races:
    for tweets in (int(track.scale * 1e6), int(track.scale * 1e4)):
        source = track.csv_of(tweets)
        entries = [
            in_python(track, "`DataFrame(tweets())`", FRAME, source),
            in_python(track, "`tweets().to_pandas()`", TO_PANDAS, source),
        ]
        yield f"a DataFrame of {tweets:,} tweets", entries


def companions(track: Track) -> Races:
    def entry(name: str, module: str, out: Path, *options: object) -> Entry:
        return command(name, module, out, track.tweets, out, *options)

    degrees = "--degrees", track.folder / "degrees.txt"
    entries = [
        track.loop(track.tweets),
        entry("`tweets-cleaned`", "tweets_cleaned", track.out),
        entry("with `--degrees`", "tweets_cleaned", track.out, *degrees),
        entry("and `--tags-from-text`", "tweets_cleaned", track.out, *degrees, "--tags-from-text"),
        entry("`degree-plot`, PNG", "degree_plot", track.folder / "out.png"),
        entry("`degree-plot`, GEXF", "degree_plot", track.folder / "out.gexf"),
    ]
    yield f"cleaner and picture, {size(track.tweets)}", entries


RACES = {race.__name__: race for race in (trends, who_and_what, everyday, data_frames, companions)}
