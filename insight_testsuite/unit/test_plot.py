import csv
import io
import random

import networkx
import pytest

import degree_plot
import oracle
from average_degree import HashtagWindow
from helpers import PROJECT, T0, jsonl, random_stream, run, save, v1
from tweet_tools.csv_files import write_csv
from tweet_tools.figure import picture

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


@pytest.mark.parametrize("seed", range(20))
def test_chosen_window_is_the_first_peak(seed):
    tweets = [(T0 + second, tags) for second, tags in random_stream(random.Random(seed))]
    recording = degree_plot.Recording(HashtagWindow(), None)
    recording.feed((*tweet, None) for tweet in tweets)
    _, edges = max(oracle.graphs(tweets, 60), key=lambda graph: float(oracle.degree(*graph)))
    assert {tuple(sorted(edge)) for edge in recording.chosen_window().graph.edges} == edges


def test_early_peak_survives_a_long_stream():
    recording = degree_plot.Recording(HashtagWindow(), None)
    recording.feed([(T0, "abc", None), *((T0 + n, "xy", None) for n in range(100, 200_000))])
    assert set(recording.chosen_window().graph) == set("abc")
    assert len(recording.recent) < 2000 and len(recording.curve) < 100_000
    assert max(degree for _, degree in recording.curve) == 200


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
    assert plot(source, out := tmp_path / f"p.{form}").err.count("\n") <= 2
    assert out.read_bytes().startswith(start)


def test_large_graph_is_drawn_in_part_and_says_so(tmp_path):
    tweets = jsonl(*(v1(0, [f"hub{n % 50}", f"leaf{n}", f"twig{n}"]) for n in range(25_000)))
    plot("-", tmp_path / "p.svg", "--at", "2016-03-24T17:50", input=tweets)
    svg = (tmp_path / "p.svg").read_text()
    assert "50,050 hashtags" in svg and "best-connected" in svg and "#hub0" in svg


def test_long_gap_is_cut_out():
    curve = [(0, 100), (61, 0), (9000, 100), (9010, 200)]
    assert picture.stretches(curve, 0) == [curve[:2], curve[2:]]


@pytest.mark.parametrize(
    "resave", [str.encode, lambda s: (s.replace(",", "; ").title() + " \n").encode("utf-16")]
)
def test_series_is_drawn_alone(resave, tmp_path):
    (tmp_path / "s.csv").write_bytes(resave(run(EXAMPLE, "-", "--every", 30, "--window", 60).out))
    plot(tmp_path / "s.csv", tmp_path / "p.svg")
    svg = (tmp_path / "p.svg").read_text()
    assert "peak: 2.00 at 2016-03-24 17:51:30" in svg and "#Spark" not in svg
    assert "holds no graph" in plot(tmp_path / "s.csv", tmp_path / "g.gexf", status=1).err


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
    assert not list(tmp_path.iterdir())
