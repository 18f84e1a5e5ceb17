"""Apply the user's filters, and notice those that match no tweet or lack their field."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import compress
from operator import attrgetter, not_
from typing import NamedTuple

from average_degree import END_OF_TIME, Failure
from tweet_reader.model.batch import Batch
from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.accounts import Accounts, account_of, handle_key
from tweet_tools.analysis.counts import tags_of
from tweet_tools.analysis.filters import Filters, without_sign
from tweet_tools.analysis.rings import LEAST_HASHTAGS
from tweet_tools.analysis.texts import searchable


class Selection:
    """Applies the filters, and remembers which of their values have matched some tweet."""

    def __init__(self, filters: Filters) -> None:
        self.filters = filters
        self.wanted_tags = NamedHashtags(filters.hashtag, match_case=filters.match_case)
        self.excluded_tags = NamedHashtags(filters.exclude, match_case=False)
        self.wanted_texts = SearchedTexts(filters.contains)
        self.wanted_languages = NamedLanguages(filters.languages)
        self.wanted_accounts = NamedAccounts(filters.author)
        self.unwanted_accounts = NamedAccounts(filters.exclude_author)
        self.has_tweets = False
        self.has_tweets_in_period = False
        self.has_retweets = False
        self.has_too_many_hashtags = False

    def apply(self, tweets: list[Tweet], *, is_whole_input: bool) -> list[Tweet]:
        """Return the tweets that pass, with their hashtags changed to those that are to count."""
        self.has_tweets |= bool(tweets)
        self.excluded_tags.look_for_unmatched(tweets)
        verdicts = list(self.verdicts_on(tweets, is_whole_input))
        if verdicts:
            passes = map(all, zip(*verdicts, strict=True))
            tweets = list(compress(tweets, passes))
        self.change_hashtags(tweets)
        return tweets

    def verdicts_on(self, tweets: list[Tweet], is_whole_input: bool) -> Iterator[Iterable[bool]]:
        """Yield for each filter which tweets pass. Each sees every tweet, and learns from it."""
        if self.filters.since is not None or self.filters.until is not None:
            yield self.are_in_period(tweets)
        if self.wanted_tags.names:
            yield map(self.wanted_tags.matches, tweets)
        if self.wanted_texts.names:
            yield map(self.wanted_texts.matches, tweets)
        if self.wanted_languages.names:
            yield self.wanted_languages.match_all(tweets)
        if self.wanted_accounts.names:
            yield self.wanted_accounts.match_all(tweets, is_whole_input)
        if self.unwanted_accounts.names:
            yield map(not_, self.unwanted_accounts.match_all(tweets, is_whole_input))
        if self.filters.no_retweets:
            yield self.are_originals(tweets)
        if self.filters.max_hashtags is not None:
            yield self.have_at_most(self.filters.max_hashtags, tweets)

    def are_in_period(self, tweets: list[Tweet]) -> list[bool]:
        since = self.filters.since or 0
        until = END_OF_TIME if self.filters.until is None else self.filters.until
        verdicts = [since <= tweet.time < until for tweet in tweets]
        self.has_tweets_in_period |= any(verdicts)
        return verdicts

    def are_originals(self, tweets: list[Tweet]) -> list[bool]:
        verdicts = [not tweet.is_retweet for tweet in tweets]
        self.has_retweets |= not all(verdicts)
        return verdicts

    def have_at_most(self, hashtags: int, tweets: list[Tweet]) -> list[bool]:
        verdicts = [not self.has_over(hashtags, tweet) for tweet in tweets]
        self.has_too_many_hashtags |= not all(verdicts)
        return verdicts

    def change_hashtags(self, tweets: list[Tweet]) -> None:
        """Apply --ignore-case, --long-list and --exclude, which drop no tweet."""
        long_list = self.filters.long_list
        if self.filters.ignore_case:
            for tweet in filter(tags_of, tweets):
                tweet.hashtags = tuple(dict.fromkeys(map(str.casefold, tweet.hashtags)))
        if long_list:
            for tweet in tweets:
                if len(tweet.hashtags) >= long_list:  # Few are, and this test is quicker.
                    tweet.is_long_list = self.has_over(long_list - 1, tweet)
        if self.excluded_tags.names:
            for tweet in filter(tags_of, tweets):
                self.remove_excluded(tweet)

    def remove_excluded(self, tweet: Tweet) -> None:
        tags = tweet.hashtags
        excluded = self.excluded_tags.asked
        tweet.hashtags = tuple([tag for tag in tags if tag.casefold() not in excluded])
        if len(tags) >= LEAST_HASHTAGS:
            tweet.excluded_hashtags = tuple(excluded.intersection(map(str.casefold, tags)))

    def has_over(self, hashtags: int, tweet: Tweet) -> bool:
        if len(tweet.hashtags) <= hashtags:
            return False
        return self.filters.match_case or len(set(map(str.casefold, tweet.hashtags))) > hashtags

    def warnings(self) -> Iterator[str]:
        """Yield a line for each filter with a value that matched no tweet, and may be a mistake."""
        unmatched_by_option = {
            "--hashtag": self.wanted_tags.unmatched(),
            "--exclude": self.excluded_tags.unmatched(),
            "--contains": list(map(repr, self.wanted_texts.unmatched())),
            "--author": self.wanted_accounts.unmatched(),
            "--exclude-author": self.unwanted_accounts.unmatched(),
        }
        for option, names in unmatched_by_option.items():
            if names:
                yield f"{option} matched no tweet: {' '.join(names)}"
        if codes := self.wanted_languages.unmatched():
            commonest = ", ".join(self.wanted_languages.commonest()) or "none"
            yield f"--lang matched no tweet: {' '.join(codes)}; the commonest codes: {commonest}"
        limits = {"--since": self.filters.since, "--until": self.filters.until}
        given = [option for option, time in limits.items() if time is not None]
        if given and self.has_tweets and not self.has_tweets_in_period:
            yield f"{' with '.join(given)} matched no tweet"

    def remarks(self) -> Iterator[str]:
        """Yield a line for each filter that found nothing to drop, which is seldom a mistake."""
        if self.filters.no_retweets and not self.has_retweets:
            yield "--no-retweets matched no tweet, and left out nothing"
        if self.filters.max_hashtags is not None and not self.has_too_many_hashtags:
            yield "--max-hashtags matched no tweet, and left out nothing"


# The values that the filters name.


class NamedHashtags:
    """The hashtags that the user has named."""

    def __init__(self, names: Sequence[str], *, match_case: bool) -> None:
        self.names = names
        self.key_of: Callable[[str], str] = str if match_case else str.casefold
        self.asked = {self.key_of(without_sign(name)) for name in names}
        self.found: set[str] = set()

    def matches(self, tweet: Tweet) -> bool:
        found = self.asked.intersection(map(self.key_of, tweet.hashtags))
        self.found |= found
        return bool(found)

    def look_for_unmatched(self, tweets: list[Tweet]) -> None:
        for tweet in filter(tags_of, tweets):
            if len(self.found) == len(self.asked):
                return
            self.matches(tweet)

    def unmatched(self) -> list[str]:
        return [name for name in self.names if self.key_of(without_sign(name)) not in self.found]


class SearchedTexts:
    """The texts of --contains."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.asked = list(map(searchable, names))
        self.found: set[str] = set()

    def matches(self, tweet: Tweet) -> bool:
        """A retweet may be cut short, or have no text, so its original's text counts too."""
        text = tweet.text or ""
        if tweet.original and tweet.original.text:
            text = f"{text}\0{tweet.original.text}"
        text = searchable(text)
        is_match = False
        for words in self.asked:
            if words in text:
                self.found.add(words)
                is_match = True
        return is_match

    def unmatched(self) -> list[str]:
        return [name for name in self.names if searchable(name) not in self.found]


