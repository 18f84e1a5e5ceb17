"""Guess the columns that hold a tweet's text and its hashtags."""

import re
from functools import cached_property
from operator import attrgetter

from average_degree import Tags
from tweet_reader.columns.column_names import DUPLICATE_SUFFIX, normalised
from tweet_reader.columns.convert.hashtag_columns import hashtags_or_fault
from tweet_reader.columns.convert.time_spellings import is_time
from tweet_reader.columns.guess.column_sample import (
    ABOUT_ANOTHER_TWEET,
    ABOUT_THE_ACCOUNT,
    ABOUT_THE_SEARCH,
    MEANINGLESS,
    Column,
    best_named,
    is_true_of,
    require_agreement,
)
from tweet_reader.columns.guess.guess_ids import follows_author
from tweet_reader.columns.guess.list_counts import MAY_BE_LABELS, ListCounts
from tweet_reader.model.cells import NUMBER, as_text
from tweet_reader.model.hashtags import find_hashtags

# The text is prose, but not a client's name, a label or a biography.


SUGGESTS_TEXT = re.compile(
    r"text|tweet|twit|tuit|toot|content|conteni|conteú|message|mensaj|teks|metin|inhalt"
    r"|\b(body|caption|post|status|comment)s?\b"
)
NEVER_THE_TEXT = re.compile(
    r"descr|\bbio|about|summary|location|name|profile|hashtag|client|\b(tags|source|urls?|links?)\b"
)
LINK = re.compile(r"https?://\S*")
CLIENT = r"<a [^<>]*>[^<>#]*</a>|Twitter (for|Web) [\w ]+|TweetDeck"
NO_TEXT = re.compile(rf"{NUMBER.pattern}|{CLIENT}")
STRUCTURE = re.compile(r""""?(\{u?\\?['"].*\}|\[(u?\\?['"{].*)?\])"?""", re.DOTALL)
WORD = re.compile(r"(?<!\S)(?!http)[^\s@\w]*([^\W\d_]\w*)")
UNSPACED_SCRIPT = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]{5}")  # Thai, Chinese…
MENTION_OR_SHORT_LINK = re.compile(r"(?<!\w)@\w|://t\.co/")
SIGN_OF_TWEET = re.compile(r"(?<!\w)[@#＃]\w|https?://")
HASHTAGS_ALONE = re.compile(r"([#＃]\w+[\s,;|]*)+")
FAR_MORE = 5  # Times.
FEW_WORDS = 3
MANY_WORDS = 6


class TextColumn(Column):
    """A column that may hold the tweets' texts."""

    @cached_property
    def texts(self) -> list[str]:
        """Each row's text, also where a cell holds it encoded or inside a whole tweet."""
        pairs = zip(self.cells, super().texts, strict=True)
        return [spelt and (as_text(cell) or spelt) for cell, spelt in pairs]

    @cached_property
    def hashtags(self) -> list[set[str]]:
        """Each row's hashtags, case-folded."""
        return [set(map(str.casefold, find_hashtags(text))) for text in self.texts]

    @cached_property
    def has_signs(self) -> bool:
        """Whether any cell has a hashtag, a mention or a link."""
        return any(map(SIGN_OF_TWEET.search, self.filled))

    @property
    def shows_tweets(self) -> bool:
        return any(map(shows_tweet, self.filled))

    @cached_property
    def is_prose(self) -> bool:
        """Whether at least half of the filled cells are sentences, or have hashtags."""
        return self.fits(_is_prose, share=0.5)

    @property
    def repeats(self) -> bool:
        """Whether over a fifth of the filled cells repeat an earlier one."""
        return len(set(self.filled)) < 0.8 * len(self.filled)

    @property
    def is_long(self) -> bool:
        return self.fits(lambda text: len(text.split()) >= MANY_WORDS, share=0.5)

    @property
    def is_label(self) -> bool:
        """Whether the cells are labels or links: short or repeated, with no hashtag or mention."""
        if self.fits(LINK.fullmatch):
            return True
        if self.has_signs:
            return False
        if self.is_known_as("text"):
            return not self.is_prose or (self.repeats and not self.is_long)
        return self.repeats


def shows_tweet(text: str) -> bool:
    """Return whether a text has a hashtag, a mention or a link that Twitter has shortened."""
    return bool(find_hashtags(text) or MENTION_OR_SHORT_LINK.search(text))


