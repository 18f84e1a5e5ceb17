import csv
import io
import random
import re
import struct
from itertools import pairwise
from xml.etree import ElementTree

import networkx
import pytest

import degree_plot
import oracle
from average_degree import RELEASE, Reader
from hashtag_trends import table, windows
from helpers import PROJECT, T0, by, jsonl, on_terminal, random_stream, run, run_here, save, v1
from talks import TABLE_WITHOUT_START, interrupt_live_run, planted_talk
from tweet_tools.analysis.calendar import Length, WindowOptions
from tweet_tools.analysis.counts import graph_of
from tweet_tools.analysis.filters import Filters
from tweet_tools.analysis.pipeline import Corpus, TrendsRun, tweet_parser
from tweet_tools.export.text import write_csv
from tweet_tools.plot.collect import PlotCollector
from tweet_tools.plot.data import Point, cut_at_long_silences, thin
from tweet_tools.plot.labels import footnote

EXAMPLE = PROJECT / "tweet_input/tweets.txt"
HOSTILE = [
    "a\0",
    "a\1",
    r"a\u0000",
    "\ud83d",
    "\ud83e",
    '<&">',
    "x\ty",
    "x y",
    "{0}",
    r"$\frac$",
    "東京",
]
WITHOUT_FIRST_MINUTE = "--since", "2016-03-24T17:51"
NOTHING = degree_plot.PlotOutput(b"", "")
READERS = {"gexf": networkx.read_gexf, "graphml": networkx.read_graphml}


def plot(*args, **how):
    return run(*args, module="degree_plot", **how)


def collected(tweets, at, tmp_path):
    source = save(tmp_path / "in", *(by(1, time - T0, list(tags)) for time, tags in tweets))
    with Reader(source, tweet_parser()) as reader:
        trends = TrendsRun(reader, Filters(match_case=True), WindowOptions())
        trends.read_all()
    collector = PlotCollector(Corpus(trends), Length(60), at, baseline=None)
    collector.count_windows()
    return collector


def drawn(path):
    """Return an SVG's texts, and for each named part the corners of each of its paths."""
    root, parts = ElementTree.parse(path).getroot(), {}
    for group in root.findall(".//{*}g[@id]"):
        for each in group.findall(".//{*}path[@d]"):
            corners = re.findall(r"([\d.-]+) ([\d.-]+)", each.get("d"))
            parts.setdefault(group.get("id"), []).append([tuple(map(float, c)) for c in corners])
    return [(text.text or "").strip() for text in root.findall(".//{*}text")], parts


@pytest.fixture
def contents_of(tmp_path, monkeypatch):
    """Run the command, and return what it would draw."""
    seen = []
    monkeypatch.setattr(degree_plot, "drawn", lambda contents, *_: seen.append(contents) or NOTHING)

    def contents_of(source, *options):
        run_here(degree_plot, source, tmp_path / "unused.svg", *options)
        return seen.pop()

    return contents_of


@pytest.fixture
def evening(tmp_path):
    """A busy partial minute, a spammer's minute, and then one in which a talk flares up."""
    start = [by(n, 30, "p q r s") for n in range(1, 4)]
    spam = [by(99, 70, "s1 s2 s3 s4 s5 s6")] * 2
    talk = [by(n, 190, "rain flood") for n in range(1, 13)] + [by(1, 191, "rain wind")]
    return save(
        tmp_path / "in", *start, *spam, *[v1(130)] * 14, *talk, by(1, 200, "rain"), by(1, 250, "")
    )


@pytest.mark.parametrize("seed", range(20))
def test_at_peak_is_the_window_of_the_first_highest_line(seed, tmp_path):
    tweets = [(T0 + second, tags) for second, tags in random_stream(random.Random(seed))]
    _, edges = max(oracle.graphs(tweets, 60), key=lambda graph: float(oracle.degree(*graph)))
    graph = graph_of(collected(tweets, "peak", tmp_path).shown().tweets)
    assert {tuple(sorted(edge)) for edge in graph.edges} == edges


