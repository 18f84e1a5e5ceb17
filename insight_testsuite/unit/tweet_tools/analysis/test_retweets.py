"""What a retweet takes from its original, Jetstream's reposts, and retweets that nobody marked."""

import json
import random
import select
import subprocess
from subprocess import PIPE

import networkx
import pytest

import edge_warehouse
from archives import add, archive
from hashtag_trends import table, tweets
from helpers import T0, by, command, jsonl, post, read, run, run_here, save, v1
from sheets import as_csv, spelt, tweet_id, written
from tweet_tools.analysis.texts import first_letters

WORDS = "The lower town is under water again, so stay away from the old harbour"
ORIGINAL = f"{WORDS} #rain #river"
CUT = f"RT @ann: {WORDS} #rain #ri…"
PLAIN = ["date", "username", "text"]
WITH_IDS = ["id", "date", "username", "text", "retweet_id"]


def trends(*args, **how):
    return run(*args, module="hashtag_trends", **how)


def saved_rows(tmp_path, *rows):
    """Each row is a second, a handle and a text."""
    cells = [[spelt(second), handle, text] for second, handle, text in rows]
    return written(tmp_path / "in", as_csv([PLAIN, *cells]))


def tags_of_retweets(source, **keywords):
    return [" ".join(each["hashtags"]) for each in tweets(source, **keywords) if each["retweet"]]


def with_archive(source):
    """Return a source, its archive, and what that archive prints."""
    store = source.with_name("archive")
    add(store, source)
    return source, store, written(source.with_name("printed"), archive("tweets", store).stdout)


# Finding the original by its words.


@pytest.mark.parametrize(
    "retweet, tags",
    [
        (CUT, "rain river"),
        (f"rt @ANN {WORDS} ... ", "rain river"),
        (f"RT @ann: {WORDS} #rain #ri...", "rain river"),
        (f"RT @ann: {WORDS}<U+2026>", "rain river"),
        ("RT @ann: The lower town is under w…", "rain river"),
        ("RT @ann: The lower town is under…", ""),
        ("RT @ann: …", ""),
        (f"RT @bob: {WORDS} #rain #ri…", "rain"),
        (f"RT @ann: {WORDS} #rain", "rain"),
        (f"RT @ann: {WORDS} #rain #river #mine", "rain river mine"),
        (f"RT @ann: {WORDS} #rain #mud #ri…", "rain mud"),
    ],
)
def test_only_a_cut_retweet_of_twenty_letters_finds_its_original(retweet, tags, tmp_path):
    source = saved_rows(tmp_path, (0, "ann", ORIGINAL), (9, "cy", retweet))
    assert tags_of_retweets(source) == [tags]


@pytest.mark.parametrize("space", ["  ", "\r\n", "\xa0"])
def test_spaces_and_line_ends_do_not_part_a_retweet_from_its_original(space, tmp_path):
    respaced = space + ORIGINAL.replace(" ", space)
    assert tags_of_retweets(saved_rows(tmp_path, (0, "ann", respaced), (9, "cy", CUT))) == [
        "rain river"
    ]
    retweet = "RT @ann:" + respaced[:-9] + "…"
    assert tags_of_retweets(saved_rows(tmp_path, (0, "ann", ORIGINAL), (9, "cy", retweet))) == [
        "rain river"
    ]


def test_ten_japanese_characters_find_an_original(tmp_path):
    text = "広場は水の下にあります川が壁を越えてきました #川"
    cuts = [(length, "cy", f"RT @ann: {text[:length]}…") for length in (9, 10, 15)]
    assert tags_of_retweets(saved_rows(tmp_path, (0, "ann", text), *cuts)) == ["", "川", "川"]


def test_retweet_may_be_cut_at_any_character(tmp_path):
    text = f"{WORDS} &amp; @bob,\nsee https://t.co/Ab1 or pic.twitter.com/x #rain #river"
    cuts = [(9, "cy", f"RT @ann: {text[:length]}…") for length in range(30, len(text))]
    assert set(tags_of_retweets(saved_rows(tmp_path, (0, "ann", text), *cuts))) == {"rain river"}


