"""The archive keeps what a table has."""

from decimal import Decimal

import pytest

from archives import add, pointer, table, tweets
from helpers import by, save, seen, v1
from sheets import FORMATS, HANDLES, IDS, TEXTS, saved, times

CORE = {"tweet_id": IDS, "user_id": ["7", "8", "7", "9"], "date": times(hours=2), "text": TEXTS}
TOLD = {
    "flat": {
        "replyToSID": ["NA", IDS[0], "NA", "NA"],
        "quoted_status_id": ["", "", "", IDS[0]],
        "Likes": ["5.0", "0", "", "1"],
        "retweetCount": ["2", "0", "", "1"],
    },
    "nested": {
        "referenced_tweets": [
            "",
            str(pointer("replied_to", IDS[0])),
            "",
            str(pointer("quoted", IDS[0])),
        ],
        "public_metrics": [
            str({"like_count": 5, "retweet_count": 2}),
            str({"like_count": 0, "retweet_count": 0}),
            "",
            str({"like_count": 1, "retweet_count": 1}),
        ],
    },
}


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("told", TOLD)
def test_replies_quotes_and_counts(told, form, tmp_path):
    summary = add(store := tmp_path / "a", saved(tmp_path, CORE | TOLD[told], FORMATS[form]))
    assert "ids gave it" in summary and "as null" not in summary
    rows = sorted(table(store, "tweets"), key=lambda row: row["id"])
    counts = [(row["like_count"], row["retweet_count"]) for row in rows]
    assert counts == [(5, 2), (0, 0), (None, None), (1, 1)]
    links = {
        (link["source_id"], link["target_id"], link["kind"]) for link in table(store, "network")
    }
    assert links == {(8, 7, "replied_to"), (9, 7, "quoted")}


@pytest.mark.parametrize("false_id", [0, "0", 713060000000000000])
def test_false_id_names_no_tweet_and_no_account(false_id, tmp_path):
    reply = by(7, 0, "a", id=5, in_reply_to_user_id=false_id)
    source = save(tmp_path / "in", reply, by(7, 1, "b", id=false_id), by(false_id, 2, "c", id=6))
    add(store := tmp_path / "a", source)
    named = [(each.get("id"), each.get("author_id")) for each in tweets(store)]
    assert named == [("5", "7"), (None, "7"), ("6", None)] and not table(store, "network")


def test_ids_as_parquet_decimals_are_stored(tmp_path):
    columns = CORE | {"tweet_id": list(map(Decimal, IDS)), "user_id": [Decimal(7)] * 4}
    add(store := tmp_path / "a", saved(tmp_path, columns, FORMATS["parquet"]))
    assert [str(row["id"]) for row in table(store, "tweets")] == IDS


def test_profiles_and_what_does_not_fit(tmp_path):
    more = {
        "user": HANDLES,
        "followers": [3, 4, 3, 5],
        "views": ["1.2K"] * 4,
        "source": ["App"] * 4,
    }
    summary = add(store := tmp_path / "a", saved(tmp_path, CORE | more))
    users = {(user["username"], user["followers_count"]) for user in table(store, "users")}
    assert users == {("ann", 3), ("bob", 4), ("cy", 5)}
    assert {row["source"] for row in table(store, "tweets")} == {"App"}
    assert "'impression_count': 4" in summary


def test_stored_hashtags_are_read_as_they_are(tmp_path):
    """In a table's list, these would lose their ends or be repaired."""
    source = save(tmp_path / "in", v1(0, ["wow!", "wow", "KÃ¶ln", "rain\u200c"]))
    add(tmp_path / "a", source)
    assert seen(tmp_path / "a") == seen(source)
