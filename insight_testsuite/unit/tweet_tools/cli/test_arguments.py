"""Arguments that would quietly mean something else than the user thinks."""

import shlex
import shutil
import sys

import pytest

from helpers import SRC, finished, run, save, snapshot, v1

EMPTY = [
    "average_degree '' out",
    "average_degree in ''",
    "tweets_cleaned '' out",
    "tweets_cleaned in out --degrees ''",
    "hashtag_trends in ''",
    "hashtag_trends in -o ''",
    "degree_plot '' out.png",
    "degree_plot in ''",
    "tweet_archive add '' in",
    "tweet_archive add store ''",
    "tweet_archive add store in --topic ''",
    "tweet_archive forget store --topic ''",
    "tweet_archive forget store --ids ''",
    "tweet_archive tweets store --topic ''",
    "tweet_archive network store ''",
    "edge_warehouse rollup '' in",
    "edge_warehouse rollup store ''",
    "edge_warehouse rollup store in --cleaned ''",
    "edge_warehouse degree store '' --every 1m",
]
REPEATED = [
    "hashtag_trends in --since 2016-01-01 --since 2017-01-01",
    "hashtag_trends in --max-hashtags 2 --max-hashtags 3",
    "degree_plot in out.png --at peak --at all",
    "tweet_archive tweets store --until 2016-01-01 --until 2017-01-01",
    "edge_warehouse graph store out.csv --min-count 1 --min-count 2",
]


@pytest.mark.parametrize("line", EMPTY + REPEATED)
def test_wrong_call_touches_nothing(line, tmp_path):
    save(tmp_path / "in", v1(0, "a b"))
    module, *args = shlex.split(line)
    said = run(*args, module=module, cwd=tmp_path, status=2).err
    assert ("the value is empty" if line in EMPTY else "give it once") in said
    assert list(snapshot(tmp_path)) == ["in"]


def test_script_alone_refuses_an_empty_path(tmp_path):
    script = shutil.copy(SRC / "average_degree.py", tmp_path)
    assert "the value is empty" in finished([sys.executable, "-I", script, "in", ""], status=2).err


def test_two_columns_for_one_role_are_refused(tmp_path):
    (tmp_path / "t.csv").write_text("date,one,two\n2016-03-24 17:50:00,#a #b,#c #d\n")
    columns = "--column", "text=one", "--column", "text=two"
    assert "two fields" in run(tmp_path / "t.csv", "-", *columns, status=1).err
