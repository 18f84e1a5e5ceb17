"""Which tweets and profiles a query gives, and what survives a pipe back into `add`."""

import io
import json

import pandas
import pytest

from archives import YEAR, add, archive, pickled, pointer, row, table, tags_of, tweets
from helpers import live, read_tweets, save, v1, v2, wait_for


def reply(number, to, **more):
    return row(number, number, number, referenced_tweets=pointer("replied_to", to), **more)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """1 ← 2 ← 3 ← 4 is a thread, of which only 2 names its conversation. 1 and 3 are context."""
    folder = tmp_path_factory.mktemp("threads")
    collected = [
        reply(2, to=1, conversation_id="1"),
        reply(4, to=3),
        reply(5, to=404, conversation_id="404"),
        row(6, 2, YEAR, referenced_tweets=pointer("quoted", 7)),
        row(8, 8, 8, referenced_tweets=pointer("quoted", 5)),
    ]
    context = [row(1, 1, -YEAR), reply(3, to=2), row(7, 2, 7)]
    page = {"data": collected, "includes": {"tweets": context}}
    add(folder / "store", save(folder / "in", page), topic="t")
    return folder / "store"


@pytest.mark.parametrize(
    "options, ids",
    [
        ("--user 2 --user 5", [2, 5, 6]),
        ("--user 2 --context", [2, 7, 6]),
        ("--id 6 --id 1 --id 4", [4, 6]),
        ("--id 6 --id 1 --context", [1, 6]),
        ("--id 6 --id 4 --user 4", [4]),
        ("--context", [1, 2, 3, 4, 5, 7, 8, 6]),
        ("--context --topic t --until 2017-01-01", [2, 4, 5, 8]),
        ("--conversation 1", [2, 4]),
        ("--conversation 1 --context", [1, 2, 3, 4]),
        ("--conversation 404 --conversation 8", [5, 8]),
    ],
)
def test_options_select(options, ids, store):
    out = archive("tweets", store, *options.split()).out
    assert [int(json.loads(line)["id"]) for line in out.splitlines()] == ids


@pytest.mark.parametrize(
    "asked, found", [("Straße", 3), ("STRASSE", 3), ("ΟΔΌΣ", 1), ("ı", 1), ("I", 1), ("x", 0)]
)
def test_hashtag_folds_case_as_the_table_does(asked, found, tmp_path):
    tags = ["STRASSE", "straße", "STRAẞE", "οδός", "ı", "i"]
    add(tmp_path / "a", save(tmp_path / "in", *(v2(n, tag) for n, tag in enumerate(tags))))
    assert archive("tweets", tmp_path / "a", "--hashtag", asked).out.count("\n") == found


def test_network_takes_several_users(store, tmp_path):
    archive("network", store, tmp_path / "n.csv", "--user", 1, "--user", 8)
    assert (tmp_path / "n.csv").read_text().split()[1:] == ["2,1,replied_to,1", "8,5,quoted,1"]


def test_context_stays_context_through_a_pipe(store, tmp_path):
    archive("add", tmp_path / "piped", "-", input=archive("tweets", store, "--context").stdout)
    for name in ("tweets", "context", "network"):
        assert table(tmp_path / "piped", name) == table(store, name) != []


@pytest.fixture
def guesses(tmp_path):
    """What `tweets` prints for tweets whose hashtags came from their text."""
    rows = [row(number, 7, number, "#a #b #c") for number in range(1, 13)]
    add(tmp_path / "first", pickled(tmp_path, "t", rows))
    return archive("tweets", tmp_path / "first").stdout


@pytest.mark.parametrize("way", ["pipe", "frame", "flat frame"])
def test_guess_stays_a_guess(way, guesses, tmp_path):
    store, records = tmp_path / "store", list(map(json.loads, io.BytesIO(guesses)))
    if way == "pipe":
        archive("add", store, "-", input=guesses)
    else:
        make = pandas.DataFrame if way == "frame" else pandas.json_normalize
        make(records).to_pickle(tmp_path / "f.pkl")
        add(store, tmp_path / "f.pkl")
    add(store, save(tmp_path / "entities", v2(1, "a", id="1")))
    assert list(map(tags_of, tweets(store)[:2])) == [["a"], ["a", "b", "c"]]


def test_guesses_on_a_pipe_are_not_held_back(guesses, tmp_path):
    with live("-", tmp_path / "out") as process:
        process.stdin.write(guesses)
        wait_for(lambda: (tmp_path / "out").exists() and (tmp_path / "out").read_text())
        process.stdin.close()
    assert (tmp_path / "out").read_text() == "2.00\n" * 12


def test_last_seen_decides_where_it_is_known(tmp_path):
    def seen_with(second, name, count):
        profile = {"id": 7, "screen_name": name, "statuses_count": count}
        return v1(second, id=second, user=profile, in_reply_to_user_id=8)

    def names():
        profile = json.loads(archive("user", store, 7).out)
        archive("network", store, tmp_path / "n.graphml")
        assert f">{profile['username']}<" in (tmp_path / "n.graphml").read_text()
        (printed,) = [tweet for tweet in tweets(store) if tweet["id"] == "99"]
        (read,) = [tweet for tweet in read_tweets(store) if tweet.id == "99"]
        assert printed["author"]["username"] == read.author_handle == profile["username"]
        return [snapshot["username"] for snapshot in profile["snapshots"]]

    store = tmp_path / "store"
    add(store, pickled(tmp_path, "without_handle", [row(99, 7)]))
    add(store, save(tmp_path / "in", seen_with(1, "before", 500), seen_with(2, "after", 3)))
    assert names() == ["before", "after"]
    undated = [
        {"id": "7", "username": f"at{count}", "public_metrics.tweet_count": count}
        for count in (400, 600)
    ]
    add(store, pickled(tmp_path, "t", None, users=undated))
    assert names() == ["at400", "before", "after", "at600"]
