"""`--exclude-author`: an account's tweets, and the retweets of them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tweet_tools.analysis.accounts import source_of
from tweet_tools.analysis.voices import Tweet, Voice, as_handle

LIKE_AN_ID = re.compile(r"\d+|did:.*")


def handle_meant_by(name: str) -> str:
    return "@" + name.removeprefix("@").lower()


def could_match(name: str, tweet: Tweet) -> bool:
    """Return whether a tweet tells its author in the way that a name does: by id, or by handle."""
    if tweet.author in (name, handle_meant_by(name)):
        return True
    if LIKE_AN_ID.fullmatch(name):
        return bool(tweet.author and not tweet.author.startswith("@"))
    return bool(tweet.author_name)


class ExcludedAuthors:
    """A retweet may know its original only by a handle, an author's id or the original's id. So
    each tweet that is dropped teaches the others of those."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.asked_ids = set(names)
        self.asked_handles = set(map(handle_meant_by, names))
        self.known: set[Voice | None] = set()  # All by which the tweets so far knew those accounts.

    def keeps(self, tweet: Tweet) -> bool:
        is_theirs = self.is_excluded(tweet.author, tweet.author_name)
        if not tweet.is_retweet:
            if is_theirs and tweet.id:
                self.known.add(f"#{tweet.id}")
            return not is_theirs
        retweets_them = self.is_excluded(source_of(tweet), tweet.voice_name)
        return not (is_theirs or retweets_them or tweet.voice in self.known)

    def is_excluded(self, account: str | None, name: str | None) -> bool:
        handle = as_handle(name)
        is_asked = account in self.asked_ids or handle in self.asked_handles
        if is_asked or account in self.known:
            self.known.update(filter(None, (account, handle)))
            return True
        return False

    def unmet(self) -> list[str]:
        """Return the names that matched no tweet."""
        return [name for name in self.names if self.known.isdisjoint((name, handle_meant_by(name)))]
