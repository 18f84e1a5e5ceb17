"""When two tweets have the same text: a tweet and its retweets, and copies that were pasted.

Retweets are cut short, and copies differ in their links and mentions. So only the first 60 letters
and digits are compared. Many people write "yes!" by themselves, so a short text is not compared.
"""

from __future__ import annotations

import html
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from tweet_reader.hashtags import RETWEET, as_written, without_links

if TYPE_CHECKING:
    from tweet_reader.tweet import Tweet

COMPARED = 60  # Letters and digits.
FEWEST = 20
MENTION = re.compile(
    r"""
    (?: RT(?<!\wRT)[ ]@ | rt(?<!\wrt)[ ]@ | @(?<!\w@) )  # Each at the start of a word.
    \w+ (?:[.@-]\w+)*                                    # Such as ann, or ann@mas.to.
    """,
    re.VERBOSE | re.ASCII,  # A handle has only ASCII, and Japanese may follow without a space.
)
CUT_LINK = re.compile(r"\bh(?:t|tt|ttps?|ttps?:/?)?(?:…|\.\.\.)$")
ELLIPSES = ("…", "...")


def opening_of(text: str) -> str:
    """Return the letters and digits by which a text is compared.

    >>> opening_of("RT @ann: Rain &amp; hail, @bob! https://t.co/x1 #Wet htt…")
    'rainhailwet'
    """
    text = without_links(_decoded(text))
    if text.endswith(ELLIPSES):
        text = CUT_LINK.sub("", text)
    if "@" in text:
        text = MENTION.sub(" ", text)
    letters_and_digits = filter(str.isalnum, text.casefold())
    return "".join(islice(letters_and_digits, COMPARED))


def _decoded(text: str) -> str:
    return unicodedata.normalize("NFC", html.unescape(as_written(text)))


def _whole_text(tweet: Tweet) -> str:
    """Return all that a tweet says, without a retweet's `RT @name:` and with plain spaces."""
    text = _decoded(tweet.text or "")
    start = RETWEET.match(text)
    if start:
        text = text[start.end() :].removeprefix(":")
    return " ".join(text.split())


def group_by_text(tweets: list[Tweet]) -> list[list[Tweet]]:
    """Return the tweets of each text. They come in time order, and stay so in each group."""
    originals = _originals_by_id(tweets)
    opening = cache(opening_of)  # Retweets repeat their text.
    groups = defaultdict(list)
    for tweet in tweets:
        original = originals.get(tweet.original_id, tweet)  # It has the text that was not cut.
        letters = opening(original.text or "")
        voice = original.voice if len(letters) < FEWEST else None
        groups[letters, voice].append(tweet)
    texts = []
    for (_, voice), group in groups.items():
        if voice is None or len(group) == 1:
            texts.append(group)
        else:
            texts += _split_by_original(group, originals)
    return texts


def _originals_by_id(tweets: list[Tweet]) -> dict[str | None, Tweet]:
    """Return the tweets that some retweet names. A row number of several tweets names none."""
    named = {tweet.original_id for tweet in tweets if tweet.original_id}
    found = [tweet for tweet in tweets if tweet.id in named and not tweet.is_retweet]
    uses = Counter(tweet.id for tweet in found)
    return {tweet.id: tweet for tweet in found if uses[tweet.id] == 1}


def _split_by_original(
    tweets: list[Tweet], originals: dict[str | None, Tweet]
) -> list[list[Tweet]]:
    """Split the tweets that have one voice and one short text into each original and its retweets.

    A retweet that does not name its original's id joins the latest tweet with the same whole text.
    If it was cut short, it joins the latest of all.
    """
    groups: dict[Hashable, list[Tweet]] = defaultdict(list)
    latest: dict[str | None, Hashable] = {}  # The key of a group, by its text; None is any text.
    for tweet in sorted(tweets, key=lambda tweet: (tweet.time, bool(tweet.is_retweet))):
        text = _whole_text(tweet)
        key: Hashable
        if not tweet.is_retweet:
            key = latest[text] = latest[None] = id(tweet)
        elif tweet.original_id in originals:
            key = id(originals[tweet.original_id])
        elif tweet.original_id:
            key = tweet.original_id
        elif text in latest:
            key = latest[text]
        elif text.endswith(ELLIPSES) and latest:
            key = latest[None]
        else:
            key = ("text", text)
        groups[key].append(tweet)
    return list(groups.values())


def example_of(tweets: list[Tweet]) -> Tweet:
    """Return the tweet that shows a text: the earliest that is no retweet, or else the longest."""
    if len(tweets) == 1:  # As most texts have.
        return tweets[0]
    candidates = [tweet for tweet in tweets if not tweet.is_retweet]
    if not candidates:
        longest = max(tweet.text_length for tweet in tweets)
        candidates = [tweet for tweet in tweets if tweet.text_length == longest]
    return min(candidates, key=_order_of_posting)


def _order_of_posting(tweet: Tweet) -> tuple[int, int, str, str]:
    """Within one second, the lower id is the earlier."""
    tweet_id = tweet.id or ""
    return tweet.time, len(tweet_id), tweet_id, tweet.text or ""
