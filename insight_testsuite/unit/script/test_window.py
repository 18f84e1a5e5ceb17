import random

import networkx
import pytest

import oracle
from average_degree import HashtagWindow, average_degrees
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
    assert "".join(average_degrees(tweets, HashtagWindow(seconds))).split() == lines


def test_edge_has_its_newest_time():
    window = HashtagWindow()
    for time in (100, 120, 110):
        window.add(time, ["a", "b"])
    assert window.graph.edges["a", "b"] == {"last_seen": 120}


def test_clear_empties_the_graph_and_keeps_the_clock():
    window = HashtagWindow(60)
    window.add(100, ["a", "b"])
    window.clear()
    window.add(39, ["c", "d"])
    assert (len(window.graph), window.edges, window.late) == (0, 0, 1)
    window.add(100, ["b", "c"])
    assert window.average_degree == "1.00"
    window.advance(161)
    assert (len(window.graph), window.edges) == (0, 0)


def test_ignore_case_folds_before_pairing():
    tweets = jsonl(v1(0, "Straße STRASSE"), v1(1, "strasse b"), v1(2, "B c"))
    assert run("-", "-", "--ignore-case", input=tweets).out.split() == ["0.00", "1.00", "1.33"]
