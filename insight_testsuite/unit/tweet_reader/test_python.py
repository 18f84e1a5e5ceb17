"""The Python interface that `average_degree` offers."""

from operator import itemgetter

import pytest

from average_degree import Damaged, HashtagWindow, Parser, Reader
from helpers import read, save, v1


def test_a_key_that_is_asked_for_comes_whole(tmp_path, decoder):
    entities = {"hashtags": [{"text": "a", "indices": [0, 2]}], "urls": [{"url": "x"}]}
    source = save(
        tmp_path / "in", *[v1(0, entities=entities)] * 2, {"data": v1(1, entities=entities)}
    )
    rows, _ = read(source, parser=Parser(("entities",), itemgetter("entities")))
    assert [row[2] for row in rows] == [entities] * 3


def test_reader_is_read_once_inside_with(tmp_path):
    reader = Reader(save(tmp_path / "in", v1(0)))
    with pytest.raises(RuntimeError, match="with Reader"):
        iter(reader)
    with reader:
        assert len(list(reader)) == 1
        with pytest.raises(RuntimeError, match="read once"):
            iter(reader)


@pytest.mark.parametrize("seconds", ["5m", -1])
def test_window_takes_only_seconds(seconds):
    with pytest.raises(TypeError, match="number of seconds"):
        HashtagWindow(seconds)


def typo(tweet):
    return tweet.txet


def picky(tweet):
    raise Damaged("not to my taste")


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("content", [[v1(0)] * 99, [b"date,text", *[b"2021-04-01,x"] * 999]])
def test_callers_own_error_reaches_the_caller(jobs, content, tmp_path, small_chunks):
    source = save(tmp_path / "in", *content)
    for parser in (Parser((), typo), Parser(find_tags=typo)):
        with pytest.raises(AttributeError, match="txet"):
            read(source, parser=parser, jobs=jobs)
    with pytest.raises(Exception, match="no tweets.*not to my taste"):
        read(source, parser=Parser((), picky), jobs=jobs)
