"""The archive takes whatever the reader reads, and answers as those sources do."""

import json

import pytest

import hashtag_trends
from archives import add, archive, contents, pickled, quickly, row, table, tags_of, tweets
from helpers import iso_time, jsonl, post, run, save, v1
from sheets import spelt, tweet_id, written
from tweet_tools.archive.keys import key_of_handle, key_of_id
from warehouses import pairs


def csv_file(path, *rows):
    return written(path, "".join(line + "\n" for line in rows).encode())


def status(number, acct, tags, *, local_id, account_id, server="a.example", **more):
    name, _, _ = acct.partition("@")
    return {
        "id": str(local_id),
        "uri": f"https://{server}/users/{name}/statuses/{number}",
        "created_at": iso_time(number),
        "content": f"<p>Post {number}{' #a #b' * (number == 1)}</p>",
        "account": {"id": str(account_id), "acct": acct},
        "tags": [{"name": tag} for tag in tags.split()],
        **more,
    }


def bluesky(second, tags, did):
    frame = post(second, tags, langs=["en", "de"]) | {"did": did}
    frame["commit"]["rkey"] = f"k{second}"
    return frame


def two_servers(folder):
    """Both have Ann's post. Each has an account `ann` with the number 7, and a post numbered 1."""
    home = [status(1, "ann", "a b", local_id=1, account_id=7)]
    first = status(1, "ann@a.example", "a b", local_id=55, account_id=99)
    own = {"account_id": 7, "server": "b.example"}
    away = [
        first,
        status(2, "ann", "a b", local_id=1, **own),
        status(3, "ann", "", local_id=2, reblog=first, **own),
    ]
    events = [{"event": "update", "payload": json.dumps(each)} for each in away]
    written(folder / "a.json", json.dumps(home).encode())
    written(folder / "b.json", json.dumps(away).encode())
    save(folder / "b.jsonl", *events)
    uri = home[0]["uri"]
    csv_file(
        folder / "c.csv",
        "id,uri,created_at,content,account.id,account.acct",
        f"77,{uri},{iso_time(1)},Post 1 #a #b,5,ann@a.example",
    )
    return folder


def row_numbers(folder):
    header = "id,username,date,text,retweet_id"
    monday = [f"1,Ann,{spelt(1)},Wet #a #b,", f"2,bob,{spelt(2)},RT @Ann: Wet #a #b,1"]
    tuesday = [f"1,cy,{spelt(1)},Dry #b #c,", f"2,dee,{spelt(3)},Cold #a #b,"]
    csv_file(folder / "monday.csv", header, *monday)
    csv_file(folder / "tuesday.csv", header, *tuesday)
    csv_file(folder / "monday again.csv", header, *monday)
    return folder


def without_ids(folder):
    twice = [f"{spelt(1)},Wet #a #b"] * 2
    csv_file(folder / "1.csv", "date,text", *twice, f"{spelt(2)},Dry #b #c")
    csv_file(folder / "2.csv", "date,text", twice[0], f"{spelt(1)},Other words #a #b")
    return folder


def vague_rows(folder):
    """Only the third and the fourth file repeat others."""
    rain, wind, snow = (f"2016-03-24,{tags}" for tags in ("a b", "b c", "c d"))
    files = [[rain, wind], [snow, rain], [rain, wind, wind, snow, rain], [wind, snow], [rain]]
    for number, rows in enumerate(files):
        csv_file(folder / f"{number}.csv", "date,hashtags", *rows)
    return folder


def vague_rows_with_numbers(folder):
    csv_file(folder / "1.csv", "id,date,hashtags", "1,2016-03-24,a b", "2,2016-03-24,b c")
    csv_file(folder / "2.csv", "id,date,hashtags", "1,2016-03-24,a b", "2,2016-03-24,c d")
    return folder


def flags_and_handles(folder):
    header = "id,user_id,username,date,text,is_retweet"
    rows = [
        f"{tweet_id(1)},7,Ann,{spelt(1)},Wet #a #b,false",
        f"{tweet_id(2)},8,bob,{spelt(2)},RT @ann: Wet #a #b,true",
        f"{tweet_id(3)},9,cy,{spelt(3)},Wet #a #b,true",
        f"{tweet_id(400)},9,cy,{spelt(400)},RT @dee: Late #a #b,true",
        f"{tweet_id(9000)},10,Dee,{spelt(9000)},Dry #a #b,false",
    ]
    csv_file(folder / "t.csv", header, *rows)
    return folder


def short_ids_in_json_and_a_table(folder):
    ann = {"id": 7, "screen_name": "ann"}
    save(folder / "2.jsonl", v1(1, "a b", id=1, user=ann, text="Wet #a #b"))
    for name in ("1.csv", "3.csv"):
        rows = f"1,ann,{spelt(1)},Wet #a #b", f"2,bob,{spelt(2)},Dry #a #b"
        csv_file(folder / name, "id,username,date,text", *rows)
    return folder


