"""--by tweet, whose table is data: it reads back as its source did, and is never replaced."""

import csv
import io
import random

import pytest

import hashtag_trends
from hashtag_trends import table, tweets
from helpers import by, iso_time, run, run_here, save, v1
from talks import random_talk
from tweet_reader.columns.convert.formulas import with_apostrophes, without_apostrophes

MODULE = "hashtag_trends"


def exported(source, out, *options):
    run_here(hashtag_trends, source, "--by", "tweet", "-o", out, *options)
    return out


def save_table(path, rows):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([("date", "username", "text"), *rows])
    return path


def test_rows_are_those_of_tweets_in_time_order(tmp_path):
    ann = {"id": 1, "screen_name": "Ann"}
    late = v1(0, "a b", id=10, user=ann, lang="en")
    source = save(tmp_path / "in", by(2, 500, "", id=11, text="RT @ann: Hello"), late, late)
    header, *rows = csv.reader(io.StringIO(run(source, "--by", "tweet", module=MODULE).out))
    assert header == list(next(tweets(source)))
    assert rows == [
        ["10", "2016-03-24T17:50:00Z", "Ann", "Ann", "False", "en", "a b", "Hello"],
        ["11", "2016-03-24T17:58:20Z", "2", "Ann", "True", "", "", "RT @ann: Hello"],
    ]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize("seed", range(3))
def test_saved_tweets_give_the_tables_of_their_source(seed, name, tmp_path):
    records, _ = random_talk(random.Random(seed))
    odd = ["2016", "none", "true", "it's", "=x"]
    records += [by(5, 9, [tag], id=900 + n, text=f"@a;={n}") for n, tag in enumerate(odd)]
    source = save(tmp_path / "in", *records)
    out = exported(source, tmp_path / name, "--timezone", "Asia/Kolkata")
    for options in {"every": "5m"}, {"by": "hashtag"}, {"by": "account"}, {"by": "tweet"}:
        found = table(out, **options)
        expected = table(source, order="time", **options)
        assert [row | {"id": 0} for row in found] == [row | {"id": 0} for row in expected]


def test_copies_that_were_taken_for_retweets_keep_their_one_voice(tmp_path):
    text = "The harbour road is closed until Monday #rain #road"
    source = save_table(tmp_path / "in.csv", [(iso_time(n), f"u{n}", text) for n in range(120)])
    out = exported(source, tmp_path / "t.csv", "--top", 5)
    (row,) = table(out, every="1h")
    assert (row["tweets"], row["retweets"], row["shared_degree"]) == (5, 4, 0)


def test_export_beside_its_source_without_ids_adds_nothing(tmp_path):
    texts = [
        "@bob please stay away from the old harbour road #Rain #river",
        "RT @u0: @bob please stay away from the old harbour ro…",
        "-5 degrees;=cold #rain #query",
        "More #rain",
    ]
    rows = [(iso_time(n), f"u{n}", text) for n, text in enumerate(texts)]
    (folder := tmp_path / "crawl").mkdir()
    out = exported(save_table(folder / "a.csv", rows), folder / "b.csv")
    assert "'@bob" in out.read_text()
    assert [tweet["text"] for tweet in tweets(folder)] == texts
    (folder / "a.csv").unlink()
    assert [tweet["text"] for tweet in tweets(folder)] == texts
    assert run(folder, "-").out == "1.00\n1.00\n1.33\n1.33\n"


def test_apostrophes_are_taken_off_as_they_were_put_on():
    rng = random.Random(1)
    for _ in range(3000):
        text = "".join(rng.choices("a'\";=-)@\n\r\t", k=rng.randrange(7)))
        assert without_apostrophes(with_apostrophes(text)) == text


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize("options", ["", "--show id,text", "--hashtag nothing"])
def test_saved_tweets_are_never_replaced(name, options, tmp_path):
    source = save(tmp_path / "in", by(1, 0, "a b", id=5))
    out = exported(source, tmp_path / name, *options.split())
    content = out.read_bytes()
    for again in ["--by", "tweet", *options.split()], []:
        assert "remove it" in run(source, "-o", out, *again, module=MODULE, status=1).err
    assert out.read_bytes() == content
