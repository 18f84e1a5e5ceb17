"""The same tweets give the same tables in every format: whole, split, overlapping and copied."""

import random
from typing import NamedTuple

import pytest

from archives import add, archive
from hashtag_trends import table, tweets
from helpers import T0, entities, iso_time, jsonl, run, v1_time
from sheets import FORMATS as TABLE_FORMATS
from sheets import spelt, tweet_id, written

TOPICS = [["rain", "flood", "river", "mud"], ["vote", "poll", "count"], ["goal", "match", "été"]]
SPAM = ["win", "free", "deal", "cash", "gift", "prize"]


class Post(NamedTuple):
    number: int
    second: int
    author: int
    text: str
    tags: list
    language: str
    original: "Post | None"

    @property
    def handle(self):
        return f"User{self.author}"

    @property
    def author_id(self):
        return str(7000 + self.author)


def random_posts(rng):
    posts = []
    second = 0
    for number in range(1, 241):
        second += rng.choice([0, 0, 1, 7, 20])
        author = rng.randrange(25)
        originals = [post for post in posts if not post.original]
        if originals and rng.random() < 0.3:
            original = rng.choice(originals[-20:])
            start = rng.choice(["RT", "RT", "rt", " RT"])
            text = f"{start} @{original.handle}: {original.text}"
            posts.append(Post(number, second, author, text, original.tags, "en", original))
            continue
        tags = SPAM if rng.random() < 0.05 else rng.sample(rng.choice(TOPICS), rng.randrange(4))
        text = " #".join([f'Note {number}, "as seen" from the bridge', *tags])
        posts.append(Post(number, second, author, text, tags, rng.choice(["en", "de"]), None))
    return posts


IDS = {
    "real ids": lambda post: tweet_id(post.second, serial=post.number),
    "row numbers": lambda post: str(post.number),
    "no ids": lambda post: None,
}


def v1_tweet(post, id_of):
    tweet = {
        "created_at": v1_time(post.second),
        "timestamp_ms": str(1000 * (T0 + post.second)),
        "id_str": id_of(post),
        "user": {"id": int(post.author_id), "screen_name": post.handle},
        "text": post.text,
        "lang": post.language,
        "entities": entities(post.tags),
    }
    if post.original:
        tweet["retweeted_status"] = v1_tweet(post.original, id_of)
    return tweet


def v2_tweet(post, id_of):
    tweet = {
        "created_at": iso_time(post.second),
        "id": id_of(post),
        "author_id": post.author_id,
        "text": post.text,
        "lang": post.language,
        "entities": entities(post.tags, "tag"),
    }
    if post.original and id_of(post):
        tweet["referenced_tweets"] = [{"type": "retweeted", "id": id_of(post.original)}]
    return tweet


def as_v1_stream(posts, id_of):
    return jsonl(*(v1_tweet(post, id_of) for post in posts))


def as_v2_pages(posts, id_of):
    """Newest first, and without the originals, as a search without that expansion gives them."""
    pages = []
    for start in range(0, len(posts), 50):
        some = posts[::-1][start : start + 50]
        users = [{"id": post.author_id, "username": post.handle} for post in some]
        data = [v2_tweet(post, id_of) for post in some]
        pages.append({"data": data, "includes": {"users": users}})
    return jsonl(*pages)


def as_table(save, columns):
    def content(posts, id_of):
        rows = []
        for post in posts[::-1]:
            cells = {
                "id": id_of(post) or "",
                "date": spelt(post.second),
                "user_id": post.author_id,
                "username": post.handle,
                "text": post.text,
                "lang": post.language,
                "retweet_id": (id_of(post.original) if post.original else None) or "",
                "hashtags": " ".join(post.tags),
            }
            rows.append([cells[name] for name in columns])
        return save([columns, *rows])

    return content


USUAL = ["id", "date", "username", "text", "lang"]
FORMATS = {
    "v1.1": as_v1_stream,
    "v2": as_v2_pages,
    "flat JSON": as_table(TABLE_FORMATS["json"], [*USUAL, "user_id"]),
    "CSV": as_table(TABLE_FORMATS["csv"], USUAL),
    "Parquet": as_table(TABLE_FORMATS["parquet"], [*USUAL, "user_id", "retweet_id"]),
    "workbook": as_table(TABLE_FORMATS["workbook"], [*USUAL, "hashtags", "retweet_id"]),
}


def results_of(source):
    return {
        "by window": list(table(source, every="2m")),
        "overlapping windows": list(table(source, every="1m", window="5m")),
        "filtered": list(table(source, every="5m", lang="en", exclude_author="user3")),
        "by hashtag": list(table(source, "hashtag")),
        "by topic": list(table(source, "topic", every="10m")),
        "by ring": list(table(source, "ring")),
        "by text": list(table(source, "text")),
        "baseline": list(table(source, every="5m", baseline=True)),
        "tweets": sorted(map(str, tweets(source))),
    }