def test_early_peak_survives_a_long_stream(tmp_path):
    collector = collected(
        [(T0, "abc"), *((T0 + 60 * n, "xy") for n in range(2, 20_000))], "peak", tmp_path
    )
    assert set(graph_of(collector.shown().tweets)) == set("abc")
    points = thin(collector.points)
    assert len(points) < 10_000 and max(point.degree for point in points) == 2


@pytest.mark.parametrize("form", READERS)
def test_default_is_the_window_with_the_most_shared_edges(form, evening, tmp_path):
    plot(evening, out := tmp_path / f"g.{form}")
    graph = READERS[form](out)
    assert set(graph) == set("pqrs")  # The partial minute.
    plot(evening, out, *WITHOUT_FIRST_MINUTE)
    graph = READERS[form](out)
    assert dict(graph.nodes.data("uses")) == {"rain": 14, "flood": 12, "wind": 1}
    assert [graph.edges["rain", "flood"][key] for key in ("weight", "voices")] == [12, 12]
    plot(evening, out, *WITHOUT_FIRST_MINUTE, "--exclude", "FLOOD")  # No edge is shared now.
    assert READERS[form](out).number_of_edges() == 15


def test_at_all_has_each_edges_first_and_last_time(tmp_path):
    source = save(tmp_path / "in", v1(5, "a b"), v1(0, "a b"), v1(500, "b c"), v1(999, "b a"))
    plot(source, out := tmp_path / "g.gexf", "--at", "all")
    edge = (graph := networkx.read_gexf(out)).edges["a", "b"]
    assert (edge["start"], edge["end"], edge["weight"]) == (1000 * T0, 1000 * (T0 + 999), 3)
    assert (edge["first_seen"], edge["last_seen"]) == (T0, T0 + 999)
    assert graph.graph["mode"] == "dynamic" and len(graph) == 3


def test_picture_has_its_curves_volume_and_graph(evening, tmp_path):
    plot(evening, out := tmp_path / "p.svg", "--title", "$5 <or> $6", "--at", "2016-03-24T17:54")
    texts, parts = drawn(out)
    heights = {name: {y for _, y in parts[name][0]} for name in ("degree", "shared", "tweets")}
    assert all(len(levels) >= 3 for levels in heights.values())
    assert min(heights["degree"]) < min(heights["shared"]) and "partial" in parts
    assert len(parts["shared-links"]) == len(parts["one-voice"]) == 1
    assert [texts.count(f"#{tag}") for tag in ("rain", "flood", "wind", "s1")] == [2, 2, 1, 0]
    assert "$5 <or> $6" in texts


def test_size_resolution_and_fonts(tmp_path):
    plot(EXAMPLE, png := tmp_path / "p.png", "--size", "4x5", "--dpi", 50)
    assert struct.unpack(">II", png.read_bytes()[16:24]) == (200, 250)
    plot(EXAMPLE, pdf := tmp_path / "p.pdf")
    assert b"/Type3" not in pdf.read_bytes() and b"/FontFile2" in pdf.read_bytes()


@pytest.mark.parametrize("options", [[], ["--window", 60]], ids=["chosen", "given"])
def test_ctrl_c_draws_what_a_live_run_saw(options, tmp_path):
    out = tmp_path / "p.svg"
    first = [v1(0, "seen live")] * 5
    interrupt_live_run(out, *options, module="degree_plot", first=first, later="x", folder=tmp_path)
    assert "#seen" in drawn(out)[0]


@pytest.mark.parametrize("form", READERS)
def test_graph_at_a_time_has_last_seen(form, tmp_path):
    plot(EXAMPLE, out := tmp_path / f"g.{form}", "--at", "2016-03-24T17:52", without=["matplotlib"])
    graph = READERS[form](out)
    assert (len(graph), graph.number_of_edges()) == (6, 6)
    assert graph.edges["Spark", "Apache"]["last_seen"] == T0 + 70


@pytest.mark.parametrize("form", READERS)
def test_any_hashtags_open_again_unmerged(form, tmp_path):
    plot("-", out := tmp_path / f"g.{form}", input=jsonl(v1(0, HOSTILE)))
    graph = READERS[form](out)
    assert len(graph) == len(HOSTILE) and networkx.density(graph) == 1
    assert {'<&">', "東京", "{0}"} < set(graph)


