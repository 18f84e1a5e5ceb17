"""A forgotten tweet does not come back as a retweet, as a copy, or through another archive."""

import json
import random
import shlex
from pathlib import Path

import pytest

import hashtag_trends
from archives import add, archive, contents, pickled, quickly, refusal, row, table, tweets
from helpers import jsonl, save, snapshot, v1
from sheets import as_csv, spelt, tweet_id

ANN = {"id": 7, "screen_name": "Ann"}
LONG = (
    "Roads &amp; paths by the old mill are under water again, so please\nstay away from the "
    "river bank tonight and call your neighbours if you can #rain #flood"
)
SHOWN = LONG.replace("&amp;", "&")
ROOM = 140 - len("RT @ann: ")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def csv_file(name, header, *rows):
    Path(name).write_bytes(as_csv([header.split(","), *rows]))
    return name


def retweets(name, *texts):
    rows = [[tweet_id(100 + n), spelt(100 + n), "bob", text] for n, text in enumerate(texts)]
    return csv_file(name, "id,date,username,text", *rows)


def texts(store):
    return [tweet.get("text") for tweet in tweets(store)]


def by_ann(text, second=1, user=ANN):
    return v1(second, id=tweet_id(second), user=user, text=text)


# Retweets that only their words show.

RETWEETS = {
    "whole": ("Wet again #rain", "RT @ann: Wet again #rain"),
    "without the picture": ("Wet again https://t.co/a1", "RT @ann: Wet again"),
    "with its own ellipsis": ("Wet again…", "RT @ANN: Wet again…"),
    "long and whole": (LONG, f"RT @ann: {LONG}"),
    "cut": (LONG, f"RT @ann: {SHOWN[: ROOM - 1].replace('&', '&amp;')}…"),
    "cut and saved": (LONG, f"RT @ann: {SHOWN[: ROOM - 1]}<U+2026>".replace("\n", "\r\n")),
    "cut before an accent": ("x" + "e\u0301" * 90, "RT @ann: x" + "e\u0301" * 64 + "…"),
    "cut with dots": (LONG, f"RT @ann: {SHOWN[: ROOM - 3]}..."),
    "cut with a space and dots": (LONG, f"RT @ann: {SHOWN[: ROOM - 4]} ..."),
}


@pytest.mark.parametrize("original, retweet", RETWEETS.values(), ids=RETWEETS)
def test_later_retweet_is_skipped_by_its_words(original, retweet):
    add("a", save(Path("in"), by_ann(original)))
    quickly("forget", "a", "--id", tweet_id(1))
    stored = b"".join(path.read_bytes() for path in Path("a").rglob("*.*") if path.is_file())
    assert b"again" not in stored
    others = [retweet.replace("RT @", "RT @x"), f"RT @ann: {SHOWN[:70]}and that is all for today…"]
    assert "forgotten: tweets: 1" in add("a", retweets("t.csv", retweet, *others))
    assert texts("a") == others
    quickly("unforget", "a", "--id", tweet_id(1))
    assert "new tweets: 1" in add("a", "t.csv")


def test_retweet_that_names_another_original_stays():
    add("a", save(Path("in"), by_ann("Good morning"), by_ann("Good morning", 2)))
    quickly("forget", "a", "--id", tweet_id(1))
    retweet = v1(3, id=3, text="RT @Ann: Good morning", retweeted_status=by_ann("Good morning", 2))
    assert "new tweets: 1" in add("a", save(Path("more"), retweet))


def test_words_are_learnt_from_an_original_that_comes_later():
    add("a", retweets("early.csv", "RT @ann: Wet again"))
    quickly("forget", "a", "--id", tweet_id(1))
    assert "a `forget` covers them: 1" in add("a", save(Path("in"), by_ann("Wet again")))
    add("a", csv_file("late.csv", "date,text", [spelt(200), "RT @ann: Wet again"]))
    assert not texts("a")


