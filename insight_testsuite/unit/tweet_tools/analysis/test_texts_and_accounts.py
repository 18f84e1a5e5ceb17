"""`--by text`, `--by account`, `--top`, and the filters that pick hashtags and accounts."""

import csv
import io
import itertools
import random
import unicodedata
from collections import Counter
from typing import NamedTuple

import pytest

from hashtag_trends import table, tweets, windows
from helpers import T0, by, jsonl, on_terminal, run, save, v1
from talks import planted_talk, random_talk, spelt
from tweet_tools.analysis.texts import first_letters, has_enough_letters

LONG = "The river has come over the wall at the old harbour and the square is under water"


def trends(*args, **how):
    return run(*args, module="hashtag_trends", **how)


class Written(NamedTuple):
    """What is true of an invented tweet."""

    time: int
    id: str
    text: str
    tags: list
    author: int
    source: int  # Whose words it carries.
    is_retweet: bool
    group: object  # The same for the tweets of one text.


def user(number):
    return {"id": number, "screen_name": f"User{number}"}


def disguised(rng, sentence):
    """Return a copy of a sentence that differs only in what does not count."""
    words = [rng.choice([word, word.upper(), word + ","]) for word in sentence.split()]
    noise = ["@some_one", f"https://t.co/x{rng.randrange(99)}", "&amp;", "🌧", "\n", "<U+2764>"]
    for extra in rng.sample(noise, rng.randrange(3)):
        words.insert(rng.randrange(len(words)), extra)
    return " ".join(words)


def random_writing(rng):
    """Return records, and what is true of each."""
    sentences = [f"{name} {LONG}" for name in ("Now", "Again", "Überall")]
    sentences += ["Twenty letters are in it", "Twenty letters are in us"]
    records, truth = [], []
    for number in range(1, 400):
        second, author = number * 2 - rng.randrange(2), rng.randrange(1, 30)
        originals = [tweet for tweet in truth if not tweet.is_retweet]
        tags, more, source = rng.sample("abcde", rng.randrange(3)), {}, author
        if originals and rng.random() < 0.5:
            original = rng.choice(originals)
            source, group, tags = original.author, original.group, original.tags
            text = f"RT @User{source}: {original.text}"
            is_cut = len(text) > 140
            text = text[:139] + "…" if is_cut else text
            if isinstance(group, int) or is_cut or rng.random() < 0.5:
                more = {"retweeted_status": {"id": original.id}}
        elif rng.random() < 0.3:
            text, group = rng.choice(["yes!", "Nineteen letters in it"]), number
        else:
            group = rng.choice(sentences)
            text = disguised(rng, group + f" ending {number}" * (LONG in group))
        is_retweet = text.startswith("RT")
        records.append(v1(second, tags, id=number, user=user(author), text=text, **more))
        tweet = Written(T0 + second, str(number), text, tags, author, source, is_retweet, group)
        truth.append(tweet)
    gone = {tweet.id for tweet in truth if tweet.author < 4 and isinstance(tweet.group, int)}
    gone |= {tweet.id for tweet in truth if tweet.author == 4 and not tweet.is_retweet}
    needed = {record["retweeted_status"]["id"] for record in records if "…" in record["text"]}
    kept = [place for place, tweet in enumerate(truth) if tweet.id not in gone - needed]
    return [records[place] for place in kept], [truth[place] for place in kept]


def leading(counts):
    return sorted(counts, key=lambda name: (-counts[name], name))


def times_and_hashtags(some, most=None):
    return {
        "first": spelt(min(tweet.time for tweet in some)),
        "last": spelt(max(tweet.time for tweet in some)),
        "hashtags": " ".join(leading(Counter(tag for t in some for tag in t.tags))[:most]),
    }


def text_rows(some, whole):
    rows = []
    for group in {tweet.group for tweet in some}:
        same = [tweet for tweet in some if tweet.group == group]
        everywhere = [tweet for tweet in whole if tweet.group == group]
        originals = [tweet for tweet in everywhere if not tweet.is_retweet]
        example = originals[0] if originals else max(everywhere, key=lambda t: len(t.text))
        rows.append(
            {
                "tweets": len(same),
                "retweets": sum(tweet.is_retweet for tweet in same),
                "writers": len({tweet.author for tweet in same if not tweet.is_retweet}),
                "top_account": leading(Counter(f"User{tweet.source}" for tweet in same))[0],
                **times_and_hashtags(same),
                "id": example.id,
                "text": example.text,
            }
        )
    return sorted(rows, key=lambda row: (-row["tweets"], row["first"]))