def test_cut_retweet_belongs_to_the_latest_earlier_tweet(tmp_path):
    endings = {10: "#z", 20: "and no hashtag", 30: "#a"}
    originals = [(second, "ann", f"{WORDS} {ending}") for second, ending in endings.items()]
    retweets = [(second, "cy", f"RT @ann: {WORDS}…") for second in (5, 10, 15, 25, 35)]
    others = [
        (12, "bob", f"{WORDS} #b"),
        (12, "ann", f"{WORDS[:40]} gate, said the mayor of it #c"),
    ]
    shorter = (13, "cy", f"RT @ann: {WORDS[:30]}…")
    source = saved_rows(tmp_path, *retweets, *originals, *others, shorter)
    assert tags_of_retweets(source) == ["", "z", "c", "z", "", "a"]


@pytest.mark.parametrize("seed", range(5))
def test_originals_equal_those_of_a_search_through_all_tweets(seed, tmp_path):
    rng = random.Random(seed)
    words = ["@someone", "harbour", "harbours", "flooding", "https://t.co/a", "&amp;"]
    originals, retweets, expected = [], [], []
    for second in range(400):
        handle = rng.choice(["ann", "bob"])
        if second < 9 or rng.random() < 0.5:
            originals.append((second, handle, " ".join([*rng.choices(words, k=12), f"#t{second}"])))
            continue
        whole, _, _ = rng.choice(originals)[2].partition(" #")
        start = whole[: rng.randrange(1, len(whole))].rstrip()
        retweets.append((second, "cy", f"RT @{handle}: {start}…"))
        fitting = [at for at, by, text in originals if by == handle and text.startswith(start)]
        is_enough = len(first_letters(start)) >= 20
        expected.append(f"t{fitting[-1]}" if fitting and is_enough else "")
    assert tags_of_retweets(saved_rows(tmp_path, *retweets, *originals)) == expected
    assert 20 < expected.count("") < len(expected) - 20


def test_original_is_found_by_a_text_that_only_its_other_copy_has(tmp_path):
    folder = tmp_path / "in"
    listed = [tweet_id(0), spelt(0), "ann", "rain river"]
    written(folder / "listed", as_csv([["id", "date", "username", "hashtags"], listed]))
    rows = [[tweet_id(0), spelt(0), "ann", ORIGINAL], [tweet_id(9), spelt(9), "cy", CUT]]
    written(folder / "texts", as_csv([WITH_IDS[:4], *rows]))
    for source in with_archive(folder):
        assert tags_of_retweets(source) == ["rain river"], source


def test_hashtags_are_taken_before_the_filters(tmp_path):
    source = saved_rows(
        tmp_path, (0, "ann", ORIGINAL), *[(n, f"fan{n}", CUT) for n in (61, 62, 63)]
    )
    for each in with_archive(source):
        assert [row["tweets"] for row in table(each, "hashtag")] == [4, 4]
        assert tags_of_retweets(each, hashtag="river", since=T0 + 60) == ["rain river"] * 3


def test_table_by_text_joins_a_tweet_of_many_mentions_and_its_cut_retweets(tmp_path):
    text = " ".join([*(f"@someone_named_{n}" for n in range(5)), ORIGINAL])
    retweets = [(n, f"fan{n}", f"RT @ann: {text}"[:139] + "…") for n in range(1, 9)]
    (row,) = table(saved_rows(tmp_path, (0, "ann", text), *retweets), "text")
    assert (row["tweets"], row["retweets"], row["text"]) == (9, 8, text)


# Finding it by its id.


def original_and_retweet(tmp_path, original, retweet, original_id=None):
    rows = [[tweet_id(0), spelt(0), "ann", original, ""]]
    rows.append([tweet_id(9), spelt(9), "cy", retweet, original_id or tweet_id(0)])
    return written(tmp_path / "in", as_csv([WITH_IDS, *rows]))


@pytest.mark.parametrize(
    "original, retweet, tags",
    [
        (ORIGINAL, "", "rain river"),
        (ORIGINAL, "RT @ann: Wet #mud", "rain river"),
        ("Wet #rain #flood…", "RT @ann: Wet #Rain #mud", "rain flood mud"),
        ("Wet #rain… https://t.co/a", "RT @ann: Wet #rain #mud #ri…", "rain mud"),
        ("", "RT @ann: Wet #mud", "mud"),
    ],
)
def test_retweet_keeps_its_own_hashtags_only_if_the_original_is_cut(
    original, retweet, tags, tmp_path
):
    for source in with_archive(original_and_retweet(tmp_path, original, retweet)):
        assert tags_of_retweets(source) == [tags], source


