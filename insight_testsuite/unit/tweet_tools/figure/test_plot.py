import csv
import io
import random
import re
import signal
import struct
from xml.etree import ElementTree

import networkx
import pytest

import oracle
from average_degree import HashtagWindow
from helpers import PROJECT, T0, by, jsonl, live, random_stream, run, save, v1, wait_for
from tweet_tools.analysis.counts import graph_of
from tweet_tools.analysis.voices import Tweet
from tweet_tools.export.csv_files import write_csv
from tweet_tools.figure import timeline
from tweet_tools.figure.contents import Point, thin
from tweet_tools.figure.recording import Recording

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
READERS = {"gexf": networkx.read_gexf, "graphml": networkx.read_graphml}


def plot(*args, **how):
    return run(*args, module="degree_plot", **how)


def recorded(tweets, at):
    recording = Recording(HashtagWindow(), None, at)
    recording.feed([[Tweet(time, tuple(set(tags)), voice="one") for time, tags in tweets]])
    return recording


def drawn(path):
    """Return an SVG's texts, and for each named part the corners of each of its paths."""
    root, parts = ElementTree.parse(path).getroot(), {}
    for group in root.findall(".//{*}g[@id]"):
        for each in group.findall(".//{*}path[@d]"):
            corners = re.findall(r"([\d.-]+) ([\d.-]+)", each.get("d"))
            parts.setdefault(group.get("id"), []).append([tuple(map(float, c)) for c in corners])
    return [(text.text or "").strip() for text in root.findall(".//{*}text")], parts


@pytest.fixture
def evening(tmp_path):
    """A busy partial minute, a spammer's minute, and then one in which a talk flares up."""
    start = [by(n, 30, "p q r s") for n in range(1, 4)]
    spam = [by(99, 70, "s1 s2 s3 s4 s5 s6")] * 2
    talk = [by(n, 190, "rain flood") for n in range(1, 13)] + [by(1, 191, "rain wind")]
    return save(tmp_path / "in", *start, *spam, *talk, by(1, 200, "rain"), by(1, 250, ""))


@pytest.mark.parametrize("seed", range(20))
def test_at_peak_is_the_window_of_the_first_highest_line(seed):
    tweets = [(T0 + second, tags) for second, tags in random_stream(random.Random(seed))]
    _, edges = max(oracle.graphs(tweets, 60), key=lambda graph: float(oracle.degree(*graph)))
    graph = graph_of(recorded(tweets, "peak").shown().tweets)
    assert {tuple(sorted(edge)) for edge in graph.edges} == edges


def test_early_peak_survives_a_long_stream():
    recording = recorded([(T0, "abc"), *((T0 + 60 * n, "xy") for n in range(2, 20_000))], "peak")
    assert (
        set(graph_of(recording.shown().tweets)) == set("abc")
        and len(recording.watcher.recent) < 2000
    )
    points = thin(recording.points)
    assert len(points) < 10_000 and max(point.degree for point in points) == 2


@pytest.mark.parametrize("form", READERS)
def test_default_is_the_full_window_with_the_most_shared_edges(form, evening, tmp_path):
    plot(evening, out := tmp_path / f"g.{form}")
    graph = READERS[form](out)
    assert dict(graph.nodes.data("uses")) == {"rain": 14, "flood": 12, "wind": 1}
    assert [graph.edges["rain", "flood"][key] for key in ("weight", "voices")] == [12, 12]
    plot(evening, out, "--exclude", "FLOOD")  # Nothing shared is left, so the most edges.
    assert READERS[form](out).number_of_edges() == 15


def test_at_all_has_each_edges_first_and_last_time(tmp_path):
    source = save(tmp_path / "in", v1(5, "a b"), v1(0, "a b"), v1(500, "b c"), v1(999, "b a"))
    plot(source, out := tmp_path / "g.gexf", "--at", "all")
    edge = (graph := networkx.read_gexf(out)).edges["a", "b"]
    assert (edge["start"], edge["end"], edge["weight"]) == (T0, T0 + 999, 3)
    assert graph.graph["mode"] == "dynamic" and len(graph) == 3


def test_picture_has_its_curves_volume_and_graph(evening, tmp_path):
    plot(evening, out := tmp_path / "p.svg", "--title", "$5 <or> $6")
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


def test_ctrl_c_draws_what_a_live_run_saw(tmp_path):
    watch = f"""
from tweet_tools.analysis.selection import Selection
count = Selection.count_uses
def count_and_tell(self, tweets):
    count(self, tweets)
    if tweets and tweets[-1].time == {T0 + 9}:
        open({str(tmp_path / "read")!r}, "w").close()
Selection.count_uses = count_and_tell"""
    with live("-", out := tmp_path / "p.svg", module="degree_plot", setup=watch) as process:
        process.stdin.write(jsonl(*[v1(0, "seen live")] * 5))
        wait_for(lambda: process.stdin.write(jsonl(v1(9, "x"))) and (tmp_path / "read").exists())
        (tmp_path / "read").unlink()
        wait_for(lambda: process.stdin.write(jsonl(v1(9, "x"))) and (tmp_path / "read").exists())
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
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


@pytest.mark.parametrize("form, start", [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_pictures_take_any_labels_without_a_flood(form, start, tmp_path):
    source = save(tmp_path / "in", v1(0, [*HOSTILE, "\U00016fe4", "a_b" * 99]), v1(9999, "a b"))
    assert plot(source, out := tmp_path / f"p.{form}").err.count("\n") <= 3
    assert out.read_bytes().startswith(start)


def test_large_graph_is_drawn_in_part_and_says_so(tmp_path):
    tweets = jsonl(*(v1(0, [f"hub{n % 50}", f"leaf{n}", f"twig{n}"]) for n in range(25_000)))
    plot("-", tmp_path / "p.svg", "--at", "2016-03-24T17:50", input=tweets)
    svg = (tmp_path / "p.svg").read_text()
    assert "50,050 hashtags" in svg and "most used" in svg and "#hub0" in svg


def test_long_gap_is_cut_out():
    curve = [Point(0, 1), Point(61, 0), Point(9000, 1), Point(9010, 2)]
    assert timeline.stretches(curve, 0) == [curve[:2], curve[2:]]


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
    table = run(evening, "--every", "1m", module="hashtag_trends").stdout
    plot("-", tmp_path / "p.svg", input=table)
    texts, parts = drawn(tmp_path / "p.svg")
    assert "#rain" in texts and {"shared", "tweets"} < set(parts)


@pytest.mark.parametrize("tweets, text", [(b"", "no tweets"), (jsonl(v1(0)), "No two hashtags")])
def test_nothing_to_draw_is_said_in_the_picture(tweets, text, tmp_path):
    plot("-", tmp_path / "p.svg", input=tweets)
    assert text in (tmp_path / "p.svg").read_text()


def test_failures(tmp_path):
    out = tmp_path / "p.png"
    assert "'.[plot]'" in plot(EXAMPLE, out, without=["matplotlib"], status=1).err
    assert "17:51:10Z to" in plot(EXAMPLE, out, "--at", "2020-01-01", status=1).err
    assert "must end in" in plot(EXAMPLE, tmp_path / "p.txt", status=2).err
    assert "-:2:" in plot("-", out, input=b"time,nodes,edges\n24/03/2016,2,1\n", status=1).err
    assert "no tweets" in plot("-", out, input=b"hello\n", status=1).err
    assert not list(tmp_path.iterdir())
