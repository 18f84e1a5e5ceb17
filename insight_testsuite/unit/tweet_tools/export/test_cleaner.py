import random

import pytest

from helpers import (
    file_size_limit,
    iso_time,
    jsonl,
    post,
    random_stream,
    run,
    save,
    v1,
    v1_time,
    v2,
)
from tweets_cleaned import find_hashtags


def clean(*args, **how):
    return run(*args, module="tweets_cleaned", **how)


@pytest.mark.parametrize("without", [["networkx"], ["networkx", "msgspec"]])
def test_text_is_cleaned_and_nothing_else(without):
    tweets = jsonl(
        v1(0, text="Café at the pier \ud83d"),
        v1(1, text=' a\tb\r\nc\fd\ve\0\x1b\x7f &amp; "\\/" '),
        v1(2, text="cut…", extended_tweet={"full_text": "whole"}),
        v1(3, text="cut…", full_text="whole"),
        {"limit": {}},
        v2(4, text="cut…", note_tweet={"text": "whole"}),
        v1(5, text="RT own", retweeted_status=v1(0, text="é")),
        v1(6, text=5, note_tweet=None),
        v2(6, text="cut…", note_post={"text": "whole"}),
        post(7, text="\x80sky"),
    )
    assert clean("-", "-", input=tweets, without=without).out.split("\n") == [
        f"Caf at the pier  (timestamp: {v1_time(0)})",
        f' a b  c d e\x7f &amp; "\\/"  (timestamp: {v1_time(1)})',
        f"whole (timestamp: {v1_time(2)})",
        f"whole (timestamp: {v1_time(3)})",
        f"whole (timestamp: {iso_time(4)})",
        f"RT own (timestamp: {v1_time(5)})",
        f" (timestamp: {v1_time(6)})",
        f"whole (timestamp: {iso_time(6)})",
        "sky (timestamp: 2016-03-24T17:50:07Z)",
        "",
        "2 tweets contained unicode.",
        "",
    ]


def test_degrees_equal_the_main_scripts(tmp_path):
    stream = random_stream(random.Random(1), 300)
    texts = [" ".join("#" + tag for tag in tags) for _, tags in stream]
    tagged = jsonl(*(v1(*tweet) for tweet in stream), b"damaged")
    untagged = jsonl(*(v1(t, text=text) for (t, _), text in zip(stream, texts, strict=True)))
    options = ["--window", 90, "--ignore-case"]
    expected = run("-", "-", *options, input=tagged).out
    for tweets, more in [(tagged, []), (untagged, ["--tags-from-text"])]:
        assert (
            clean("-", tmp_path / "o", "--degrees", "-", *options, *more, input=tweets).out
            == expected
        )


def test_retweet_takes_tags_from_the_originals_text(tmp_path):
    tweet = v1(0, text="RT #a #b…", retweeted_status=v1(0, text="#a #bb #c"))
    args = "-", tmp_path / "o", "--degrees", "-", "--tags-from-text"
    assert clean(*args, input=jsonl(tweet)).out == "2.00\n"


@pytest.mark.parametrize(
    "text, tags",
    [
        ("# #_ #__ #1 #2016 #１２", ""),
        ("##a", "a"),
        ("#a#b #1#c", "a b c"),
        ("(#a), #b. #c! #d's #e… #f・", "a b c d e f"),
        ("#a_1 #1a #a #a", "a_1 1a a"),
        ("it&#39;s &#x27; C# word#part", ""),
        ("https://example.com/#top example.com/a/#top http://x.y?q=#z #real", "real"),
        ("#tag.one/#two", "tag two"),
        ("＃東京タワー、#ラーメン・つけ麺。", "東京タワー ラーメン・つけ麺"),
        ("#हिन्दी #สวัสดี #مَرْحَبًا #می\u200cروم", "हिन्दी สวัสดี مَرْحَبًا می\u200cروم"),
        ("#cafe\u0301 ❤\ufe0f#love #\ufe0f\u20e3 #sun☀\ufe0f", "cafe\u0301 love sun"),
    ],
)
def test_hashtags_in_text(text, tags):
    assert find_hashtags(text) == tuple(tags.split())


def test_own_output_is_replaced_but_tweets_are_not(tmp_path):
    source = save(tmp_path / "in", v1(0, text="[news] created_at"))
    other = save(tmp_path / "other", v1(0))
    for _ in range(2):
        clean(source, tmp_path / "out")
    for args in [(other,), (tmp_path / "out", "--degrees", other)]:
        assert "looks like tweets" in clean(source, *args, status=1).err
    assert "same file" in clean(source, "-", "--degrees", "-", status=1).err
    assert other.read_bytes() == jsonl(v1(0))


def test_full_disk_leaves_both_old_files(tmp_path):
    source = save(tmp_path / "in", *[v1(0, "a b")] * 100)
    outputs = save(tmp_path / "ft1", b"old"), save(tmp_path / "ft2", b"old")
    clean(source, outputs[0], "--degrees", outputs[1], setup=file_size_limit(2000), status=1)
    assert [path.read_text() for path in outputs] == ["old\n", "old\n"]


@pytest.mark.parametrize("more", [[], ["--tags-from-text"], ["--jobs", "2"]])
def test_clean_tags_are_spelt_as_in_the_cleaned_text(more, tmp_path):
    def degrees(*options):
        clean(source, tmp_path / "ft1", "--degrees", tmp_path / "ft2", *more, *options)
        return (tmp_path / "ft2").read_text().split()

    lists = ["café caf", "東京 é_ a", "a b東", "b 東京2020"]
    tweets = [v1(0, tags, text="#" + " #".join(tags.split())) for tags in lists]
    padding = [{"limit": {"track": 1}, "pad": "x" * 9_000_000}] * ("--jobs" in more)
    source = save(tmp_path / "in", *padding, *tweets)
    assert degrees("--clean-tags") == ["0.00", "0.00", "1.00", "1.33"]
    assert degrees() == ["1.00", "1.60", "1.66", "1.50"]