def jetstream(folder):
    posts = [bluesky(n, "a b", f"did:example:{name}") for n, name in enumerate("xyx")]
    save(folder / "1", *posts)
    save(folder / "2", *posts[1:])
    return folder


CASES = {
    two_servers: 3,
    row_numbers: 4,
    without_ids: 4,
    vague_rows: 6,
    vague_rows_with_numbers: 4,
    flags_and_handles: 5,
    short_ids_in_json_and_a_table: 2,
    jetstream: 3,
}


def tables_of(source, **how):
    options = (["--every", "1m"], ["--by", "hashtag"])
    return [run(source, *each, module="hashtag_trends", **how).out for each in options]


@pytest.mark.parametrize("at_once", [True, False], ids=["at once", "one by one"])
@pytest.mark.parametrize("make", CASES)
def test_files_archive_pipe_and_warehouse_agree(make, at_once, tmp_path, call):
    folder, store = make(tmp_path / "in"), tmp_path / "archive"
    for source in [folder] if at_once else sorted(folder.iterdir()):
        add(store, source)
        call("rollup", tmp_path / "w", source)
    expected = list(hashtag_trends.tweets(folder, order="time"))
    assert len(contents(store)["tweets"]) == len(expected) == CASES[make]
    assert sorted(map(str, hashtag_trends.tweets(store))) == sorted(map(str, expected))

    counted = pairs(call, tmp_path / "w")
    assert sum(int(pair[2:]) for pair in counted) == CASES[make]
    call("rollup", tmp_path / "of archive", store)
    assert pairs(call, tmp_path / "of archive") == counted
    if at_once:
        printed = archive("tweets", store).stdout
        assert tables_of(folder) == tables_of(store) == tables_of("-", input=printed)
        call("rollup", tmp_path / "w", store)
        assert pairs(call, tmp_path / "w") == counted
        archive("add", store, "-", input=printed)
        assert archive("tweets", store).stdout == printed


def test_handles_come_from_profiles_where_tweets_have_none(tmp_path):
    rows = [row(1, 7, 1, "#a #b"), row(2, 8, 2, "RT @new: #a #b")]
    users = [
        {"id": "7", "username": name, "public_metrics.tweet_count": count}
        for name, count in (("New", 6), ("old", 5))
    ]
    add(
        store := tmp_path / "a",
        pickled(tmp_path, "t", rows),
        pickled(tmp_path, "t", 0, users=users),
    )
    (first, _) = hashtag_trends.table(store, "hashtag")
    assert (first["voices"], first["top_account"]) == (1, "New")
    assert tables_of(store) == tables_of("-", input=archive("tweets", store).stdout)


def test_keys_never_change(tmp_path):
    """Archives keep them for forgotten tweets, which other keys would bring back."""
    add(
        store := tmp_path / "a",
        without_ids(tmp_path / "1"),
        vague_rows_with_numbers(tmp_path / "2"),
    )
    keys = [int(tweet["archive_key"]) for tweet in tweets(store)]
    assert (keys[0], keys[-1]) == (-1634795847825784082, -2011844286156241544)
    assert key_of_id("did:example:ann") == -1627875529836499128
    assert key_of_handle("Ann") == -5883772513122811509


def texts(store, *options):
    return [
        json.loads(line)["text"] for line in archive("tweets", store, *options).out.splitlines()
    ]


def test_queries_and_forget_take_addresses_and_names_with_servers(tmp_path):
    add(store := tmp_path / "a", folder := two_servers(tmp_path / "in"))
    uri = "https://b.example/users/ann/statuses/2"
    assert texts(store, "--id", uri) == ["Post 2"]
    assert texts(store, "--user", "@Ann@b.example") == ["Post 2", "Post 3"]
    assert json.loads(archive("user", store, "ann@a.example").out)["id"] == "ann@a.example"
    archive("network", store, tmp_path / "n.csv")
    assert (tmp_path / "n.csv").read_text().split()[1:] == [
        "ann@b.example,ann@a.example,retweeted,1"
    ]
    quickly("forget", store, "--user", "@ann@a.example")
    quickly("add", store, folder, "--repair")
    assert texts(store) == ["Post 2"]
    archive("forget", store, "--ids", "-", input=f"uri\n{uri}\n".encode())
    assert texts(store) == []


def test_bluesky_account_is_known_by_its_did(tmp_path):
    add(store := tmp_path / "a", folder := jetstream(tmp_path / "in"))
    assert len(texts(store, "--user", "did:example:x")) == 2
    quickly("forget", store, "--user", "did:example:x")
    quickly("add", store, folder, "--repair")
    assert [tweet["id"] for tweet in tweets(store)] == ["at://did:example:y/app.bsky.feed.post/k1"]