def test_words_are_learnt_from_a_retweet_that_names_its_original():
    text = "RT @ann: Wet aga…"
    add("a", csv_file("1.csv", "date,text,retweet_id", [spelt(5), text, tweet_id(1)]))
    quickly("forget", "a", "--id", tweet_id(1))
    add("a", retweets("2.csv", text))
    assert not texts("a")


def test_hashes_never_change():
    """Archives keep them, and other hashes would bring the retweets and the copies back."""
    add("a", save(Path("in"), by_ann("Wet  again")))
    quickly("forget", "a", "--id", tweet_id(1))
    rows = table(Path("a"), "forgotten")
    sums = [sum(each["id"] for each in rows if each["kind"] == kind) for kind in ("words", "copy")]
    assert sums == [685591918781394562, 18739286368777543743]


# Copies that have lost their real id.


@pytest.mark.parametrize("is_added_first", [True, False])
def test_spreadsheets_copy_goes_with_its_tweet(is_added_first):
    rows = [
        ["7.1306E+17", spelt(second, "%Y-%m-%d %H:%M"), "ann", text]
        for second, text in ((1, "Wet again #a #b"), (70, "Dry #b #c"))
    ]
    copy = csv_file("copy.csv", "id,date,username,text", *rows)
    add("a", save(Path("in"), by_ann("Wet\nagain #a #b")), *[copy] * is_added_first)
    said = quickly("forget", "a", "--id", tweet_id(1))
    assert ("copies without a real id among those tweets: 1" in said) == is_added_first
    assert "retweets" not in said and "forgotten: tweets: 1" in add("a", copy, topic="again")
    assert texts("a") == ["Dry #b #c"]


def any_record(rng):
    """Return the columns of one row, in which few things vary so that many rows are copies."""
    form = rng.choice(["%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d"])
    record = {"date": spelt(rng.choice([1, 1, 1, 2, 70]), form), "hashtags": "a b"}
    if rng.random() < 0.7:
        record["text"] = rng.choice(["Wet #a #b", "Wet  #a #b", "Wet #a #b", "Dry #a #b"])
    if rng.random() < 0.7:
        record["username"] = rng.choice(["ann", "Ann", "ann", "bob"])
    return record


WHOLE = {"date": spelt(1), "hashtags": "a b", "username": "ann", "text": "Wet #a #b"}
WITH_REAL_ID = {
    "whole": WHOLE,
    "to the minute": WHOLE | {"date": spelt(1, "%Y-%m-%d %H:%M")},
    "no text": {key: value for key, value in WHOLE.items() if key != "text"},
    "no author": {key: value for key, value in WHOLE.items() if key != "username"},
}


@pytest.mark.parametrize("name", WITH_REAL_ID)
def test_copies_are_those_that_the_tables_count_once(name):
    rng = random.Random(1)
    real = WITH_REAL_ID[name] | {"id": "at://did:example:ann/post/1"}
    others = [any_record(rng) for _ in range(60)]
    original = csv_file("real.csv", ",".join(real), list(real.values()))
    names = [csv_file(f"{n}.csv", ",".join(r), list(r.values())) for n, r in enumerate(others)]
    kept = [name for name in names if len(list(hashtag_trends.tweets([original, name]))) == 2]
    assert 0 < len(kept) < len(names)
    add("ours", original)
    quickly("forget", "ours", "--id", real["id"])
    add("ours", *names)
    add("fresh", *kept)
    assert tweets("ours") == tweets("fresh")


def test_copy_is_found_by_an_accounts_other_name():
    users = [{"id": "7", "username": "ann"}]
    rows = [row(tweet_id(1), 7, 1, "Wet #a #b")]
    add("a", pickled(Path(), "t", rows), pickled(Path(), "t", 0, users=users))
    quickly("forget", "a", "--id", tweet_id(1))
    add("a", csv_file("1.csv", "date,username,text", [spelt(1), "ANN", "Wet #a #b"]))
    add("a", csv_file("2.csv", "date,user_id,text", [spelt(1), "7", "Wet #a #b"]))
    assert not texts("a")