def divisions_of(posts, rng):
    """Files are cut between seconds, because identical rows without ids can lie in one second."""
    starts = [n for n in range(20, 220) if posts[n].second > posts[n - 1].second]
    one, two = sorted(rng.sample(starts, 2))
    return {
        "whole": [posts],
        "split": [posts[one:], posts[:one]],
        "overlapping": [posts[one:], posts[:two], posts[one:two]],
    }


@pytest.mark.parametrize("ids", IDS)
@pytest.mark.parametrize("seed", range(2))
def test_every_format_gives_the_same_tables(seed, ids, tmp_path):
    rng = random.Random(seed)
    posts = random_posts(rng)
    expected = results_of(written(tmp_path / "first", as_v1_stream(posts, IDS[ids])))
    assert sum(row["tweets"] for row in expected["by window"]) == len(posts)
    assert sum(row["retweets"] for row in expected["by window"]) > 40
    assert expected["by topic"] and expected["by ring"]
    text_formats = ["v1.1", "v2", "flat JSON", "CSV"]
    for division, parts in divisions_of(posts, rng).items():
        # Each workbook starts a process, so it gets only one of the kinds of id.
        names = [*text_formats, "Parquet", *["workbook"] * (ids == "real ids" and seed == 0)]
        choices = [[name] * len(parts) for name in names]
        choices.append(rng.sample([*text_formats, "Parquet"], len(parts)))
        for number, formats in enumerate(choices):
            folder = tmp_path / f"{division}-{number}"
            for place, (name, part) in enumerate(zip(formats, parts, strict=True)):
                written(folder / str(place), FORMATS[name](part, IDS[ids]))
            assert results_of(folder) == expected, (division, formats)
            is_mixed = formats is choices[-1]
            if division == "whole" and seed == 0 or is_mixed:
                check_archive_of(folder, expected)


# What people and spreadsheets make of a table. Each is how it writes an id, and a time.
EXACT = "%Y-%m-%d %H:%M:%S"
MINUTES = "%Y-%m-%d %H:%M"
DAYS = "%Y-%m-%d"
COPIES = [
    (lambda post: f"{float(IDS['real ids'](post)):.5E}", EXACT),
    (lambda post: IDS["real ids"](post)[:15] + "000", MINUTES),
    (IDS["no ids"], EXACT),
    (IDS["no ids"], MINUTES),
    (IDS["no ids"], DAYS),
    (IDS["row numbers"], MINUTES),
    (IDS["real ids"], MINUTES),
    (IDS["real ids"], DAYS),
]


def as_copy(posts, id_of, time_format, save):
    rows = [
        [id_of(post) or "", spelt(post.second, time_format), post.handle, post.text, post.language]
        for post in posts
    ]
    return save([USUAL, *rows])


def cut_short(post):
    """Return a post whose retweets are cut before its hashtags."""
    if not post.original:
        return post
    words, _, _ = post.text.partition(" #")
    return post._replace(text=words[:-2] + "…", tags=[])


@pytest.mark.parametrize("seed", range(12))
def test_file_beside_its_copies_gives_the_same_tables_in_any_order(seed, tmp_path):
    rng = random.Random(seed)
    posts = random_posts(rng)
    whole = written(tmp_path / "whole", FORMATS["CSV"](posts, IDS["real ids"]))
    expected = results_of(whole)
    posts = list(map(cut_short, posts))
    name = ["v1.1", "v2", "flat JSON", "CSV", "Parquet"][seed % 5]
    contents = [FORMATS[name](posts, IDS["real ids"])]
    alone = results_of(written(tmp_path / "alone", contents[0]))
    assert alone | {"tweets": None} == expected | {"tweets": None}  # Only their texts differ.
    for id_of, time_format in [COPIES[seed % len(COPIES)], *rng.sample(COPIES, 2)]:
        some = rng.sample(posts, rng.choice([100, len(posts)]))
        save = TABLE_FORMATS[rng.choice(["csv", "json", "parquet"])]
        contents.append(as_copy(some, id_of, time_format, save))
    for number in range(2):
        rng.shuffle(contents)
        folder = tmp_path / f"mixed-{number}"
        paths = [written(folder / str(place), each) for place, each in enumerate(contents)]
        assert results_of(paths) == alone
    if seed < 5:
        check_archive_of(folder, alone)


def check_archive_of(folder, expected):
    """The archive must give the same tables, and so must the tweets that it prints."""
    store = folder.with_suffix(".archive")
    for path in sorted(folder.iterdir()):
        add(store, path)
    assert results_of(store) == expected, folder
    printed = archive("tweets", store).stdout
    assert results_of(written(folder.with_suffix(".jsonl"), printed)) == expected, folder
    options = "--every", "20s"
    through_pipe = run("-", *options, module="hashtag_trends", input=printed)
    assert through_pipe.out == run(folder, *options, module="hashtag_trends").out