class NamedLanguages:
    """The codes of --lang, in lower case."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.uses = Counter[str]()  # Of the tweets' languages, as the input spells them.

    def match_all(self, tweets: list[Tweet]) -> list[bool]:
        languages = [tweet.language or "" for tweet in tweets]
        self.uses.update(languages)
        wanted = {each for each in set(languages) if not _codes_in(each).isdisjoint(self.names)}
        return [language in wanted for language in languages]

    def unmatched(self) -> list[str]:
        found = set().union(*map(_codes_in, self.uses))
        return [name for name in self.names if name not in found]

    def commonest(self) -> list[str]:
        return [language for language, _ in self.uses.most_common(5) if language]


def _codes_in(language: str) -> set[str]:
    """Return a tweet's languages in lower case, each also without its region."""
    found = {language.lower()} if language else set()
    for code in language.lower().split():
        without_region, _, _ = code.partition("-")
        found |= {code, without_region}
    return found


LIKE_AN_ID = re.compile(r"\d+|did:.*")


def _handle_meant_by(name: str) -> str:
    return handle_key(name.removeprefix("@"))


class NamedAccounts:
    """The accounts that the user has named, each by its id or by its handle.

    A tweet may know an account by the other of those, or only by the id of its original. So each
    tweet that matches adds what it knows of the account.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.asked_ids = set(names)
        self.asked_handles = set(map(_handle_meant_by, names))
        self.known: set[str] = set()  # The ids and handles that the matching tweets had.
        self.tweet_ids: set[str] = set()  # Of the accounts' own tweets.

    def match_all(self, tweets: list[Tweet], is_whole_input: bool) -> Iterator[bool]:
        """Return `matches` for each tweet. A whole input gets an extra pass first, because a later
        tweet may show whose an earlier one is."""
        if is_whole_input:
            for tweet in tweets:
                self.matches(tweet)
        return map(self.matches, tweets)

    def matches(self, tweet: Tweet) -> bool:
        """Return whether one of the accounts posted a tweet, or the original that it retweets."""
        is_theirs = self.is_named(tweet.author, tweet.author_handle)
        if not tweet.is_retweet:
            if is_theirs and tweet.id:
                self.tweet_ids.add(tweet.id)
            return is_theirs
        retweets_them = self.is_named(account_of(tweet.voice), tweet.original_author_handle)
        is_id_reliable = tweet.has_real_id or not account_of(tweet.voice)
        retweets_their_tweet = is_id_reliable and tweet.original_id in self.tweet_ids
        return is_theirs or retweets_them or retweets_their_tweet

    def is_named(self, account: str | None, handle: str | None) -> bool:
        key = handle_key(handle) if handle else None
        is_asked = account in self.asked_ids or key in self.asked_handles
        if is_asked or account in self.known:
            self.known.update(filter(None, (account, key)))
            return True
        return False

    def unmatched(self) -> list[str]:
        """Return the names that matched no tweet."""
        return [
            name for name in self.names if self.known.isdisjoint((name, _handle_meant_by(name)))
        ]


# A filter on a field that a file lacks would silently drop all of its tweets, or keep them all.

LIVE_PATIENCE = 1000  # Tweets of a pipe, by which a filter's field must have come.


class RequiredField(NamedTuple):
    """A field that some tweet of every file must have."""

    is_in: Callable[[Tweet], object]
    complaint: str
    author: str | None = None  # The account that a filter names, if the field is for that.


def _required_fields(filters: Filters) -> list[RequiredField]:
    required = [_author_field_for("--author", name) for name in filters.author]
    required += [_author_field_for("--exclude-author", name) for name in filters.exclude_author]
    if filters.contains:
        required.append(RequiredField(_has_text, _lack_of("text", "--contains")))
    if filters.lang:
        required.append(RequiredField(attrgetter("language"), _lack_of("language", "--lang")))
    if filters.no_retweets:
        required.append(RequiredField(_tells_of_retweets, _lack_of("retweet", "--no-retweets")))
    return required


def _lack_of(role: str, option: str) -> str:
    cure = f"leave out the option or the file, or name the field with --column {role}=NAME"
    return f"{option} needs a {role} field, which no tweet has in this file; {cure}"


def _has_text(tweet: Tweet) -> bool:
    return tweet.text is not None


def _tells_of_retweets(tweet: Tweet) -> bool:
    return tweet.is_retweet is not None


def _author_field_for(option: str, name: str) -> RequiredField:
    complaint = (
        f"{option} {name} needs an author field of that kind, which no tweet has in this "
        "file; give an id for a handle or a handle for an id, leave out the file, or name the "
        "field with --column author=NAME"
    )
    return RequiredField(partial(_could_match, name), complaint, author=name)


def _could_match(name: str, tweet: Tweet) -> bool:
    """Return whether a tweet tells its author in the way that a name does: by id, or by handle."""
    if name in (tweet.author_id, tweet.author_handle):
        return True
    return bool(tweet.author_id if LIKE_AN_ID.fullmatch(name) else tweet.author_handle)


class MissingField(NamedTuple):
    """A file in which no tweet has a required field."""

    file: str
    field: RequiredField
    has_authors: bool  # Whether the file has ids or handles of authors.


class FieldCheck:
    """Finds the files that lack a field which the filters need."""

    def __init__(self, filters: Filters, *, is_live: bool) -> None:
        self.required = _required_fields(filters)
        self.is_live = is_live
        self.missing: list[MissingField] = []

    def watch(self, file: str, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Pass on the batches of one file, and note what it lacks."""
        unseen = self.required
        has_authors = False
        tweets = 0
        for batch in batches:
            tweets += len(batch.rows)
            unseen = [field for field in unseen if not any(map(field.is_in, batch.rows))]
            if unseen and not has_authors:
                has_authors = any(tweet.author_id or tweet.author_handle for tweet in batch.rows)
            is_endless = self.is_live and not batch.is_collection
            if unseen and is_endless and tweets >= LIVE_PATIENCE:
                raise Failure(f"{file}: {unseen[0].complaint}")
            yield batch
        if tweets:
            self.missing += [MissingField(file, field, has_authors) for field in unseen]

    def fail_if_missing(self, accounts: Accounts | None = None) -> None:
        """Fail, and name the first such file.

        In a whole collection, a file may lack a named account's id or handle if it has the
        other and `accounts` has linked the two.
        """
        for file, field, has_authors in self.missing:
            if accounts and field.author and has_authors:
                if accounts.has_id_and_handle(field.author):
                    continue
            raise Failure(f"{file}: {field.complaint}")
