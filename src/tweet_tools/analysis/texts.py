"""When two tweets have the same text: a tweet and its retweets, and copies that were pasted.

Retweets are cut short, and copies differ in their links and mentions. So only the first 60 letters
and digits are compared. Many people write "yes!" by themselves, so a short text is not compared.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import cache
from typing import TYPE_CHECKING

from tweet_reader.hashtags import RETWEET, as_written, decode_entities, without_links

if TYPE_CHECKING:
    from tweet_reader.tweet import Tweet

LETTERS_COMPARED = 60  # Letters and digits.
FEWEST_LETTERS = 20  # A text with fewer is grouped only with its own retweets.
MENTION = re.compile(
    r"""
    (?: RT(?<!\wRT)[ ]@ | rt(?<!\wrt)[ ]@ | @(?<!\w@) )  # Each at the start of a word.
    \w+ (?:[.@-]\w+)*                                    # Such as ann, or ann@mas.to.
    """,
    re.VERBOSE | re.ASCII,  # A handle has only ASCII, and Japanese may follow without a space.
)
CUT_LINK = re.compile(r"\bh(?:t|tt|ttps?|ttps?:/?)?(?:…|\.\.\.)$")
ELLIPSES = ("…", "...")
ASCII_SEPARATORS = bytes(code for code in range(128) if not chr(code).isalnum())
NOT_LETTER_OR_DIGIT = re.compile(r"[\W_]+")


def first_letters(text: str) -> str:
    """Return the letters and digits by which a text is compared.

    >>> first_letters("RT @ann: Rain &amp; hail, @bob! https://t.co/x1 #Wet htt…")
    'rainhailwet'
    """
    text = without_links(_decoded(text))
    if text.endswith(ELLIPSES):
        text = CUT_LINK.sub("", text)
    if "@" in text:
        text = MENTION.sub(" ", text)
    # Most texts have only ASCII between their words, and bytes can drop that much faster.
    text = text.casefold().encode(errors="ignore").translate(None, ASCII_SEPARATORS).decode()
    if not text.isalnum():
        text = NOT_LETTER_OR_DIGIT.sub("", text)
    return text[:LETTERS_COMPARED]


def _decoded(text: str) -> str:
    return unicodedata.normalize("NFC", decode_entities(as_written(text)))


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
    letters_of = cache(first_letters)  # Retweets repeat their text.
    groups = defaultdict(list)
    for tweet in tweets:
        original = originals.get(tweet.original_id, tweet)  # It has the text that was not cut.
        letters = letters_of(original.text or "")
        is_short = len(letters) < FEWEST_LETTERS
        voice = original.voice if is_short else None  # Long texts match whoever wrote them.
        groups[letters, voice].append(tweet)
    texts = []
    for (_, voice), group in groups.items():
        if voice is None or len(group) == 1:
            texts.append(group)
        else:
            texts += _split_by_original(group, originals)
    return texts


def _originals_by_id(tweets: list[Tweet]) -> dict[str | None, Tweet]:
    """Return the retweeted tweets by id. An id that several tweets share is left out."""
    named = {tweet.original_id for tweet in tweets if tweet.original_id}
    found = [tweet for tweet in tweets if tweet.id in named and not tweet.is_retweet]
    uses = Counter(tweet.id for tweet in found)
    return {tweet.id: tweet for tweet in found if uses[tweet.id] == 1}


def _split_by_original(
    tweets: list[Tweet], originals: dict[str | None, Tweet]
) -> list[list[Tweet]]:
    """Split the tweets that have one voice and one short text into each original and its retweets.

    A retweet that does not name its original's id joins the latest tweet with the same whole text.
    If the retweet was cut short, it joins the latest original.
    """
    groups: dict[Hashable, list[Tweet]] = defaultdict(list)
    # The key of an original's group is the identity of its object, because it may have no id.
    latest_by_text: dict[str, int] = {}
    latest_original = None
    for tweet in sorted(tweets, key=lambda tweet: (tweet.time, bool(tweet.is_retweet))):
        text = _whole_text(tweet)
        key: Hashable
        if not tweet.is_retweet:
            key = id(tweet)
            latest_by_text[text] = key
            latest_original = key
        elif tweet.original_id in originals:
            key = id(originals[tweet.original_id])
        elif tweet.original_id:
            key = tweet.original_id
        elif text in latest_by_text:
            key = latest_by_text[text]
        elif text.endswith(ELLIPSES) and latest_original:
            key = latest_original
        else:
            key = ("text", text)
        groups[key].append(tweet)
    return list(groups.values())


def example_of(tweets: list[Tweet]) -> Tweet:
    """Return the tweet to show for a text: the earliest original, or else the longest retweet."""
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