def test_retweet_with_a_better_source_keeps_its_hashtags(tmp_path):
    folder = tmp_path / "in"
    written(folder / "table", as_csv([WITH_IDS[:4], [tweet_id(0), spelt(0), "ann", ORIGINAL]]))
    save(folder / "api", by(2, 9, "listed", id=9, retweeted_status={"id": tweet_id(0)}))
    for source in with_archive(folder):
        assert tags_of_retweets(source) == ["listed"], source


def test_archive_knows_which_hashtags_came_only_from_a_text(tmp_path):
    folder = tmp_path / "in"
    written(folder / "table", as_csv([WITH_IDS[:4], [tweet_id(0), spelt(0), "ann", ORIGINAL]]))
    save(folder / "api", by(2, 9, "listed", id=9, text=CUT))
    for source in with_archive(folder):
        assert tags_of_retweets(source) == ["listed"], source


def test_words_do_not_find_a_tweet_with_another_real_id(tmp_path):
    source = original_and_retweet(tmp_path, ORIGINAL, CUT, original_id=tweet_id(-99))
    assert tags_of_retweets(source) == ["rain"]
    source.write_text(source.read_text().replace(tweet_id(0), ""))
    assert tags_of_retweets(source) == ["rain river"]


def test_row_number_of_another_accounts_tweet_is_not_the_original(tmp_path):
    written(tmp_path / "1", as_csv([WITH_IDS, [1, spelt(0), "bob", "Goal #match", ""]]))
    written(tmp_path / "2", as_csv([WITH_IDS, [2, spelt(9), "cy", CUT, 1]]))
    assert tags_of_retweets(tmp_path) == ["rain"]


def test_row_number_that_a_retweet_also_has_names_no_original(tmp_path):
    written(tmp_path / "1", as_csv([WITH_IDS, [1, spelt(0), "ann", "Wet #rain #river", ""]]))
    written(tmp_path / "2", as_csv([WITH_IDS, [2, spelt(9), "cy", "RT @ann: Wet #rain", 1]]))
    assert tags_of_retweets(tmp_path) == ["rain river"]
    written(tmp_path / "3", as_csv([WITH_IDS, [1, spelt(20), "dee", "RT @bob: #goal", 7]]))
    assert tags_of_retweets(tmp_path) == ["rain", "goal"]


@pytest.mark.parametrize("block", [200, 99_999])
def test_table_of_a_stream_forgets_the_originals_that_were_used_longest_ago(
    block, tmp_path, monkeypatch
):
    monkeypatch.setattr("tweet_tools.analysis.retweets.ORIGINALS_KEPT", 2)
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", block)
    a, b, c = (v1(0, tag, id=number) for number, tag in enumerate("abc", 1))
    of_a, of_b = (v1(1, retweeted_status={"id": number}) for number in (1, 2))
    source = save(tmp_path / "in", a, b, of_a, c, of_a, of_b)
    assert [row["top"] for row in table(source, every="1m")] == ["a:3 b:1 c:1"]
    assert tags_of_retweets(source) == ["a", "a", "b"]


def test_filters_do_not_change_what_a_streams_retweet_takes(tmp_path, monkeypatch):
    monkeypatch.setattr("tweet_reader.files.packaging.BLOCK", 100)
    source = save(tmp_path / "in", v1(0, "a b", id=1), *[v1(1, retweeted_status={"id": 1})] * 9)
    assert tags_of_retweets(source, hashtag="a", exclude="a") == ["b"] * 9


# Jetstream's reposts.


POST_URI = "at://did:plc:ann/app.bsky.feed.post/3k"


def event(did, second, kind, subject=POST_URI, operation="create"):
    record = {"subject": {"uri": subject, "cid": "x"}, "createdAt": "2001-01-01T00:00:00Z"}
    collection = f"app.bsky.feed.{kind}"
    commit = {"operation": operation, "collection": collection, "rkey": "3k", "record": record}
    return {"did": did, "time_us": (T0 + second) * 10**6, "kind": "commit", "commit": commit}


