"""Retweets, authors and voices are the same in every format and in every table."""

import contextlib
import random

import pytest

from average_degree import Failure
from hashtag_trends import table, tweets
from helpers import SRC, T0, by, entities, finished, iso_time, jsonl, live, save, v1
from sheets import FORMATS, as_csv, rows_of, saved, spelt, written

ANN = {"id": 1, "screen_name": "Ann"}
WINDOWS = [{"every": "1m"}, {"every": "10s", "window": "1m"}]


def fullest_row(source, **keywords):
    return max(table(source, **keywords), key=lambda row: row["tweets"])


@pytest.mark.parametrize("text", ["RT @ann: #a", "rt @ann: #a", " RT @ann: #a", "\n RT @ann #a"])
@pytest.mark.parametrize("form", ["api", "csv", "json", "parquet"])
def test_text_marks_a_retweet_in_every_format(text, form, tmp_path):
    if form == "api":
        content = jsonl(v1(0, "a", text=text))
    else:
        content = FORMATS[form]([["date", "text"], [spelt(0), text]])
    (tweet,) = tweets(written(tmp_path / "in", content))
    assert (tweet["retweet"], tweet["voice"]) == (True, "ann")


@pytest.mark.parametrize("cells, retweets", [("0110", 2), ("0120", 0), ("1112", 0)])
def test_retweet_column_with_a_2_is_a_count(cells, retweets, tmp_path):
    columns = {"date": [spelt(0)] * 4, "text": ["#a"] * 4, "retweet": cells}
    (row,) = table(written(tmp_path / "in", as_csv(rows_of(columns))), every="1m")
    assert row["retweets"] == retweets


@pytest.fixture(params=["12", "21"])
def two_files(request, tmp_path):
    """Ann has an id in one file, and there only in a tweet without hashtags."""
    with_ids = [["date", "user_id", "username", "text"], [spelt(5), 1, "Ann", "Hello"]]
    with_ids += [[spelt(6), 1, "", "Wet #a #b"], [spelt(7), 2, "bob", "Dry #c"]]
    with_handles = [["date", "username", "text"], [spelt(1), "Ann", "Still wet #a #b"]]
    for name, rows in zip(request.param, (with_ids, with_handles), strict=True):
        written(tmp_path / name, as_csv(rows))
    return tmp_path


@pytest.mark.parametrize("windows", WINDOWS, ids=str)
def test_id_and_handle_in_one_file_link_the_handle_in_another(windows, two_files):
    row = fullest_row(two_files, **windows)
    assert (row["tweets"], row["authors"], row["shared_degree"]) == (4, 2, 0)


def test_linked_account_is_one_in_the_other_tables(two_files):
    row = next(table(two_files, "hashtag"))
    assert (row["authors"], row["voices"], row["top_account"]) == (1, 1, "Ann")
    assert [tweet["author"] for tweet in tweets(two_files)] == ["Ann", "Ann", "Ann", "bob"]


@pytest.mark.parametrize("name", ["1", "ann"])
def test_linked_account_is_excluded_by_either_name(name, two_files):
    assert [tweet["author"] for tweet in tweets(two_files, exclude_author=name)] == ["bob"]


@pytest.mark.parametrize("windows", WINDOWS, ids=str)
def test_stream_links_what_its_window_has_seen_in_any_order(windows, tmp_path):
    users = [{"screen_name": "ann"}, {"id": 1}, ANN]
    stream = [v1(20 * n, "a b", user=user) for n, user in enumerate(users)]
    row = fullest_row(save(tmp_path / "in", *stream), **windows)
    assert (row["tweets"], row["authors"], row["shared_degree"]) == (3, 1, 0)


def test_whole_stream_links_by_a_tweet_that_is_filtered_out(tmp_path):
    users = [{"screen_name": "Ann"}, {"id": 1}]
    source = save(tmp_path / "in", *(v1(0, "a", user=user) for user in users), v1(9999, user=ANN))
    (row,) = table(source, "hashtag", until=T0 + 60)
    assert (row["authors"], row["voices"], row["top_account"]) == (1, 1, "Ann")


@pytest.mark.parametrize("order", ["file", "time"])
def test_renamed_account_keeps_its_earlier_tweets(order, tmp_path):
    users = [{"id": 1, "screen_name": "old"}, {"id": 2}, {"id": 1, "screen_name": "new"}]
    source = save(tmp_path / "in", *(v1(n, "a", user=user) for n, user in enumerate(users)))
    kept = table(source, "account", author="new", order=order)
    assert [(row["id"], row["tweets"]) for row in kept] == [("1", 2)]
    assert [row["id"] for row in table(source, "account", exclude_author="new", order=order)] == [
        "2"
    ]


def count_authors(users, showing_both):
    linked = {user["id"] for user in showing_both if len(user) == 2}
    authors = set()
    for user in users:
        number = user.get("id") or int(user["screen_name"][1:])
        authors.add((number, number in linked or "id" in user))
    return len(authors)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("step, seconds", [(60, 60), (10, 60), (60, 20)])