def _is_prose(text: str) -> bool:
    if NO_TEXT.fullmatch(text) or STRUCTURE.fullmatch(text):
        return False
    if UNSPACED_SCRIPT.search(text) or find_hashtags(text):
        return True
    return len(WORD.findall(text)) >= FEW_WORDS and not is_time(text, None)


def text_fields(columns: list[Column], author: Column | None) -> list[TextColumn]:
    """Return the columns of text. A row's is in the first of them that is filled."""
    known = [TextColumn(each.name, each.cells) for each in columns if each.is_known_as("text")]
    known = [column for column in known if not column.fits(NO_TEXT.fullmatch)]
    known.sort(key=_rank_of)
    unknown = _unknown_prose(columns)
    fields = [column for column in known if not (column.is_mostly_filled and column.is_label)]
    rows = list(zip(*(column.texts for column in fields), strict=True))
    most_have_text = is_true_of(rows, any, share=0.5)
    if not most_have_text:
        signed = [column for column in unknown if column.has_signs or not known]
        if not signed:
            return known
        fields.append(_best_unknown(signed, author))
    require_agreement("text", best_named(fields, "text", SUGGESTS_TEXT), attrgetter("hashtags"))
    main = max(fields, key=lambda column: column.is_mostly_filled)
    others = [column for column in [*fields, *unknown] if column is not main]
    fuller = [column for column in others if _is_fuller(column, than=main)]
    fuller += [column for column in others if _has_the_hashtags(column, of=main)]
    place = fields.index(main)
    return list(dict.fromkeys([*fields[:place], *fuller[:1], *fields[place:]]))


def _rank_of(column: Column) -> int:
    return column.rank("text", SUGGESTS_TEXT)


def may_be_the_text(column: Column) -> bool:
    """Return whether a column's name, which is none of the known ones, allows it to be the text."""
    if column.name_matches(NEVER_THE_TEXT, ABOUT_ANOTHER_TWEET, ABOUT_THE_SEARCH):
        return False
    return column.name_matches(SUGGESTS_TEXT) or not column.name_matches(ABOUT_THE_ACCOUNT)


def _unknown_prose(columns: list[Column]) -> list[TextColumn]:
    """Return the columns that may be the text, although that is not their known name."""
    found = []
    for column in columns:
        if column.is_known_as("text") or not may_be_the_text(column):
            continue
        if column.fits(STRUCTURE.fullmatch, share=0.5):  # As a profile's latest `status` is.
            continue
        candidate = TextColumn(column.name, column.cells)
        if candidate.is_prose and not candidate.is_label:
            found.append(candidate)
    return sorted(found, key=_rank_of)


def _best_unknown(candidates: list[TextColumn], author: Column | None) -> TextColumn:
    """Choose among columns with unknown names. Each test is applied only if some column passes."""

    def is_no_list(column: TextColumn) -> bool:
        return not column.fits(HASHTAGS_ALONE.fullmatch)

    def is_no_biography(column: TextColumn) -> bool:
        return not (author and follows_author(column, author))

    def is_like_tweets(column: TextColumn) -> bool:
        return column.is_long or column.fits(SIGN_OF_TWEET.search, share=0.2)

    def is_fullest(column: TextColumn) -> bool:
        return not any(_is_fuller(other, than=column) for other in candidates)

    def is_well_named(column: TextColumn) -> bool:
        return column.has_signs and _rank_of(column) < MEANINGLESS

    def is_mostly_filled(column: TextColumn) -> bool:
        return column.is_mostly_filled

    tests = is_mostly_filled, is_no_list, is_no_biography, is_like_tweets, is_fullest, is_well_named
    for test in tests:
        candidates = list(filter(test, candidates)) or candidates
    require_agreement("text", candidates, attrgetter("hashtags"))
    return candidates[0]


def _is_fuller(column: TextColumn, *, than: TextColumn) -> bool:
    """Return whether a column has the hashtags that were cut off or cleaned out of another."""
    was_cleaned = not any(than.hashtags)
    gains = []
    for row, (fuller, text) in enumerate(zip(column.texts, than.texts, strict=True)):
        if not fuller or not text:
            continue
        if than.hashtags[row] - column.hashtags[row] and "…" not in text:
            return False
        is_completed = text.count("…") > fuller.count("…") and len(fuller) > len(text)
        if column.hashtags[row] - than.hashtags[row] or is_completed:
            gains.append((was_cleaned or "…" in text) and _shares_words(text, fuller))
    return is_true_of(gains, bool, share=0.8) and not column.fits(HASHTAGS_ALONE.fullmatch)