def anns_post():
    frame = post(0, "rain river", text=ORIGINAL, langs=["en"]) | {"did": "did:plc:ann"}
    frame["commit"]["rkey"] = "3k"
    return frame


@pytest.fixture
def jetstream(tmp_path):
    """A post and three reposts, of which one comes twice; and two events that are no reposts."""
    reposts = [event(f"did:plc:fan{n}", n, "repost") for n in (1, 2, 3, 3)]
    others = [event("did:plc:cy", 4, "like"), event("did:plc:cy", 5, "repost", operation="delete")]
    return save(tmp_path / "in", anns_post(), *reposts, *others)


def test_repost_is_a_retweet_with_its_originals_hashtags_and_language(jetstream):
    for source in with_archive(jetstream):
        (row,) = table(source, every="1m", lang="en")
        assert (row["tweets"], row["retweets"], row["top"]) == (4, 3, "rain:4 river:4")
        row = next(table(source, "hashtag", lang="en"))
        assert (row["tweets"], row["voices"], row["top_account"]) == (4, 1, "did:plc:ann")
        (row,) = table(source, "text", since=T0 + 1)
        assert (row["tweets"], row["id"], row["text"]) == (3, POST_URI, ORIGINAL)
        assert [tweet["language"] for tweet in tweets(source)] == ["en"] * 4


def test_repost_is_a_link_in_the_archive_and_is_forgotten_with_its_original(jetstream, tmp_path):
    add(store := tmp_path / "archive", jetstream)
    archive("network", store, links := tmp_path / "links.csv")
    assert links.read_text().count(",did:plc:ann,retweeted,1") == 3
    assert "removed tweets: 4" in archive("forget", store, "--id", POST_URI).err


def test_archive_of_the_reader_that_skipped_reposts_reads_the_file_again(jetstream, tmp_path):
    skips_reposts = """
from tweet_tools.store import readings
readings.READER_VERSION = 1
from tweet_tools.archive.from_tweets import TableParser
TableParser.takes_reposts = False"""
    archive("add", store := tmp_path / "archive", jetstream, setup=skips_reposts)
    index = json.loads((store / "index.json").read_text())
    for source in index["sources"].values():
        source["reading"]["reader"] = 1
    (store / "index.json").write_text(json.dumps(index))
    assert "new tweets: 3, now in the archive: 4" in add(store, jetstream)


def test_repost_stays_a_notice_for_the_degree_the_cleaner_and_the_warehouse(jetstream, tmp_path):
    counts = "tweets: 1, late: 0, notices: 6"
    assert counts in read(jetstream)[1].summary()
    assert counts in run(jetstream, "-").err
    assert counts in run(jetstream, "-", module="tweets_cleaned").err
    assert counts in run_here(edge_warehouse, "rollup", tmp_path / "pairs", jetstream)


def test_file_of_only_reposts_is_merged_by_time(tmp_path):
    save(tmp_path / "posts", anns_post(), post(300))
    reposts = [event(f"did:plc:fan{n}", 20 * n, "repost") for n in range(1, 13)]
    save(tmp_path / "a-reposts", *reposts)
    assert tags_of_retweets(tmp_path) == ["rain river"] * 12
    assert "late: 0" in (summary := trends(tmp_path, "--every", "1m").err)
    assert "time order" not in summary


def test_live_stream_of_only_reposts_gets_its_rows_at_once():
    words = command("-", "--every", "1m", module="hashtag_trends")
    with subprocess.Popen(words, stdin=PIPE, stdout=PIPE, bufsize=0) as process:
        process.stdin.write(jsonl(*(event(f"did:plc:{n}", 40 * n, "repost") for n in range(3))))
        for _ in ("header", "row"):
            assert select.select([process.stdout], [], [], 30)[0]
            line = process.stdout.readline()
        assert line.startswith(b"2016-03-24T17:51:00Z,0,0,0.00,0.00,2,2,")


def test_repost_without_its_original_has_the_voice_in_its_address():
    given = jsonl(event("did:plc:cy", 0, "repost"), event("did:plc:dee", 0, "repost", subject=7.5))
    rows = trends("-", "--by", "account", input=given).out.splitlines()
    assert len(rows) == 4 and rows[1].startswith("did:plc:ann,did:plc:ann,0,0,1,")


# Retweets that nobody marked.