def test_stream_links_at_least_its_window_under_any_batches(
    seed, step, seconds, tmp_path, monkeypatch
):
    rng = random.Random(seed)
    users = []
    for _ in range(600):
        number = rng.randrange(1, 30)
        forms = [{"id": number}, {"screen_name": f"u{number}"}]
        users.append(rng.choice([*forms, *forms, forms[0] | forms[1]]))
    source = save(tmp_path / "in", *(v1(n, "a b", user=user) for n, user in enumerate(users)))
    rows = list(table(source, every=step, window=seconds))
    for number, row in enumerate(rows, 1):
        end = number * step
        now = users[max(end - seconds, 0) : end]
        assert count_authors(now, users[:end]) <= row["authors"] <= count_authors(now, now)
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", 500)
    assert list(table(source, every=step, window=seconds)) == rows


@pytest.mark.parametrize("text", ["Hello", "RT @ann: Hello"])
@pytest.mark.parametrize("order", ["file", "time"])
@pytest.mark.parametrize("windows", WINDOWS, ids=str)
def test_retweet_of_an_original_without_author_has_its_voice(text, order, windows, tmp_path):
    retweet = by(2, 30, "a b", id=6, text=text, retweeted_status={"id": 5})
    source = save(tmp_path / "in", v1(0, "a b", id=5), retweet)
    row = fullest_row(source, order=order, **windows)
    assert (row["tweets"], row["shared_degree"]) == (2, 0)
    assert [row["voices"] for row in table(source, "hashtag", order=order)] == [1, 1]


def test_row_number_that_two_originals_have_links_neither(tmp_path):
    header = ["id", "date", "username", "text", "retweet_id"]
    for name in ("ann", "bob"):
        own = [1, spelt(0), name, f"#{name}", ""]
        retweet = [2, spelt(1), "cy", f"RT @{name}: #{name}", 1]
        unnamed = [3, spelt(2), "dee", f"Shared #{name}", 1]
        written(tmp_path / name, as_csv([header, own, retweet, unnamed]))
    assert [tweet["voice"] for tweet in tweets(tmp_path)] == ["ann", "bob"] * 2 + ["#1"] * 2


def test_account_whose_id_is_its_handle_is_one_author(tmp_path):
    source = save(tmp_path / "in", v1(0, "a", user={"id": "@ann", "screen_name": "ann"}))
    assert next(table(source, "hashtag"))["top_account"] == "ann"


@pytest.mark.parametrize(
    "key, columns", [("username", {}), ("user_name", {}), ("who", {"author": "who"})]
)
@pytest.mark.parametrize("time_of", [iso_time, spelt])
def test_flat_json_with_entities_gives_what_its_csv_gives(key, columns, time_of, tmp_path):
    cells = {
        "created_at": [time_of(200), time_of(7), time_of(1)],
        "text": ["Wet #a #b"] * 3,
        key: ["ann", "bob", "ann"],
        "entities": [entities("a b")] * 3,
    }
    lines = FORMATS["json"](rows_of(cells))
    array = b"[" + b",".join(lines.splitlines()) + b"]"
    expected = list(table(saved(tmp_path, cells), every="1m", columns=columns))
    assert expected[0]["authors"] == 2
    for content in (lines, array):
        source = written(tmp_path / "json", content)
        assert list(table(source, every="1m", columns=columns)) == expected


@pytest.mark.parametrize("user", [ANN, "Ann"])
def test_stream_stays_in_its_order_beside_a_column_for_other_files(user, tmp_path):
    stream = [v1(5, "a b", user=user), v1(0, "a b", user=user)]
    found = tweets(save(tmp_path / "in", *stream), columns={"author": "who", "text": "text"})
    assert [(tweet["time"].second, tweet["author"]) for tweet in found] == [(5, "Ann"), (0, "Ann")]


@pytest.mark.parametrize("order", [None, "file"])
@pytest.mark.parametrize("name", ["0.csv", "2.csv"])
@pytest.mark.parametrize(
    "keywords", [{"lang": "en"}, {"exclude_author": "ann"}, {"no_retweets": True}], ids=str
)
def test_filter_on_a_field_that_one_file_lacks_names_that_file(keywords, name, order, tmp_path):
    whole = [["date", "username", "lang", "text"], [spelt(0), "ann", "en", "#a #b"]]
    written(tmp_path / "1.csv", as_csv(whole))
    written(tmp_path / name, as_csv([["date", "hashtags"], [spelt(1), "a b"]]))
    written(tmp_path / "README.txt", b"A file without tweets lacks nothing.")
    with pytest.raises(Failure, match=f"{name}: --.* needs"):
        list(table(tmp_path, order=order, **keywords))
    (tmp_path / name).unlink()
    list(table(tmp_path, order=order, **keywords))


def test_id_that_no_file_links_to_a_handle_is_refused_beside_handles(two_files):
    with pytest.raises(Failure, match="of that kind"):
        list(tweets(two_files, exclude_author=99))


def test_live_pipe_without_the_field_fails_before_it_ends():
    with live("-", "--lang", "en", "--every", "1m", module="hashtag_trends") as process:
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(jsonl(*[v1(0)] * 1001))
        assert process.wait(20) == 1 and b"-: --lang needs" in process.stderr.read()


@pytest.mark.parametrize("module", ["hashtag_trends", "degree_plot"])
def test_missing_msgspec_is_said_in_one_line(module, networkx_python, tmp_path):
    source = save(tmp_path / "in", v1(0, "a b"))
    out = ["-o", tmp_path / ("out.csv" if module == "hashtag_trends" else "out.gexf")]
    done = finished([networkx_python, SRC / f"{module}.py", source, *out], status=1)
    assert done.err.count("\n") == 1 and "pip install msgspec" in done.err
