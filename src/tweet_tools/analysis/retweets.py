"""What the rest of the input tells about a retweet: its original, or that it is a retweet at all.

A retweet is often cut before its last hashtags, and a repost on Bluesky has no text. So a retweet
takes the hashtags of its original, if the input has that too:

    Stay away from the old harbour road #rain #river       rain, river
    RT @ann: Stay away from the old harbour road #ra…      none of its own, so rain, river
"""

import sys
from bisect import bisect_left, bisect_right
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterator
from copy import copy
from itertools import dropwhile
from operator import attrgetter
from typing import NamedTuple

from average_degree import Tags
from tweet_reader.columns.convert.hashtag_columns import with_written
from tweet_reader.model.duplicates import order_of_posting
from tweet_reader.model.hashtags import FROM_ORIGINAL, FROM_TEXT, HASHTAG_SOURCES, with_plain_spaces
from tweet_reader.model.ids import is_real_id
from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.accounts import Voice, ambiguous_ids, text_key
from tweet_tools.analysis.counts import author_of, count_retweets, time_of
from tweet_tools.analysis.texts import has_enough_letters, is_cut_short, retweeted_words

# What a retweet takes from its original.


def _take_from_original(retweet: Tweet, original: Tweet) -> None:
    """Give a retweet the language that it lacks, and the hashtags unless its own are better."""
    retweet.original = original
    retweet.language = retweet.language or original.language
    source = original.hashtag_source | FROM_ORIGINAL
    if HASHTAG_SOURCES.index(retweet.hashtag_source) > HASHTAG_SOURCES.index(source):
        return
    if _may_lack_hashtags(original):
        retweet.hashtags = _hashtags_of_both(original, retweet)
    else:
        retweet.hashtags = original.hashtags
    retweet.hashtag_source = source


def _may_lack_hashtags(original: Tweet) -> bool:
    """Return whether an original was cut short, or was saved without its text and its entities."""
    text = original.text
    if not text:
        return original.hashtag_source == FROM_TEXT
    before_link, _, _ = text.rpartition(" http")  # Twitter puts a link after the ellipsis.
    return is_cut_short(text) or is_cut_short(before_link)


def _hashtags_of_both(original: Tweet, retweet: Tweet) -> Tags:
    """Return an original's hashtags, and those that only its retweet has. The retweet's text is
    searched again, because an archive has replaced the retweet's hashtags by the original's."""
    known = set(map(str.casefold, original.hashtags))
    own = with_written(retweet.hashtags, retweet.text or "")
    return original.hashtags + tuple(tag for tag in own if tag.casefold() not in known)


# Finding the originals in a whole input.


def complete_retweets(tweets: list[Tweet]) -> None:
    """Give each retweet the hashtags and the language of its original, if the input has that tweet.
    The accounts must have been linked."""
    retweets = [tweet for tweet in tweets if tweet.is_retweet]
    by_id = _originals_by_id(tweets, retweets)
    cut_short = []
    for retweet in retweets:
        original = by_id.get(retweet.original_id)
        # A row number may mean a row of another file, so the account must be the same too.
        if original and (original.has_real_id or original.voice == retweet.voice):
            _take_from_original(retweet, original)
        elif retweet.text and is_cut_short(retweet.text):
            cut_short.append(retweet)
    # If a retweet gives its original's real id, a tweet with another real id is not its original.
    with_real_id = [retweet for retweet in cut_short if _gives_real_id(retweet)]
    if with_real_id:
        _complete_by_words(with_real_id, [tweet for tweet in tweets if not tweet.has_real_id])
    _complete_by_words([retweet for retweet in cut_short if not _gives_real_id(retweet)], tweets)


def _gives_real_id(retweet: Tweet) -> bool:
    return retweet.original_id is not None and is_real_id(retweet.original_id)


def _originals_by_id(tweets: list[Tweet], retweets: list[Tweet]) -> dict[str | None, Tweet]:
    """Return the retweeted tweets by id. An ambiguous id is left out."""
    named = {retweet.original_id for retweet in retweets if retweet.original_id}
    if not named:
        return {}
    found = [tweet for tweet in tweets if tweet.id in named]
    named -= ambiguous_ids(found)
    return {tweet.id: tweet for tweet in found if tweet.id in named and not tweet.is_retweet}


def _complete_by_words(retweets: list[Tweet], tweets: list[Tweet]) -> None:
    """Give each cut retweet the named account's latest earlier tweet that starts with its words."""
    if not retweets or not tweets:
        return
    by_words = defaultdict(list)
    for retweet in retweets:
        words = retweeted_words(retweet.text or "")
        if words:
            by_words[retweet.voice, words].append(retweet)
    index = OriginalsByStart(tweets, wanted=by_words)
    for (account, words), equal_retweets in by_words.items():
        originals = index.starting_with(account, words)
        if not originals or not has_enough_letters(words):
            continue
        for retweet in equal_retweets:
            earlier = bisect_right(originals, retweet.time, key=time_of)
            if earlier:
                _take_from_original(retweet, originals[earlier - 1])


class OriginalText(NamedTuple):
    """An original tweet, and its text with plain spaces."""

    text: str
    tweet: Tweet