SLOGAN = "Everyone to the square at noon #a #b #c #d #e"


def collection(tmp_path, *, copies, own=0, marked=0, text=SLOGAN, author="fan{}"):
    """Ann's tweet is followed by some copies, some tweets of their own, and marked retweets."""
    rows = [(0, "ann", text)]
    rows += [(n + 1, author.format(n), text) for n in range(copies)]
    rows += [(n + 1, f"other{n}", f"{WORDS} for the {n}th time") for n in range(own)]
    rows += [(n + 1, f"marker{n}", "RT @dee: Wet") for n in range(marked)]
    return saved_rows(tmp_path, *rows)


@pytest.mark.filterwarnings("ignore:.*repeat another account")
@pytest.mark.parametrize(
    "shape, retweets",
    [
        ({"copies": 99}, 99),
        ({"copies": 98}, 0),
        ({"copies": 51, "own": 48}, 51),
        ({"copies": 50, "own": 49}, 0),
        ({"copies": 99, "marked": 1}, 100),
        ({"copies": 98, "marked": 1}, 1),
        ({"copies": 99, "text": "Twenty letters are in it"}, 99),
        ({"copies": 99, "text": "Nineteen letters in it"}, 0),
        ({"copies": 99, "author": "ann"}, 0),
        ({"copies": 99, "author": "ANN"}, 0),
    ],
    ids=str,
)
def test_when_repeats_are_taken_for_retweets(shape, retweets, tmp_path):
    assert len(tags_of_retweets(collection(tmp_path, **shape))) == retweets


@pytest.mark.filterwarnings("ignore:.*repeat another account")
def test_first_accounts_own_copy_is_a_retweet_only_after_another_accounts(tmp_path):
    handles = ["ann", "ann", "bob", "ann", *(f"fan{n}" for n in range(99))]
    source = saved_rows(tmp_path, *((n, handle, SLOGAN) for n, handle in enumerate(handles)))
    assert [tweet["retweet"] for tweet in tweets(source, author="ann")] == [False, False, True]


def test_copies_share_a_voice_that_is_nobodys_and_make_no_ring(tmp_path):
    for source in with_archive(collection(tmp_path, copies=150, own=20)):
        with pytest.warns(UserWarning, match="150 of 171 tweets repeat.*--no-infer-retweets"):
            assert not list(table(source, "ring"))
            row = next(table(source, "hashtag"))
            accounts = {row["account"]: row for row in table(source, "account")}
            copies = list(tweets(source, hashtag="a"))
            late = list(tweets(source, since=T0 + 140))
            by_ann = list(tweets(source, author="ann"))
        assert (row["retweets"], row["voices"], row["top_account"]) == (150, 1, None)
        assert len(accounts) == 171 and not any(row["retweeted"] for row in accounts.values())
        assert next(iter(accounts)) == "ann"
        assert {tweet["voice"] for tweet in copies} == {"#text1"}
        assert [tweet["retweet"] for tweet in late + by_ann] == [True] * 11 + [False]


def test_summary_and_graph_file_say_so_and_an_option_turns_the_rule_off(tmp_path):
    source = collection(tmp_path, copies=150)
    summary = trends(source, "--by", "ring").err
    assert "add --no-infer-retweets" in summary and "retweet=(from the text)" in summary
    done = trends(source, "--by", "ring", "--no-infer-retweets")
    assert "\n151,151," in done.out and "infer" not in done.err
    assert next(table(source, "ring", no_infer_retweets=True))["accounts"] == 151
    out = tmp_path / "g.graphml"
    for options, words in ([], "Copies of another"), (["--no-infer-retweets"], "Only marked"):
        run(source, out, *options, module="degree_plot")
        assert words in networkx.read_graphml(out).graph["filters"]


@pytest.mark.filterwarnings("ignore:.*repeat another account")
def test_inferred_retweets_do_not_depend_on_the_order_of_rows(tmp_path):
    rng = random.Random(1)
    rows = [(rng.randrange(3), f"fan{n % 30}", f"{n % 7} {SLOGAN}") for n in range(200)]
    results = set()
    for _ in range(3):
        rng.shuffle(rows)
        results.add(tuple(sorted(map(str, tweets(saved_rows(tmp_path, *rows))))))
    assert len(results) == 1 and "#text7" in str(results)