def _has_the_hashtags(column: TextColumn, *, of: TextColumn) -> bool:
    """Return whether a column has far more hashtags than another. Some scrapers save a tweet's
    heading as `text`, and its words under another name."""
    if _rank_of(column) == MEANINGLESS or not column.is_mostly_filled:
        return False
    own, others = (sum(map(bool, each.hashtags)) for each in (column, of))
    return own > FAR_MORE * others


def _shares_words(text: str, other: str) -> bool:
    """Return whether most words of a text are in another. A stem that a cleaner left counts."""
    return is_true_of(WORD.findall(text.casefold()), other.casefold().__contains__, share=0.6)


# The hashtags are lists of words, but not labels, counts or the search's own keywords.


SUGGESTS_HASHTAGS = re.compile(r"hash ?tag")
OTHER_HASHTAGS = re.compile(r"descr|\bbio|count|\b(n|num|number|has|top|text|without|no)\b")
NOT_THE_HASHTAGS = (OTHER_HASHTAGS, ABOUT_ANOTHER_TWEET, ABOUT_THE_ACCOUNT, ABOUT_THE_SEARCH)


def hashtag_fields(columns: list[Column], text: TextColumn | None) -> list[Column]:
    """Return the columns of hashtags. A row's are in the first of them that tells of any."""
    known = [column for column in columns if column.is_known_as("hashtags")]
    known = [
        column for column in known if not _may_be_labels(column) or _are_hashtags(column, text)
    ]
    # `hashtags.0` and `hashtags.1` may be one list, spread over columns.
    known = [
        column for column in known if not DUPLICATE_SUFFIX.search(column.name) or _has_pair(column)
    ]
    known.sort(key=lambda column: column.rank("hashtags", SUGGESTS_HASHTAGS))
    best = best_named(known, "hashtags", SUGGESTS_HASHTAGS)
    if best:
        require_agreement("hashtags", best, _hashtags_of)
        return known
    unknown = [column for column in columns if _lists_hashtags(column, text)]
    require_agreement("hashtags", unknown, _hashtags_of)
    return known + unknown[:1]


def _entries_of(column: Column) -> list[Tags]:
    lists = map(hashtags_or_fault, column.cells)
    return [entries if type(entries) is tuple else () for entries in lists]


def doubtful_lists(columns: list[Column], used: list[Column]) -> list[Column]:
    """Return the columns for which later rows could overturn the guess of `hashtag_fields`."""
    doubtful = list(filter(_may_be_labels, columns))
    unknown = [column for column in columns if not column.is_known_as("hashtags")]
    if not any(column.filled for column in used):
        return doubtful + list(filter(suggests_hashtags, unknown))
    return doubtful + [column for column in unknown if column in used]


def _may_be_labels(column: Column) -> bool:
    """Return whether a column is called `tags` or `entities`, and has no # in most cells."""
    if normalised(column.name) not in MAY_BE_LABELS:
        return False
    return not column.fits(lambda cell: "#" in cell or "hashtags" in cell, share=0.5)


def _are_hashtags(column: Column, text: TextColumn | None) -> bool:
    texts = text.texts if text else [""] * len(column.cells)
    return ListCounts.of(column.cells, texts).are_hashtags(column.name)


def suggests_hashtags(column: Column) -> bool:
    """Return whether a column's name suggests the tweet's own hashtags."""
    return column.name_matches(SUGGESTS_HASHTAGS) and not column.name_matches(*NOT_THE_HASHTAGS)


def _lists_hashtags(column: Column, text: TextColumn | None) -> bool:
    if column.is_known_as("hashtags") or (text and column.name == text.name):
        return False
    if column.name_matches(*NOT_THE_HASHTAGS):
        return False
    if not column.name_matches(SUGGESTS_HASHTAGS):
        has_sign = any(str(cell).startswith("#") for cell in column.cells)
        if not (has_sign and column.fits(HASHTAGS_ALONE.fullmatch)):
            return False
    return _are_hashtags(column, text)


def _has_pair(column: Column) -> bool:
    return any(len(entries) > 1 for entries in _entries_of(column))


def _hashtags_of(column: Column) -> list[set[str]]:
    return [set(map(str.casefold, entries)) for entries in _entries_of(column)]