text_of = attrgetter("text")
LAST_CHARACTER = chr(sys.maxunicode)


class OriginalsByStart:
    """Looks up the original tweets of an account by the words with which they start."""

    def __init__(self, tweets: list[Tweet], wanted: Collection[tuple[Voice, str]]) -> None:
        """`wanted` has all the accounts and words that will be looked up."""
        # Only an original that is long enough, and has a wanted account and first word, is kept.
        # Most groups then have one. An account that uses a template has many, so they are sorted.
        self.groups: dict[tuple[Voice, str], list[OriginalText]] = {}
        shortest: dict[Voice, int] = {}
        for account, words in wanted:
            self.groups[account, _first_word(words)] = []
            shortest[account] = min(len(words), shortest.get(account, len(words)))
        for tweet in tweets:
            length = None if tweet.is_retweet else shortest.get(tweet.voice)
            if length and tweet.text_length >= length and tweet.text:
                group = self.groups.get((tweet.voice, _first_word(tweet.text)))
                if group is not None:
                    group.append(OriginalText(with_plain_spaces(tweet.text), tweet))
        for group in self.groups.values():
            group.sort(key=text_of)

    def starting_with(self, account: Voice, words: str) -> list[Tweet]:
        """Return the account's tweets that start with some words, in time order."""
        group = self.groups[account, _first_word(words)]
        first = bisect_left(group, words, key=text_of)
        beyond = bisect_left(group, words + LAST_CHARACTER, key=text_of)
        found = [original.tweet for original in group[first:beyond]]
        return sorted(found, key=order_of_posting) if len(found) > 1 else found


def _first_word(text: str) -> str:
    """Return a text's first word, cut to ten characters because Chinese has no spaces to end it."""
    words = text.lstrip()[:10].split()
    return words[0] if words else ""


# Finding the originals in a stream.


ORIGINALS_KEPT = 50_000


class RecentOriginals:
    """The original tweets that a stream has brought so far, by their real ids."""

    def __init__(self) -> None:
        self.by_id = OrderedDict[str, Tweet]()  # The last was posted or retweeted most recently.

    def complete_retweets(self, tweets: list[Tweet], *, limits_memory: bool) -> None:
        """Give each retweet the hashtags and the language of its original, if that came earlier."""
        for tweet in tweets:
            if tweet.original_id and tweet.original_id in self.by_id:
                self.by_id.move_to_end(tweet.original_id)
                _take_from_original(tweet, self.by_id[tweet.original_id])
            elif tweet.hashtags or tweet.language:  # Or else it has nothing to give.
                self.remember(tweet)
            if limits_memory and len(self.by_id) > ORIGINALS_KEPT:
                self.by_id.popitem(last=False)

    def remember(self, tweet: Tweet) -> None:
        if tweet.id and tweet.has_real_id and not tweet.is_retweet:
            self.by_id[tweet.id] = copy(tweet)  # The filters will change the tweet's hashtags.


# Retweets that nobody marked. Some collectors save a retweet with its original's text, and without
# `RT @name`. Most of their tweets then repeat another account's text, which is rare otherwise.


FEWEST_TWEETS = 100
MOST_MARKED = 0.01  # The share of marked retweets must be below this,
FEWEST_REPEATS = 0.5  # and the share of repeats above this.


def infer_retweets(tweets: list[Tweet]) -> int:
    """If a whole input seems to have unmarked retweets, mark them. Return how many there were.

    The copies of a text get one voice. That is no account's, because the earliest copy may be a
    retweet too.
    """
    if len(tweets) < FEWEST_TWEETS or count_retweets(tweets) >= MOST_MARKED * len(tweets):
        return 0
    enough = FEWEST_REPEATS * len(tweets)
    if len({tweet.text for tweet in tweets}) >= len(tweets) - enough:  # Then too few are repeated.
        return 0
    copied_texts = _copied_texts(tweets)
    repeats = [tweet for copies in copied_texts for tweet in _repeats_among(copies)]
    if len(repeats) <= enough:
        return 0
    for tweet in repeats:
        tweet.is_retweet = True
    for number, copies in enumerate(copied_texts, 1):
        voice = text_key(number)
        for tweet in copies:
            tweet.voice = voice
    return len(repeats)


def _copied_texts(tweets: list[Tweet]) -> list[list[Tweet]]:
    """Return the copies of each text that several accounts posted, unless it is too short to be
    compared. The texts and their copies are in the order of posting."""
    by_text = defaultdict(list)
    for tweet in tweets:
        if tweet.text and tweet.author and not tweet.is_retweet:
            by_text[tweet.text].append(tweet)
    copied = []
    for text, copies in by_text.items():
        has_several_authors = len(set(map(author_of, copies))) > 1
        if has_several_authors and has_enough_letters(text):
            copied.append(sorted(copies, key=order_of_posting))
    return sorted(copied, key=lambda copies: order_of_posting(copies[0]))


def _repeats_among(copies: list[Tweet]) -> Iterator[Tweet]:
    """Return the copies of a text that came after another account's."""
    first_author = copies[0].author
    return dropwhile(lambda tweet: tweet.author == first_author, copies)
