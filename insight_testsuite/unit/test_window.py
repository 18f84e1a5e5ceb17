import random

import networkx
import pytest

import oracle
from average_degree import HashtagWindow, degree_lines, sample_every, series_lines
from helpers import T0, jsonl, random_stream, run, v1


@pytest.mark.parametrize("seed", range(40))
def test_graph_equals_brute_force_after_every_tweet(seed):
    rng = random.Random(seed)
    tweets = [(T0 + second, tags) for second, tags in random_stream(rng)]
    seconds = rng.choice([0, 1, 59, 60, 600])
    window, lines = HashtagWindow(seconds), []
    assert type(window.graph) is networkx.Graph
    for tweet, (nodes, edges) in zip(tweets, oracle.graphs(tweets, seconds), strict=True):
        window.add(*tweet)
        assert set(window.graph) == nodes
        assert {tuple(sorted(edge)) for edge in window.graph.edges} == edges
        assert window.edges == window.graph.number_of_edges()
        assert window.average_degree == oracle.degree(nodes, edges)
        lines.append(window.average_degree)
    rows = [(time, tuple(tags), None) for time, tags in tweets]
    assert degree_lines(HashtagWindow(seconds), rows).split() == lines


@pytest.mark.parametrize("seed", range(60))
def test_series_equals_brute_force(seed):
    rng = random.Random(seed)
    tweets = [(T0 + second, tags) for second, tags in random_stream(rng, 50)]
    seconds, step = rng.choice([1, 10, 60, 90, 600]), rng.choice([1, 7, 60, 300])
    points = sample_every(step, HashtagWindow(seconds), [(*tweet, None) for tweet in tweets])
    assert "".join(series_lines(points)) == oracle.series(tweets, seconds, step)


def test_edge_has_its_newest_time():
    window = HashtagWindow()
    for time in (100, 120, 110):
        window.add(time, ["a", "b"])
    assert window.graph.edges["a", "b"] == {"last_seen": 120}


def test_ignore_case_folds_before_pairing():
    tweets = jsonl(v1(0, "Straße STRASSE"), v1(1, "strasse b"), v1(2, "B c"))
    assert run("-", "-", "--ignore-case", input=tweets).out.split() == ["0.00", "1.00", "1.33"]


def test_gap_of_a_century_costs_one_row():
    tweets = jsonl(v1(0, "a b"), v1(3 * 10**9, "c d"))
    rows = run("-", "-", "--every", "1", "--window", "1", input=tweets).out.splitlines()
    assert [row.split(",", 1)[1] for row in rows[1:]] == ["2,1,1.00", "0,0,0.00", "2,1,1.00"]


def test_default_window_is_at_least_the_step():
    out = run("-", "-", "--every", "10m", input=jsonl(v1(0, "a b"), v1(590, "b c"))).out
    assert out.splitlines()[1:] == ["2016-03-24T18:00:00Z,3,2,1.33"]


def test_series_of_no_tweets_is_its_header():
    assert run("-", "-", "--every", "1m", input=b"").out == "time,nodes,edges,average_degree\n"
