"""The benchmark's baselines do the job that they are raced on."""

import sys

import pandas

import invent
from helpers import PROJECT, finished, run


def test_pandas_baseline_has_our_columns_and_nearly_our_numbers(tmp_path):
    source = invent.save(tmp_path / "in.csv", invent.table(seed=1), most=20_000)
    baseline = PROJECT / "insight_testsuite/benchmark/pandas_trends.py"
    finished([sys.executable, baseline, source, tmp_path / "theirs.csv"])
    run(source, "-o", tmp_path / "ours.csv", "--every", "10m", module="hashtag_trends")
    theirs = pandas.read_csv(tmp_path / "theirs.csv")
    ours = pandas.read_csv(tmp_path / "ours.csv")
    assert list(theirs) == list(ours)
    exact = ["tweets", "retweets", "authors", "partial"]
    assert theirs[exact].equals(ours[exact])
    assert (theirs["edges"] / ours["edges"]).between(0.95, 1.05).all()
