"""When two tweets have the same text: a tweet and its retweets, and copies that were pasted.

Retweets are cut short, and copies differ in their links and mentions. So only the first 60 letters
and digits are compared. Many people write "yes!" by themselves, so a short text is not compared.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache

from tweet_reader.model.batch import Batch
from tweet_reader.model.duplicates import order_of_posting
from tweet_reader.model.hashtags import (
    RETWEET,
    as_written,
    decode_entities,
    has_marks,
    with_plain_spaces,
    without_links,
)
from tweet_reader.model.tweet import Tweet, TweetParser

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
ELLIPSES = ("…", "...", "<U+2026>")  # R writes the last.
CHINESE_OR_JAPANESE = ("CJK ", "IDEOGRAPHIC ", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA")


class LetterTable(dict[int, str]):
    """A table for `str.translate` that keeps letters, digits and marks such as Hindi's vowel signs.

    It doubles a Chinese or Japanese character, which says about as much as two letters.
    """

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if not character.isalnum() and not has_marks(character):
            self[code] = ""
        elif unicodedata.name(character, "").startswith(CHINESE_OR_JAPANESE):
            self[code] = 2 * character
        else:
            self[code] = character
        return self[code]


ONLY_LETTERS = LetterTable()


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
    return text.casefold().translate(ONLY_LETTERS)[:LETTERS_COMPARED]


def has_enough_letters(text: str) -> bool:
    """Return whether a text is long enough that nobody is likely to write it again by chance."""
    # A shortcut: most texts have enough in their plain words, unless those may be HTML or `RT`.
    is_plain_text = "<" not in text and "RT @" not in text and "rt @" not in text
    plain_words = filter(str.isalpha, text.split())
    if is_plain_text and sum(map(len, plain_words)) >= FEWEST_LETTERS:
        return True
    return len(first_letters(text)) >= FEWEST_LETTERS


def is_cut_short(text: str) -> bool:
    return text.rstrip().endswith(ELLIPSES)


def retweeted_words(text: str) -> str:
    """Return what a retweet that was cut short has of its original's text.

    >>> retweeted_words("RT @ann: Rain and hail ...")
    'Rain and hail'
    """
    words = _without_retweet_mark(text).rstrip()
    for ellipsis in ELLIPSES:
        words = words.removesuffix(ellipsis)
    return with_plain_spaces(words)


def _without_retweet_mark(text: str) -> str:
    mark = RETWEET.match(text)
    return text[mark.end() :].removeprefix(":") if mark else text


def _decoded(text: str) -> str:
    return unicodedata.normalize("NFC", decode_entities(as_written(text)))


def searchable(text: str) -> str:
    r"""Return a text as --contains compares it: decoded, in lower case, and on one line.

    >>> searchable("Q&amp;A on\nSTRASSE") == searchable("q&a on Straße")
    True
    """
    return _decoded(text).casefold().replace("\r\n", " ").replace("\n", " ")


def _whole_text(tweet: Tweet) -> str:
    """Return all that a tweet says, without a retweet's `RT @name:` and with plain spaces."""
    return with_plain_spaces(_without_retweet_mark(_decoded(tweet.text or "")))


def group_by_text(tweets: list[Tweet]) -> list[list[Tweet]]:
    """Return the tweets of each text. They come in time order, and stay so in each group.

    A `LettersParser` must have read the tweets.
    """
    long_texts = defaultdict(list)  # Long texts match even if their authors differ.
    short_texts = defaultdict(list)
    for tweet in tweets:
        original = tweet.original or tweet  # The original has the whole text.
        letters = original.first_letters or ""
        if len(letters) >= FEWEST_LETTERS:
            long_texts[letters].append(tweet)
        else:
            short_texts[letters, original.voice].append(tweet)
    texts = list(long_texts.values())
    for group in short_texts.values():
        texts += _split_by_original(group) if len(group) > 1 else [group]
    return texts


def _split_by_original(tweets: list[Tweet]) -> list[list[Tweet]]:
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
        elif tweet.original:
            key = id(tweet.original)
        elif tweet.original_id:
            key = tweet.original_id
        elif text in latest_by_text:
            key = latest_by_text[text]
        elif is_cut_short(text) and latest_original:
            key = latest_original
        else:
            key = ("text", text)
        groups[key].append(tweet)
    return list(groups.values())


def example_of(tweets: list[Tweet]) -> Tweet:
    """Return the tweet to show for a text: the earliest original, or else the longest retweet."""
    if len(tweets) == 1 and tweets[0].text:  # As most texts have.
        return tweets[0]
    candidates = [tweet for tweet in tweets if not tweet.is_retweet]
    if not candidates:
        longest = max(tweet.text_length for tweet in tweets)
        candidates = [tweet for tweet in tweets if tweet.text_length == longest]
    example = min(candidates, key=order_of_posting)
    if not example.text and example.original:  # A repost, whose original was filtered out.
        return example.original
    return example


_cached_first_letters = lru_cache(maxsize=1000)(first_letters)  # Retweets repeat their text.


@dataclass(frozen=True)
class LettersParser(TweetParser):
    """Also finds each tweet's `first_letters`, so that the worker processes share that work."""

    def finish(self, batch: Batch) -> Batch:
        for tweet in batch.rows:
            if tweet.text is not None:
                tweet.first_letters = _cached_first_letters(tweet.text)
        return super().finish(batch)
