"""DataFrames as sources, and `.to_pandas()`."""

import gc
import random
import warnings

import pandas
import polars
import pytest

from average_degree import Failure
from hashtag_trends import table, tweets, windows
from helpers import by, save, v1
from talks import planted_talk

CSV = """tweet_id,created_at,username,text,likes
713060436591427586,2016-03-24 17:50:30,ann,Rain again #rain #flood,1
713060436591427585,2016-03-24 17:50:20,,RT @ann: So wet #rain #wind,
713060436591427584,2016-03-24 17:50:10,NA,No news,3
"""
FRAMES = {
    "pandas": pandas.read_csv,
    "with datetimes": lambda path: pandas.read_csv(path, parse_dates=["created_at"]),
    "times as index": lambda path: pandas.read_csv(path, index_col=1, parse_dates=True),
    "unnamed index": lambda p: pandas.read_csv(p, index_col=1, parse_dates=True).rename_axis(None),
    "nullable": lambda path: pandas.read_csv(path).convert_dtypes(),
    "categories": lambda path: pandas.read_csv(path, dtype="category"),
    "polars": polars.read_csv,
    "polars with datetimes": lambda path: polars.read_csv(path, try_parse_dates=True),
}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "t.csv").write_text(CSV)
    return tmp_path / "t.csv"


@pytest.mark.parametrize("read", FRAMES.values(), ids=FRAMES)
def test_frame_is_read_as_its_file_is(read, path):
    frame = read(path)
    assert list(tweets(frame)) == list(tweets(path)) == list(tweets([path, frame, frame]))
    assert list(table(frame, "hashtag")) == list(table(path, "hashtag"))
    assert [window.row for window in windows(frame)] == list(table(path, every="10m"))


def test_frame_of_tweets_is_read_back_with_its_lists_and_its_zone(tmp_path):
    """The tweets cover the hour that Berlin's clocks showed twice."""
    talk = planted_talk(random.Random(1), start=219 * 86400 + 5 * 3600, step=20)
    source = save(tmp_path / "in", *talk.records)
    frame = tweets(source, timezone="Europe/Berlin").to_pandas()
    assert frame["time"].dt.strftime("%z").nunique() == 2
    frame.to_parquet(tmp_path / "t.parquet")
    for each in frame, polars.from_pandas(frame), pandas.read_parquet(tmp_path / "t.parquet"):
        assert list(table(each, every="10m")) == list(table(source, every="10m", order="time"))


def test_bad_frames_are_refused_and_bad_rows_are_reported(path):
    frame = pandas.read_csv(path)
    with pytest.raises(Failure, match="DataFrame: found no tweet's time"):
        list(tweets(frame[["username", "text"]]))
    with pytest.raises(Failure, match="two columns are named 'text'"):
        list(tweets(frame[["created_at", "text", "text"]]))
    assert list(tweets(frame.head(0))) == []
    frame.loc[1, "created_at"] = None
    with pytest.warns(UserWarning, match="DataFrame:2: no readable time"):
        assert len(list(tweets(frame))) == 2


def test_ids_that_pandas_rounded_get_a_warning(path):
    path.write_text(CSV.replace("likes", "retweeted_id").replace(",1\n", ",713060436591427584\n"))
    with pytest.warns(UserWarning, match="'retweeted_id' were rounded.*dtype=str"):
        list(tweets(pandas.read_csv(path)))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert list(tweets(pandas.read_csv(path, dtype=str))) == list(tweets(path))


def test_to_pandas_has_the_dicts_that_are_left(tmp_path):
    records = planted_talk(random.Random(1)).records
    source = save(tmp_path / "in", v1(0, ["\ud83d"], text="half \ud83d"), *records)
    assert next(tweets(source))["hashtags"] == [r"\ud83d"]
    expected = pandas.DataFrame(tweets(source, timezone="Asia/Jakarta"))
    for taken in (0, 2):
        found = tweets(source, timezone="Asia/Jakarta")
        assert iter(found) is found and [next(found)["text"] for _ in range(taken)] == list(
            expected["text"][:taken]
        )
        rest = expected[taken:].reset_index(drop=True)
        frame = found.to_pandas()
        assert frame["time"].dt.tz.key == "Asia/Jakarta" and list(frame) == list(rest)
        pandas.testing.assert_frame_equal(frame.astype({"time": rest["time"].dtype}), rest)
    assert gc.isenabled() and next(found, None) is None


def test_tables_times_are_datetimes_across_a_change_of_clocks(tmp_path):
    days = [by(1, 0, "a b", created_at=f"2016-03-{day}T12:00:00Z") for day in (26, 27, 28)]
    source = save(tmp_path / "in", *days)
    frame = table(source, every="1d", timezone="Europe/Berlin").to_pandas()
    assert (frame["time"] - frame["start"]).dt.total_seconds().tolist() == [86400, 82800, 86400]
    assert frame["start"].dt.hour.tolist() == [0, 0, 0] and frame["tweets"].dtype == "int64"
    frame = table(source, "account", timezone="Europe/Berlin").to_pandas()
    assert (frame["first"][0].hour, frame["last"][0].hour) == (13, 14)
    empty = table(source, "ring").to_pandas()
    assert list(empty)[:3] == ["accounts", "tweets", "first"] and empty["first"].dt.hour.empty


def test_zone_for_times_that_were_taken_as_utc_gets_a_warning(tmp_path):
    (path := tmp_path / "t.csv").write_text("date,text\n2016-03-24 17:50:30,#a #b\n")
    for take in list, lambda records: records.to_pandas():
        with pytest.warns(UserWarning, match="taken as UTC.*input_timezone") as caught:
            take(table(path, timezone="Asia/Jakarta"))
        assert caught[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        list(tweets(path))
        list(tweets(path, timezone="Asia/Jakarta", input_timezone="Asia/Jakarta"))