def test_row_number_of_several_tweets_is_refused_and_their_keys_are_taken(tmp_path):
    add(store := tmp_path / "a", folder := row_numbers(tmp_path / "in"))
    assert sorted(texts(store, "--id", 1)) == ["Dry #b #c", "Wet #a #b"]
    archive("network", store, tmp_path / "n.csv")
    assert (tmp_path / "n.csv").read_text().split()[1:] == ["bob,ann,retweeted,1"]
    assert "names 2 tweets" in archive("forget", store, "--id", 1, status=1).err
    (wet,) = [tweet for tweet in tweets(store) if tweet["text"] == "Wet #a #b"]
    quickly("forget", store, "--id", wet["archive_key"])
    quickly("add", store, folder, "--repair")
    assert texts(store) == ["Dry #b #c", "Cold #a #b"]


@pytest.fixture
def by_id_and_by_handle(tmp_path):
    """Ann has a tweet with her id, one with her handle, and one with both. Bob retweets her."""
    rows = [f"{tweet_id(1)},ANN,{spelt(1)},Handle", f"{tweet_id(2)},bob,{spelt(2)},RT @ann: Old"]
    return [
        csv_file(tmp_path / "handles.csv", "id,username,date,text", *rows),
        pickled(tmp_path, "t", [row(tweet_id(3), 7, 3, "Id"), row(tweet_id(4), 8, 4, "Other")]),
        save(tmp_path / "both", v1(5, id=5, user={"id": 7, "screen_name": "Ann"}, text="Both")),
    ]


@pytest.mark.parametrize("user", ["7", "@ann", "ann"])
def test_id_and_handle_are_one_account(user, by_id_and_by_handle, tmp_path):
    add(store := tmp_path / "a", *by_id_and_by_handle)
    assert texts(store, "--user", user) == ["Handle", "Id", "Both"]
    archive("network", store, tmp_path / "n.csv")
    assert (tmp_path / "n.csv").read_text().split()[1:] == ["bob,7,retweeted,1"]
    quickly("forget", store, "--user", user)
    quickly("add", store, *by_id_and_by_handle, "--repair")
    assert texts(store) == ["Other"] and len(table(store, "users")) == 1


@pytest.mark.parametrize("user", ["7", "@ann"])
def test_later_source_shows_what_else_a_forget_covers(user, by_id_and_by_handle, tmp_path):
    add(store := tmp_path / "a", *by_id_and_by_handle[:2])
    quickly("forget", store, "--user", user)
    assert len(texts(store)) > 1
    add(store, by_id_and_by_handle[2])
    assert texts(store) == ["Other"]


def test_another_account_with_a_forgotten_accounts_handle_is_kept(tmp_path):
    def by(number):
        user = {"id": number, "screen_name": "ann"}
        return save(tmp_path / str(number), v1(number, id=number, user=user, text=f"By {number}"))

    add(store := tmp_path / "a", by(7))
    quickly("forget", store, "--user", "@ann")
    add(store, by(8))
    assert texts(store) == ["By 8"]


def test_retweets_that_only_their_text_shows_go_with_their_original(tmp_path):
    words = "The water has reached the old mill"
    said = [words, f"RT @Ann: {words}", f"RT @ann: {words[:20]}…", "RT @ann: The water has gone"]
    rows = [
        f"{tweet_id(n)},{'bob' if n else 'ann'},{spelt(n)},{text}" for n, text in enumerate(said)
    ]
    add(store := tmp_path / "a", source := csv_file(tmp_path / "t.csv", "id,user,date,text", *rows))
    assert "retweets among those tweets: 2" in quickly("forget", store, "--id", tweet_id(0))
    quickly("add", store, source, "--repair")
    assert texts(store) == said[3:]


def test_rollup_removes_what_was_forgotten_and_says_where_it_stays(tmp_path, call):
    add(store := tmp_path / "a", folder := row_numbers(tmp_path / "in"), jetstream(tmp_path / "b"))
    call("rollup", tmp_path / "w", store)
    call("rollup", tmp_path / "both", store, folder)
    quickly("forget", store, "--user", "ann", "--user", "did:example:x")
    call("rollup", tmp_path / "w", store)
    assert pairs(call, tmp_path / "w") == ["ab2", "bc1"]
    said = run("rollup", tmp_path / "both", store, "--quiet", module="edge_warehouse").err
    assert "but also in other sources: 2" in said


def test_tweet_without_an_author_is_no_account(tmp_path):
    archive("add", store := tmp_path / "a", "-", input=jsonl(v1(0, "a b"), v1(1, "b c")))
    assert [tags_of(tweet) for tweet in tweets(store) if "author_id" not in tweet] == [
        ["a", "b"],
        ["b", "c"],
    ]
    assert json.loads(archive("info", store).out)["users"] == 0