# Other archives.


@pytest.fixture
def forgetful():
    """The archive `a` of the file `raw`, in which Ann and one more tweet were forgotten."""
    cy = {"id": 9, "screen_name": "cy"}
    save(Path("raw"), by_ann("Hers"), by_ann("His", 2, cy), by_ann("Kept", 3, cy))
    add("a", "raw")
    quickly("forget", "a", "--user", "@ann", "--id", tweet_id(2))


def test_added_archive_brings_what_it_has_forgotten(forgetful):
    assert "now forgotten here too" in add("b", "a")
    add("b", "raw", retweets("t.csv", "RT @cy: His", "RT @ann: Hers"))
    assert texts("b") == ["Kept"]
    quickly("unforget", "b", "--user", "@ann")
    add("b", "raw")
    assert texts("b") == ["Hers", "Kept"]


@pytest.mark.parametrize("held", ["raw", "t.csv"])
def test_add_deletes_nothing_for_another_archive_and_its_advice_works(held, forgetful):
    retweets("t.csv", "RT @cy: His")  # No id shows what this retweets.
    add("b c", held)
    before = snapshot(Path("b c"))
    message = refusal("add", "b c", "a")
    assert f"--id={tweet_id(2)}" in message and snapshot(Path("b c")) == before
    _, *words = shlex.split(message.split("`")[-2])
    quickly(*words)
    add("b c", "a", "raw", "t.csv")
    assert texts("b c") == ["Kept"]


def test_quote_of_what_another_archive_has_forgotten_loses_only_its_link(forgetful):
    add("b", csv_file("t.csv", "date,user_id,text,quoted_user_id", [spelt(9), "8", "Look", "7"]))
    assert table(Path("b"), "network")
    add("b", "a")
    assert texts("b") == ["Kept", "Look"] and not table(Path("b"), "network")


# Handles that several accounts have had.


def test_tweets_with_only_a_shared_handle_outlast_the_next_add():
    first = save(Path("7"), by_ann("By 7"))
    second = save(Path("8"), by_ann("By 8", 2, ANN | {"id": 8}))
    add("a", first, second, csv_file("t.csv", "date,username,text", [spelt(3), "ann", "By either"]))
    assert "were kept" in quickly("forget", "a", "--user", 7)
    before = contents(Path("a"))
    add("a", save(Path("more"), by_ann("By 7 again", 4)))
    assert contents(Path("a")) == before and texts("a") == ["By 8", "By either"]
    add("a", retweets("r.csv", "RT @ann: By 7", "RT @ann: By 8"))
    assert texts("a")[2:] == ["RT @ann: By 8"]


def test_forgotten_handle_takes_only_its_first_owner():
    add("a", csv_file("t.csv", "date,username,text", [spelt(3), "ann", "By the handle"]))
    quickly("forget", "a", "--user", "ann")
    for number in (7, 8):
        add("a", save(Path(str(number)), by_ann(f"By {number}", number, ANN | {"id": number})))
    assert texts("a") == ["By 8"]


# X's batch compliance service.


def test_compliance_results_name_what_to_delete():
    add("a", save(Path("in"), *(by_ann(str(second), second) for second in (1, 2, 3))))
    events = [
        {"id": tweet_id(1), "action": "delete", "created_at": spelt(1), "reason": "deleted"},
        {"id": tweet_id(2), "action": "scrub_geo", "reason": "scrub_geo"},
        {"id": int(tweet_id(3)), "action": "delete", "reason": "suspended"},
    ]
    for line in (b'{"id": "1", "action": "del', json.dumps(by_ann("A tweet")).encode()):
        said = archive("forget", "a", "--ids", "-", input=jsonl(*events) + line, status=1).err
        assert "-:4:" in said and len(texts("a")) == 3
    archive("forget", "a", "--ids", "-", input=jsonl(*events))
    assert texts("a") == ["2"]
