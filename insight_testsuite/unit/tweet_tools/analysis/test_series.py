import random

import pytest

import oracle
from helpers import T0, jsonl, random_stream, run, series_of, v1


@pytest.mark.parametrize("seed", range(60))
def test_series_equals_brute_force(seed):
    rng = random.Random(seed)
    tweets = [(T0 + second, tags) for second, tags in random_stream(rng, 50)]
    seconds, step = rng.choice([1, 10, 60, 90, 600]), rng.choice([1, 7, 60, 300])
    rows = [(*tweet, None) for tweet in tweets]
    assert series_of(rows, step, seconds) == oracle.series(tweets, seconds, step)


def test_gap_of_a_century_costs_one_row():
    tweets = jsonl(v1(0, "a b"), v1(3 * 10**9, "c d"))
    rows = run("-", "-", "--every", "1", "--window", "1", input=tweets).out.splitlines()
    assert [row.split(",", 1)[1] for row in rows[1:]] == ["2,1,1.00", "0,0,0.00", "2,1,1.00"]


def test_default_window_is_at_least_the_step():
    out = run("-", "-", "--every", "10m", input=jsonl(v1(0, "a b"), v1(590, "b c"))).out
    assert out.splitlines()[1:] == ["2016-03-24T18:00:00Z,3,2,1.33"]


def test_series_of_no_tweets_is_its_header():
    assert run("-", "-", "--every", "1m", input=b"").out == "time,nodes,edges,average_degree\n"