def test_csv_keeps_text_as_text():
    write_csv(out := io.BytesIO(), ["a"], [["=1+1", "'=1+1", 'x,"y"', "a\rb", -1]])
    rows = list(csv.reader(io.StringIO(out.getvalue().decode(), newline="")))
    assert rows == [["a"], ["'=1+1", "''=1+1", 'x,"y"', "a\rb", "-1"]]


def test_csv_has_no_formula_where_a_spreadsheet_splits_at_semicolons():
    texts = ["a;=1+1", 'a;"@b', "a;'+1", "a\n-1+1", "a;-) b; =c", "a\r\nb"]
    write_csv(out := io.BytesIO(), ["a"], [texts])
    _, row = csv.reader(io.StringIO(out.getvalue().decode(), newline=""))
    assert row == ["a;'=1+1", "a;'\"@b", "a;''+1", "a\n'-1+1", *texts[4:]]


@pytest.mark.parametrize(
    "version, tags, form, is_backwards",
    [
        ((3, 10, 7), "גשם a", "png", True),
        ((3, 10, 7), "مطر a", "pdf", True),
        ((3, 10, 7), "مطر a", "svg", False),
        ((3, 10, 7), "дождь a", "png", False),
        ((3, 11, 0), "مطر a", "png", False),
    ],
)
def test_older_matplotlib_is_said_to_draw_backwards(version, tags, form, is_backwards, tmp_path):
    source = save(tmp_path / "in", v1(0, tags))
    setup = f"import matplotlib; matplotlib.__version_info__ = {version}"
    assert ("backwards" in plot(source, tmp_path / f"p.{form}", setup=setup).err) == is_backwards


