"""Wrong command lines get one line with the cure, and filters that match nothing say so."""

import shlex

import pytest

from hashtag_trends import tweets
from helpers import by, run, save, snapshot, v1


@pytest.fixture
def call(tmp_path):
    first = v1(0, "a b c", id=1, user={"id": 7}, lang="de", text="Q&amp;A on\nthe Straße")
    save(tmp_path / "in", first, v1(5, "a d", id=2, user={"id": 8}, lang="en-GB"))

    def call(line, status=0):
        module, *words = shlex.split(line)
        return run(*words, module=module, cwd=tmp_path, status=status)

    return call


@pytest.mark.parametrize(
    "start, out, options",
    [
        ("average_degree in", "o.txt", "--window 1m"),
        ("tweets_cleaned in", "o.txt", "--ignore-case"),
        ("degree_plot in in", "o.gexf", "--window 1m"),
        ("tweet_archive network a", "o.csv", "--quiet"),
        ("edge_warehouse graph w", "o.csv", "--min-count 1"),
        ("edge_warehouse degree w", "o.csv", "--every 1m"),
    ],
)
def test_option_o_does_what_the_last_argument_does(start, out, options, call, tmp_path):
    call("edge_warehouse rollup w in" if "warehouse" in start else "tweet_archive add a in")
    call(f"{start} {out} {options}")
    call(f"{start} {options} -o 1{out}")
    call(f"{start} --output=2{out} {options}")
    assert len({(tmp_path / f"{n}{out}").read_bytes() for n in ("", 1, 2)}) == 1
    assert "OUT" in call(f"{start} {options}".replace("in in", "in"), status=2).err


@pytest.mark.parametrize(
    "line, meant",
    [
        (
            "hashtag_trends in 'my out.csv' --every 1m",
            "hashtag-trends in -o 'my out.csv' --every 1m",
        ),
        ("tweet_archive add in arch --topic x", "tweet-archive add arch in --topic x"),
        ("tweet_archive add in", None),
        ("tweet_archive add in in", "tweet-archive add archive in in"),
        ("tweet_archive add crawl in arch", "tweet-archive add arch crawl in"),
        ("edge_warehouse rollup in w", "edge-warehouse rollup w in"),
    ],
)
def test_swapped_arguments_get_a_command_that_works(line, meant, call, tmp_path):
    save(tmp_path / "crawl/more", v1(9, "x y", id=3, user={"id": 7}))
    before = snapshot(tmp_path)
    (said,) = call(line, status=1 if meant else 2).err.splitlines()
    assert snapshot(tmp_path) == before
    if meant:
        assert said.endswith(meant)
        call(meant.replace("-", "_", 1))


@pytest.mark.parametrize(
    "line, cure",
    [
        ("hashtag_trends in --timzone UTC", "did you mean --timezone?"),
        ("hashtag_trends in --timzone=UTC", "did you mean --timezone?"),
        ("degree_plot in --timzone UTC p.png", "did you mean --timezone?"),
        ("tweet_archive add a in --topc x", "did you mean --topic?"),
        ("tweet_archive netwrok a o.csv", "did you mean network?"),
        ("hashtag_trends in --by hashtags", "did you mean hashtag?"),
        ("hashtag_trends in --by hashtag --sort tweet", "did you mean tweets?"),
        ("hashtag_trends in --by hashtag --sort topic", "choose from tweets, retweets,"),
        ("hashtag_trends in --show start,twets", "did you mean tweets?"),
        ("hashtag_trends in --show shared_low", "it comes with --baseline"),
        ("hashtag_trends in --show start,start", "twice"),
        ("hashtag_trends in --by tweet --every 1h", "--since"),
        ("hashtag_trends in --every 1h out.csv", "put -o before it"),
        ("hashtag_trends in --contains ' '", "the value is empty"),
        ("hashtag_trends in --zzz", "see --help"),
        ("hashtag_trends in -o o.xls", "can be .csv or .xlsx"),
        ("hashtag_trends in -o o.PARQUET", "can be .csv or .xlsx"),
        ("hashtag_trends in -o o.csv.gz", "can be .csv or .xlsx"),
        ("average_degree in o.xlsx", "can be .txt or .csv or .tsv"),
        ("average_degree in o.tsv --every 1m", "can be .csv or .txt"),
        ("tweets_cleaned in o.html", "can be .txt"),
        ("tweets_cleaned in o.txt --degrees o.pdf", "can be .txt"),
        ("edge_warehouse degree w o.xlsx --every 1m", "can be .csv or .txt"),
        ("degree_plot in o.jpg", "must end in .html or .png"),
        ("degree_plot in o.png --panels degrees", "did you mean degree?"),
        ("degree_plot in o.gexf --panels graph", "a graph file has none"),
    ],
)
def test_wrong_call_gets_one_line_with_its_cure(line, cure, call, tmp_path):
    (said,) = call(line, status=2).err.splitlines()
    assert cure in said and list(snapshot(tmp_path)) == ["in"]


def test_commas_separate_hashtags(call, tmp_path):
    shown = "--by tweet --show id,hashtags"
    assert call(f"hashtag_trends in {shown} --exclude 'a, #B'").out == "id,hashtags\n1,c\n2,d\n"
    assert call(f"hashtag_trends in {shown} --hashtag z,d").out == "id,hashtags\n2,a d\n"
    found = tweets(tmp_path / "in", hashtag="b,d", exclude=["a,b", "c"])
    assert [tweet["hashtags"] for tweet in found] == [[], ["d"]]
    call("tweet_archive add a in")
    assert call("tweet_archive tweets a --hashtag b,d").out.count("\n") == 2


@pytest.mark.parametrize("table", ["--every 1m", "--by account"])
def test_each_filter_that_matches_nothing_says_so(table, call):
    filters = "--exclude A,x --lang german,en --contains hello --contains 'no such'"
    filters += " --until 2016-01-01 --no-retweets --max-hashtags 3"
    said = call(f"hashtag_trends in {table} {filters}").err
    assert [line for line in said.splitlines() if "matched no" in line] == [
        "--exclude matched no tweet: x",
        "--contains matched no tweet: 'no such'",
        "--lang matched no tweet: german; the commonest codes: de, en-GB",
        "--until matched no tweet",
        "--no-retweets matched no tweet, and left out nothing",
        "--max-hashtags matched no tweet, and left out nothing",
    ]
    filters = "--exclude d --lang de --contains hello --since 2016-01-01 --max-hashtags 2"
    assert "matched no" not in call(f"hashtag_trends in {table} {filters}").err


def test_contains_ignores_case_and_sees_the_whole_original(call, tmp_path):
    assert call("hashtag_trends in --by tweet --show id --contains 'q&a ON the strasse'").out == (
        "id\n1\n"
    )
    original = by(1, 0, "", id=10, text="Stay away from the old road by the HARBOUR")
    cut = by(2, 1, "", id=11, text="RT @a: Stay away from the…", retweeted_status={"id": 10})
    source = save(tmp_path / "cut", original, cut, by(3, 2, "", id=12))
    assert [each["id"] for each in tweets(source, contains="harbour", order="time")] == ["10", "11"]
    (tmp_path / "tags.csv").write_text("date,hashtags\n2016-03-24 17:50:00,a b\n")
    assert "--column text=NAME" in call("hashtag_trends tags.csv --contains a", status=1).err