def account_rows(some, _):
    rows = []
    for account in {tweet.author for tweet in some} | {tweet.source for tweet in some}:
        own = [tweet for tweet in some if tweet.author == account]
        of_it = [tweet for tweet in some if tweet.is_retweet and tweet.source == account]
        rows.append(
            {
                "account": f"User{account}",
                "id": str(account),
                "tweets": len(own),
                "retweets": sum(tweet.is_retweet for tweet in own),
                "retweeted": len(of_it),
                **times_and_hashtags(own or of_it, most=3),
            }
        )

    def rank(row):
        return row["retweets"] - row["tweets"] - row["retweeted"], -row["tweets"], row["account"]

    return sorted(rows, key=rank)


@pytest.mark.parametrize("kind, rows_of", [("text", text_rows), ("account", account_rows)])
@pytest.mark.parametrize("seed", range(6))
def test_every_column_equals_brute_force(seed, kind, rows_of, tmp_path):
    records, truth = random_writing(random.Random(seed))
    source = save(tmp_path / "in", *records, *records[::7])
    order = ["file", "time"][seed % 2]
    assert list(table(source, kind, order=order)) == rows_of(truth, truth)
    assert list(table(source, kind, top=3)) == rows_of(truth, truth)[:3]
    step, window, top = [(60, 60, None), (30, 100, 2), (120, 20, None)][seed % 3]
    expected = []
    for end in range((T0 // step + 1) * step, truth[-1].time + step + 1, step):
        within = [tweet for tweet in truth if end - window <= tweet.time < end]
        span = {"start": spelt(end - window), "time": spelt(end)}
        expected += [span | row for row in rows_of(within, truth)[:top]]
    assert list(table(source, kind, step, window, top=top, order=order)) == expected


def sizes_of_texts(tmp_path, *said):
    """Each is an author's number and a text."""
    records = [v1(n, user=user(author), text=text) for n, (author, text) in enumerate(said)]
    return [row["tweets"] for row in table(save(tmp_path / "in", *records), "text")]


@pytest.mark.parametrize(
    "one, other, is_same",
    [
        ("x" * 60 + "a", "x" * 60 + "b", True),
        ("x" * 59 + "a", "x" * 59 + "b", False),
        ("x" * 20, "X" * 20 + "!", True),
        ("x" * 19, "x" * 19, False),
        ("नदी का पानी पुल के ऊपर है आज", "नदी का पानी पुल के ऊपर है आज!", True),
        ("नदी का पानी पुल के ऊपर है आज", "नदी की पानी पुल के ऊपर है आज", False),
        ("น้ำท่วมที่นี่อีกแล้ววันนี้", "น้ำท่วมที่นี่อีกแล้ววันนี้ ❤️", True),
        ("河水已经漫过了旧码头", "河水已经漫过了旧码头。", True),
        ("川のみずがアふれたよー", "川のみずがアふれたよー", True),
        ("河水已经漫过旧码头", "河水已经漫过旧码头", False),
        (LONG, f"RT @a: rt @b: {LONG}", True),
        (f"START @a start @b {LONG}", f"Start start {LONG}", True),
        ("Café in der Straße am Hafen", "CAFE\u0301 IN DER STRASSE AM HAFEN", True),
        ("Café in der Straße am Hafen", "Caf<U+00E9> in der Stra&szlig;e\\nam Hafen", True),
        ("The square is under water", "The square is under water pic.twitter.com/a1", True),
        ("The square is under water https://t.co/a", "RT @a: The square is under water ht…", True),
        ("@ann@mas.to The square is under water", "@b.bsky.social The square is under water", True),
        (
            "@ann広場は水の下にあります川が壁を越えてきました",
            "広場は水の下にあります川が壁を越えてきました",
            True,
        ),
        (
            "Write to ann@example.org for the sandbags",
            "Write to ann@other.org for the sandbags",
            False,
        ),
    ],
)
def test_which_texts_are_the_same(one, other, is_same, tmp_path):
    assert sizes_of_texts(tmp_path, (1, one), (2, other)) == ([2] if is_same else [1, 1])


def test_short_text_goes_only_with_its_own_retweets(tmp_path):
    twice = [(1, "yes!"), (5, "RT @User1: yes!"), (1, "yes!"), *[(6, "RT @user1: yes!")] * 3]
    assert sizes_of_texts(tmp_path, *twice, (2, "yes!"), (7, "RT @User9: yes!")) == [4, 2, 1, 1]
    links = [(2, f"RT @User1: Look https://t.co/{name}") for name in "aab"]
    assert sizes_of_texts(tmp_path, *links) == [2, 1]
    cut = [(1, "Look https://t.co/abcdef"), (2, "RT @User1: Look https://t.co/a…")]
    assert sizes_of_texts(tmp_path, *cut) == [2]


def test_retweet_that_names_its_original_joins_it_whatever_is_left_of_its_text(tmp_path):
    texts = ["", "RT @a: " + LONG[:40] + "…"]
    retweets = [by(2, 1, "", text=text, retweeted_status={"id": 5}) for text in texts]
    (row,) = table(save(tmp_path / "in", by(1, 0, "", id=5, text=LONG), *retweets), "text")
    assert (row["tweets"], row["writers"], row["id"], row["text"]) == (3, 1, "5", LONG)


def test_row_number_of_two_tweets_does_not_choose_between_them(tmp_path):
    originals = by(1, 1, "", id=5, text=LONG), by(2, 2, "", id=5, text="Not so: " + LONG)
    retweet = by(3, 3, "", text="RT @a: " + LONG, retweeted_status={"id": 5})
    first, _ = table(save(tmp_path / "in", *originals, retweet), "text")
    assert (first["tweets"], first["text"]) == (2, LONG)


def test_text_without_its_original_is_shown_by_the_longest_retweet(tmp_path):
    texts = [f"RT @a: {LONG}"[:length] for length in (84, 88, 86)]
    source = save(tmp_path / "in", *(v1(n, id=n, text=text) for n, text in enumerate(texts, 1)))
    (row,) = table(source, "text")
    assert (row["id"], row["text"], row["top_account"], row["writers"]) == (
        "2",
        texts[1],
        "a",
        None,
    )


def test_account_that_is_only_retweeted_has_a_row(tmp_path):
    source = save(tmp_path / "in", by(7, 0, "a", text="RT @Mayor: #a"))
    times = "2016-03-24T17:50:00Z,2016-03-24T17:50:00Z"
    assert trends(source, "--by", "account").out.splitlines() == [
        "account,id,tweets,retweets,retweeted,first,last,hashtags",
        f"Mayor,,0,0,1,{times},a",
        f"7,7,1,1,0,{times},a",
    ]


def test_texts_stay_text_in_a_file_and_on_a_terminal(tmp_path):
    texts = ['=SUM(1,"2")', "two\r\nlines \x1b[2J", "half \ud83d"]
    source = save(tmp_path / "in", *(v1(n, text=text) for n, text in enumerate(texts)))
    trends(source, "--by", "text", "-o", out := tmp_path / "t.csv")
    header, *rows = csv.reader(io.StringIO(out.read_bytes().decode(), newline=""))
    assert ",".join(header) == "tweets,retweets,writers,top_account,first,last,hashtags,id,text"
    assert [row[-1] for row in rows] == ["'" + texts[0], texts[1], r"half \ud83d"]
    lines = on_terminal(source, "--by", "text", "--quiet", module="hashtag_trends").splitlines()
    assert len(lines) == 4 and lines[2].endswith(r"two lines \u001b[2J")


@pytest.mark.parametrize("options", ["text", "account", "text --every 1m", "account --every 1m"])
def test_saved_table_is_replaced_and_is_never_taken_for_tweets(options, tmp_path):
    source = save(tmp_path / "crawl/in.jsonl", *random_writing(random.Random(0))[0])
    out = tmp_path / "crawl/table.csv"
    for _ in range(2):
        trends(source, "-o", out, "--by", *options.split())
    assert trends(out.parent, "--by", *options.split()).out == out.read_bytes().decode()
    assert len(list(out.parent.iterdir())) == 2
    assert "table of results" in trends(out, status=1).err


@pytest.mark.parametrize("kind, role", [("text", "text"), ("account", "author")])
def test_table_needs_its_field(kind, role, tmp_path):
    (source := tmp_path / "t.csv").write_text("date,hashtags\n2016-03-24 17:50:00,a b\n")
    refusal = trends(source, "--by", kind, status=1)
    assert f"--column {role}=NAME" in refusal.err and refusal.out == ""
    assert trends("-", "--by", kind, input=b"").out.count("\n") == 1


@pytest.mark.parametrize("kind", ["hashtag", "topic"])
def test_top_keeps_the_first_rows_of_each_window(kind, tmp_path):
    source = save(tmp_path / "in", *planted_talk(random.Random(0)).records)
    lines = trends(source, "--by", kind, "--every", "1h").out.splitlines()
    by_window = itertools.groupby(lines, key=lambda line: line.split(",")[0])
    expected = [line for _, some in by_window for line in list(some)[:2]]
    assert trends(source, "--by", kind, "--every", "1h", "--top", 2).out.splitlines() == expected


@pytest.mark.parametrize(
    "options, cure",
    [("--top 3", "--by text"), ("--by text --baseline", "leave out --by"), ("--top 0", "than 0")],
)
def test_options_that_do_not_go_together_are_refused(options, cure):
    assert cure in trends("-", *options.split(), input=b"", status=2).err


@pytest.mark.parametrize(
    "wrong",
    [
        {"top": 3},
        {"by": "text", "top": 0},
        {"baseline": "no"},
        {"baseline": True, "samples": 18},
        {"no_infer_retweets": "no"},
        {"hashtag": ""},
    ],
)
def test_wrong_keywords_are_refused_at_once(wrong, tmp_path):
    with pytest.raises(ValueError):
        table(tmp_path, **wrong)


# --hashtag and --author.


@pytest.mark.parametrize(
    "options, count, top",
    [
        ("--hashtag #RAIN", 2, "rain:2 a:1 b:1"),
        ("--hashtag rain --hashtag sun", 3, "rain:2 a:1 b:1 sun:1"),
        ("--hashtag rain --exclude rain", 2, "a:1 b:1"),
        ("--hashtag Rain --match-case", 1, "Rain:1 b:1"),
        ("--hashtag Rain --ignore-case", 2, "rain:2 a:1 b:1"),
        ("--author 1 --author 3", 2, "a:1 rain:1 sun:1"),
        ("--author 1 --author 3 --hashtag rain", 1, "a:1 rain:1"),
        ("--author 1 --author 3 --exclude-author 1", 1, "sun:1"),
    ],
)
def test_filters_that_pick(options, count, top):
    given = jsonl(by(1, 0, "rain a"), by(2, 1, "Rain b"), by(3, 2, "sun"), by(4, 3, "rainy"))
    done = trends("-", "--every", "1m", *options.split(), input=given)
    (row,) = csv.DictReader(io.StringIO(done.out))
    assert (int(row["tweets"]), row["top"]) == (count, top)
    assert "matched no tweet" not in done.err


@pytest.mark.parametrize("order", ["file", "time"])
@pytest.mark.parametrize("names", ["3", ["1", "2"]])
def test_author_keeps_what_exclude_author_drops(names, order, tmp_path):
    records, _ = random_talk(random.Random(1))
    source = save(tmp_path / "in", *records)
    kept = [tweet["id"] for tweet in tweets(source, author=names, order=order)]
    rest = [tweet["id"] for tweet in tweets(source, exclude_author=names, order=order)]
    assert len(kept) > 20
    assert sorted(map(int, kept + rest)) == [record["id"] for record in records]


def test_name_that_matches_nothing_is_pointed_out(tmp_path):
    source = save(tmp_path / "in", v1(0, "a", user=user(1)))
    with pytest.warns(UserWarning) as said:
        assert len(list(windows(source, hashtag=["a", "b"], author=["@user1", "bob"]))) == 1
    assert [str(each.message) for each in said] == [
        "--hashtag matched no tweet: b",
        "--author matched no tweet: bob",
    ]
    without_authors = save(tmp_path / "in", v1(0, "a"))
    assert "--author ann needs" in trends(without_authors, "--author", "ann", status=1).err


def test_texts_are_compared_by_the_letters_digits_and_marks_of_every_script():
    for first in range(0, 0x20000, 16):
        text = " ".join(map(chr, range(first, first + 16)))
        folded = unicodedata.normalize("NFC", text).casefold()
        kept = [sign for sign in folded if sign.isalnum() or unicodedata.category(sign)[0] == "M"]
        expected = [sign for sign in kept if sign not in "\ufe0e\ufe0f\u20e3"]  # Those of emoji.
        letters = first_letters(text)
        assert list(dict.fromkeys(letters)) == list(dict.fromkeys(expected)), hex(first)
        if first < 0x3000:  # No character below this is Chinese or Japanese, so none is doubled.
            assert letters == "".join(expected), hex(first)


def test_plain_words_are_enough_letters_only_if_all_rules_agree():
    rng = random.Random(1)
    words = ["RT @ann:", "rt @b", "RT", "rain", "Überall", "<a title x>", "</b>", "t.co/a", "ht…"]
    for _ in range(3000):
        text = " ".join(rng.choices(words, k=rng.randrange(12)))
        assert has_enough_letters(text) == (len(first_letters(text)) >= 20), text