@pytest.mark.parametrize("form, start", [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_pictures_take_any_labels_without_a_flood(form, start, tmp_path):
    source = save(tmp_path / "in", v1(0, [*HOSTILE, "\U00016fe4", "a_b" * 99]), v1(9999, "a b"))
    assert plot(source, out := tmp_path / f"p.{form}").err.count("\n") <= 5
    assert out.read_bytes().startswith(start)


def test_large_graph_is_drawn_in_part_and_says_so(tmp_path):
    tweets = jsonl(*(v1(0, [f"hub{n % 50}", f"leaf{n}", f"twig{n}"]) for n in range(25_000)))
    plot("-", tmp_path / "p.svg", "--at", "2016-03-24T17:51", input=tweets)
    svg = (tmp_path / "p.svg").read_text()
    assert "50,050 linked hashtags" in svg and "most used" in svg and "#hub0" in svg


def test_long_gap_is_cut_out():
    curve = [Point(0, 1), Point(61, 0), Point(9000, 1), Point(9010, 2)]
    assert cut_at_long_silences(curve, 0) == [curve[:2], curve[2:]]


RESAVED = {
    "as written": str.encode,
    "by a spreadsheet": lambda s: (s.replace(",", "; ").title() + " \n").encode("utf-16"),
    "appended": lambda s: "".join(f"{s.split()[0]}\n{row}\n" for row in s.split()[1:]).encode(),
}


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
def test_series_is_drawn_alone(resave, tmp_path):
    (tmp_path / "s.csv").write_bytes(resave(run(EXAMPLE, "-", "--every", 30, "--window", 60).out))
    plot(tmp_path / "s.csv", tmp_path / "p.svg")
    texts, parts = drawn(tmp_path / "p.svg")
    assert len({y for _, y in parts["degree"][0]}) == 2 and "#Spark" not in texts
    assert "holds no graph" in plot(tmp_path / "s.csv", tmp_path / "g.gexf", status=1).err


def test_table_is_drawn_with_its_volume_and_rising_hashtags(evening, tmp_path):
    saved = run(evening, "--every", "1m", module="hashtag_trends").stdout
    plot("-", tmp_path / "p.svg", input=saved)
    texts, parts = drawn(tmp_path / "p.svg")
    assert "#rain" in texts and {"shared", "tweets"} < set(parts)


@pytest.mark.parametrize("tweets, text", [(b"", "no tweets"), (jsonl(v1(0)), "No two hashtags")])
def test_nothing_to_draw_is_said_in_the_picture(tweets, text, tmp_path):
    plot("-", tmp_path / "p.svg", input=tweets)
    assert text in (tmp_path / "p.svg").read_text()


def test_table_that_was_saved_without_start_is_drawn(tmp_path):
    plot("-", out := tmp_path / "p.svg", input=TABLE_WITHOUT_START.encode())
    assert {"degree", "shared", "tweets"} < set(drawn(out)[1])


def test_table_whose_windows_start_before_1970_is_drawn(evening, tmp_path):
    saved = run(evening, "--every", "1m", "--window", "36500d", module="hashtag_trends")
    plot("-", out := tmp_path / "p.svg", input=saved.stdout)
    assert "shared" in drawn(out)[1]


def test_table_is_drawn_at_its_own_offset(evening, tmp_path):
    saved = run(evening, "--every", "1m", "--timezone", "Asia/Jakarta", module="hashtag_trends")
    plot("-", out := tmp_path / "p.svg", input=saved.stdout)
    texts, _ = drawn(out)
    assert "Average degree of the hashtag graph, over a 60-second window" in texts
    assert "00:52" in texts and any("2016-03-25 (UTC+07:00)" in text for text in texts)


@pytest.mark.parametrize(
    "seconds, window",
    [
        (range(0, 100, 5), "1m"),
        (range(0, 3 * 3600, 20), "10m"),
        (range(0, 21 * 86400, 900), "1d"),
        ([day * 86400 + second for day in range(0, 90, 10) for second in (0, 9)], "1d"),
        ([-(10**8), *range(0, 3 * 3600, 20)], "10m"),
    ],
    ids=["minutes", "hours", "weeks", "bursts", "one stray tweet"],
)
def test_window_is_chosen_from_the_span(seconds, window, tmp_path):
    source = save(tmp_path / "in", *(v1(second, "a b") for second in seconds))
    assert f"The window is {window};" in plot(source, out := tmp_path / "g.graphml").err
    assert networkx.read_graphml(out).graph["window"] == window


def test_dates_without_times_get_a_window_of_days(tmp_path):
    (source := tmp_path / "t.csv").write_text("date,text\n2016-03-24,#a #b\n2016-03-25,#a #c\n")
    assert "The window is 1d;" in plot(source, tmp_path / "g.gexf").err


def test_several_inputs_are_merged(tmp_path):
    first = save(tmp_path / "a", v1(0, "a b", id=1), v1(1, "b c", id=2))
    second = save(tmp_path / "b", v1(1, "b c", id=2), v1(2, "c d", id=3))
    plot(first, second, out := tmp_path / "g.gexf")
    assert [weight for *_, weight in networkx.read_gexf(out).edges.data("weight")] == [1, 1, 1]


def test_leading_hashtag_without_an_edge_is_drawn_and_written(tmp_path):
    linked = [v1(0, [f"p{n}", f"q{n}"]) for n in range(10)] * 2
    source = save(tmp_path / "in", *linked, *[v1(1, "alone")] * 9, v1(2, "rare"))
    plot(source, out := tmp_path / "g.gexf")
    graph = networkx.read_gexf(out)
    assert graph.nodes["alone"]["uses"] == 9 and len(graph) == 21
    plot(source, out := tmp_path / "p.svg")
    texts, _ = drawn(out)
    assert "#alone" in texts and "#rare" not in texts
    assert "20 linked hashtags and 10 links, 10 shared. Drawn: the 21 most used hashtags." in texts


@pytest.mark.parametrize("form", READERS)
def test_nodes_live_as_long_as_their_edges(form, tmp_path):
    tweets = v1(0, "a"), v1(10, "a b"), v1(500, "b c"), v1(600, "x"), v1(700, "x"), v1(999, "a")
    plot(save(tmp_path / "in", *tweets), out := tmp_path / f"g.{form}", "--at", "all")
    graph = READERS[form](out)
    names = ("start", "end") if form == "gexf" else ("first_seen", "last_seen")
    unit = 1000 if form == "gexf" else 1
    spans = {tag: [node[name] / unit - T0 for name in names] for tag, node in graph.nodes.data()}
    assert spans == {"a": [10, 10], "b": [10, 500], "c": [500, 500], "x": [600, 700]}
    assert graph.edges["b", "c"]["first_seen"] == T0 + 500


def test_window_and_filters_are_recorded(evening, tmp_path):
    options = ["--window", "2m", "--exclude", "<wind>", "--exclude-author", 99, "--no-retweets"]
    options += ["--timezone", "Asia/Jakarta", "--until", "2016-03-26", "--long-list", 4]
    options += ["--hashtag", "rain", "--hashtag", "#p", "--author", 1, "--author", 2]
    said = ["#<wind>", "by 99", "; retweets", "2016-03-26T00:00:00+07:00", "4 or more"]
    said += ["with #rain or #p", "by 1 or 2 and retweets"]
    for form in ("svg", "gexf", "graphml") * 2:  # Each replaces its own.
        plot(evening, tmp_path / f"out.{form}", *options)
    in_picture = " ".join(drawn(tmp_path / "out.svg")[0])
    in_gexf = ElementTree.parse(tmp_path / "out.gexf").find(".//{*}description").text
    in_graphml = networkx.read_graphml(tmp_path / "out.graphml").graph
    for text in (in_picture, in_gexf, in_graphml["filters"]):
        assert [words for words in said if words not in text] == []
    assert "2-minute windows, in Asia/Jakarta" in in_picture and "window: 2m" in in_gexf
    assert in_graphml["start"] == "2016-03-25T00:52:00+07:00"


def test_at_is_read_in_the_zone_and_a_month_is_the_calendars(tmp_path):
    times = {"01-31T16:59:59": "a b", "01-31T17:00:00": "c d", "02-29T17:00:01": "e f"}
    tweets = [v1(0, tags, created_at=f"2016-{time}Z") for time, tags in times.items()]
    options = "--window", "1mo", "--at", "2016-03-01", "--timezone", "Asia/Jakarta"
    plot(save(tmp_path / "in", *tweets), out := tmp_path / "g.gexf", *options)
    assert set(networkx.read_gexf(out)) == {"c", "d"}


@pytest.mark.parametrize("order", ["file", "time"])
def test_at_has_the_tweets_of_the_tables_row(order, tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("date,text\n2021-03-23,#a #b\n2021-03-24,#c #d\n2021-03-25,#e #f\n")
    out = tmp_path / "g.gexf"
    for window in windows(source, every="1d", order=order):
        plot(source, out, "--window", "1d", "--at", window.row["time"][:10], "--order", order)
        assert set(networkx.read_gexf(out)) == set(window.graph) and len(window.graph) == 2
    for outside in ("2021-03-23", "2021-03-27"):
        refusal = plot(source, out, "--window", "1d", "--at", outside, status=1).err
        assert "from 2021-03-23T00:00:00Z to 2021-03-25T00:00:00Z" in refusal


def test_topics_are_the_tables_and_have_one_colour_in_panel_and_graph(tmp_path):
    source = save(tmp_path / "in", *planted_talk(random.Random(1)).records)
    plot(source, out := tmp_path / "g.gexf", "--at", "all")
    topics = {row["hashtag"]: row["topic"] or "" for row in table(source, by="hashtag")}
    assert dict(networkx.read_gexf(out).nodes.data("topic")) == topics
    plot(source, out := tmp_path / "p.svg", "--at", "all")
    colours = {}
    for group in ElementTree.parse(out).findall(".//{*}g[@id]"):
        if group.get("id").startswith(("topic-", "dots-")):
            style = ElementTree.tostring(group).decode()
            colours[group.get("id")] = re.search(r"(?:fill|stroke): (#\w{6})", style)[1]
    curves = {colour for name, colour in colours.items() if name.startswith("topic-")}
    dots = {colour for name, colour in colours.items() if name.startswith("dots-")}
    assert len(curves) == 4 and curves < dots and len(dots) == 5
    for row in table(source, by="topic"):
        assert " ".join("#" + tag for tag in row["topic"].split()) in drawn(out)[0]


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_curves_are_the_tables_rows(zone, tmp_path, contents_of):
    """The tweets cover the night on which New York's clocks went forward."""
    talk = planted_talk(random.Random(2), start=-14 * 86400, step=700)
    source = save(tmp_path / "in", *talk.records)
    contents = contents_of(source, "--window", "1d", "--timezone", zone)
    points = {contents.zone.spell(point.time): point for point in contents.points}
    rows = list(table(source, every="1d", timezone=zone, baseline=True))
    assert list(points) == [row["time"] for row in rows] and len(rows) > 5
    for row in rows:
        point = points[row["time"]]
        assert (point.degree, point.shared) == (row["average_degree"], row["shared_degree"])
        assert point.tweets == row["tweets"]
        assert point.band._asdict().items() <= row.items()
        assert contents.zone.spell(contents.beginning_of(point)) == row["start"]
    names = [topic.name for topic in contents.topics]
    for row in table(source, by="topic", every="1d", timezone=zone):
        assert points[row["time"]].topic_voices[names.index(row["topic"])] == row["voices"]


def test_long_narrow_picture_with_many_filters_is_drawn(evening, tmp_path):
    plot(evening, out := tmp_path / "p.svg", "--size", "2x60", *["--exclude", "x" * 50] * 20)
    assert "degree" in drawn(out)[1]


def test_missing_font_is_reported_under_quiet(tmp_path):
    source = save(tmp_path / "in", v1(0, ["\U0010fffd", "a"]))
    assert "Noto fonts" in plot(source, tmp_path / "p.png", "--quiet").err
    assert plot(EXAMPLE, tmp_path / "p.png", "--quiet").err == ""


def test_graph_file_of_one_window_mentions_at_all(evening, tmp_path):
    assert "--at all" in plot(evening, tmp_path / "g.gexf").err
    assert "--at all" not in plot(evening, tmp_path / "g.gexf", "--at", "all").err


def test_terminal_is_told_each_step(evening, tmp_path):
    shown = on_terminal(evening, tmp_path / "p.svg", module="degree_plot")
    steps = re.findall(r"\r(\w+) ?[\w ,]*\.\.\.", shown)
    assert list(dict.fromkeys(steps)) == ["matching", "counting", "sampling", "finding", "drawing"]
    assert on_terminal(evening, tmp_path / "p.svg", "--quiet", module="degree_plot") == ""


def test_failures(tmp_path):
    out = tmp_path / "p.png"
    assert "'.[plot]'" in plot(EXAMPLE, out, without=["matplotlib"], status=1).err
    assert "17:51:10Z to" in plot(EXAMPLE, out, "--at", "2020-01-01", status=1).err
    assert "must end in" in plot(EXAMPLE, tmp_path / "p.txt", status=2).err
    assert "-:2:" in plot("-", out, input=b"time,nodes,edges\n24/03/2016,2,1\n", status=1).err
    assert "no tweets" in plot("-", out, input=b"hello\n", status=1).err
    assert not list(tmp_path.iterdir())


def test_whole_period_has_each_tweet_once_and_each_hashtag_in_one_spelling(tmp_path):
    first = v1(0, "Rain sun", id=1)
    between = [v1(second, [f"z{second}"]) for second in range(1, 999)]
    source = save(tmp_path / "in", first, *between, v1(999, "RAIN sun"), first)
    forgetful = """
from tweet_reader.files import packaging
from tweet_tools.analysis import pipeline, spellings
packaging.BLOCK, pipeline.CLEARING, spellings.KEPT = 2000, 0, 2"""
    plot(source, out := tmp_path / "g.gexf", "--at", "all", "--window", 60, setup=forgetful)
    assert list(networkx.read_gexf(out).edges.data("weight")) == [("Rain", "sun", 2)]


@pytest.fixture
def burst(tmp_path):
    """An hour of news that starts at 18:13, and then a quiet week."""
    rng = random.Random(1)
    news = [by(n, 1380 + n * n // 100, rng.sample("pqrstu", 2)) for n in range(1, 600)]
    week = [by(n, 5000 + 600 * n, rng.sample("abc", 2)) for n in range(1, 1000)]
    retweets = [by(9, second, "", text="RT @a: Hello") for second in range(1500, 1520)]
    return save(tmp_path / "in", *news, *retweets, *week)


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata"])
def test_volume_has_each_tweet_in_one_of_about_150_bins(zone, burst, contents_of):
    contents = contents_of(burst, "--order", "time", "--timezone", zone)
    rows = table(burst, every="1h", order="time", timezone=zone)
    expected = [(r["start"], r["time"], r["tweets"], r["retweets"]) for r in rows if r["tweets"]]
    spell = contents.zone.spell
    found = [(spell(b.start), spell(b.end), b.tweets, b.retweets) for b in contents.volume.bins]
    assert found == expected and 140 < len(found) < 180


def test_burst_is_labelled_at_its_time_and_its_partial_window_is_drawn(burst, tmp_path):
    plot(burst, out := tmp_path / "p.svg", "--order", "time")
    texts, parts = drawn(out)
    assert "busiest: 551 tweets, 2016-03-24 18:00 to 19:00" in texts
    assert "The window with the most shared links: 2016-03-24 18:00 to 2016-03-25 00:00" in texts
    lowest_bar = max(y for _, y in parts["tweets"][0])
    assert lowest_bar < min(y for _, y in parts["degree"][0])  # In SVG, y grows downwards.


def test_bins_are_no_finer_than_the_times(tmp_path, contents_of):
    (source := tmp_path / "t.csv").write_text("date,text\n2016-03-24,#a #b\n2016-03-25,#a #c\n")
    assert str(contents_of(source).volume.length) == "1d"


def test_saved_table_of_overlapping_windows_gets_bars_that_do_not_overlap(evening, contents_of):
    saved = evening.with_name("t.csv")
    run(evening, "-o", saved, "--every", 20, "--window", 60, module="hashtag_trends")
    contents = contents_of(saved)
    bins = contents.volume.bins
    assert all(one.end <= later.start for one, later in pairwise(bins))
    assert [each.tweets for each in bins] == [3, 2, 14, 14] and not contents.windows_are_consecutive


def test_window_is_drawn_across_the_time_that_it_covers(tmp_path, contents_of):
    days = ["01-05", "02-10", "03-31", "06-15"]
    source = save(tmp_path / "in", *(v1(0, "a b", created_at=f"2016-{d}T12:00:01Z") for d in days))
    saved = tmp_path / "t.csv"
    run(source, "-o", saved, "--every", "1mo", module="hashtag_trends")
    for contents in contents_of(source, "--window", "1mo"), contents_of(saved):
        (stretch,) = contents.stretches
        starts = [contents.zone.spell(point.time)[5:13] for point in stretch[:-1]]
        assert starts == [f"0{month}-01T00" for month in range(1, 7)]
        assert [point.degree for point in stretch[1:]] == [1, 1, 1, 0, 0, 1]


def test_band_is_the_tables_and_the_footnote_counts_its_samples(burst, tmp_path, contents_of):
    bands = {}
    for samples in (19, 99):
        contents = contents_of(burst, "--window", "6h", "--samples", samples)
        bands[samples] = [point.band for point in contents.points]
        rows = table(burst, every="6h", baseline=True, samples=samples)
        assert bands[samples] == [tuple(row.values())[-4:] for row in rows]
        assert f"from {samples} samples" in footnote(contents.settings)
    assert bands[19] != bands[99]
    out = tmp_path / "p.svg"
    assert "not both" in plot(burst, out, "--samples", 99, "--no-baseline", status=2).err
    saved = TABLE_WITHOUT_START.encode()
    assert "no tweets to sample" in plot("-", out, "--samples", 99, input=saved, status=1).err


def test_band_is_drawn_unless_it_is_declined(evening, tmp_path):
    saved = tmp_path / "t.csv"
    run(evening, "-o", saved, "--every", "1m", "--baseline", module="hashtag_trends")
    for source in (evening, saved):
        plot(source, out := tmp_path / "p.svg")
        assert len({y for _, y in drawn(out)[1]["baseline"][0]}) > 1
        plot(source, out, "--no-baseline")
        assert "baseline" not in drawn(out)[1]


def test_gaps_are_hatched_and_break_the_curves(tmp_path):
    seconds = [start + n for start in (0, 1500, 3000) for n in range(700)]
    source = save(
        tmp_path / "in", *(by(n + 1, n, ["ab", "cd"][n % 2].split() + ["x"]) for n in seconds)
    )
    assert "possible gaps in collecting: 2" in plot(source, out := tmp_path / "p.svg").err
    texts, parts = drawn(out)
    assert "possible gap in collecting" in texts and "url(#h" in out.read_text()
    middles = [(corners[0][0] + corners[2][0]) / 2 for corners in parts["gaps"]]
    assert len(set(middles)) == 2
    for name in ("degree", "shared"):
        line = ElementTree.parse(out).find(f".//{{*}}g[@id='{name}']/{{*}}path").get("d")
        pieces = [list(map(float, re.findall(r"([\d.]+) [\d.]+", p))) for p in line.split("M")[1:]]
        assert len(pieces) == 3
        assert not any(min(xs) < x < max(xs) for xs in pieces for x in middles)


def test_share_of_the_topics_is_said_and_a_small_topic_is_left_out(tmp_path):
    small = [by(n, n, "tiny wee") for n in (1, 2)]
    large = [by(n, n, "rain flood") for n in range(1, 101)]

    def texts_with(lone):
        alone = [by(n, 200, [f"z{n}"]) for n in range(1, lone + 1)]
        source = save(tmp_path / "in", *small, *large, *alone, *[v1(200)] * (898 - lone))
        said = plot(source, out := tmp_path / "p.svg").err
        (sentence,) = re.findall("Topics cover.*", said)
        assert sentence in drawn(out)[0]
        return drawn(out)[0]

    assert {"#tiny #wee", "Topics cover 10% of all tweets."} < set(texts_with(lone=98))
    texts = texts_with(lone=99)
    assert "#tiny #wee" not in texts
    assert "Topics cover 10% of all tweets; the 1 drawn, of 2, cover 10%." in texts


def test_each_hashtag_has_its_commonest_spelling(tmp_path):
    start = [by(1, 0, "RAIN flood"), *[v1(70)] * 14]
    talk = [by(n, 130, "Rain flood") for n in range(1, 13)]
    plot(save(tmp_path / "in", *start, *talk), out := tmp_path / "p.svg", "--window", 60)
    texts, _ = drawn(out)
    assert texts.count("#Rain") == 2 and "RAIN" not in "".join(texts)


def test_very_late_copy_adds_nothing_to_the_volume(tmp_path, contents_of, monkeypatch):
    monkeypatch.setattr("tweet_tools.analysis.pipeline.CLEARING", 0)
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", 2000)
    stream = [v1(second, id=second + 1) for second in range(999)]
    contents = contents_of(save(tmp_path / "in", *stream, *stream), "--window", 60)
    assert sum(each.tweets for each in contents.volume.bins) == 999


@pytest.mark.parametrize("form", ["png", "svg", "pdf", "gexf", "graphml"])
def test_version_is_recorded_and_the_file_is_replaced(form, tmp_path):
    for _ in range(2):
        plot(EXAMPLE, out := tmp_path / f"p.{form}")
    assert RELEASE.encode() in out.read_bytes() and list(tmp_path.iterdir()) == [out]


def test_graph_file_of_an_earlier_release_is_replaced(tmp_path):
    (out := tmp_path / "g.gexf").write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n'
        "<meta><creator>degree-plot</creator><description>window: 1m</description></meta>\n"
    )
    plot(EXAMPLE, out)
    assert list(tmp_path.iterdir()) == [out]
