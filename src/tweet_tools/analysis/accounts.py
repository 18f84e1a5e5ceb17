"""Link accounts: find each tweet's author, and its voice, which is whose words it carries.

A retweet has the voice of its original. So spam and a storm of retweets have one voice each, and a
conversation has many. An author or a voice is written as the best that is known of it:

| written as | what is known |
|---|---|
| `"783214"` | the account's id |
| `"@ann"` | only its handle, here in lower case |
| `17`, a number | nothing; the tweet is a voice of its own |
| `"#713060436591427584"` | only the id of the original that a retweet repeats |
| `"#text7"` | only that the tweet is a copy of the input's seventh copied text; see `retweets` |

Where the input shows that two of these mean the same, the lower is linked to the higher.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cache
from itertools import count
from typing import Any

from tweet_reader.model.ids import COPIED_TEXT, is_real_id
from tweet_reader.model.tweet import Tweet

Voice = str | int
LONGEST_CHAIN = 3  # Links, from the lowest in the table above to the highest.


def handle_key(handle: str) -> str:
    """Return how an account is written if only its handle is known."""
    return "@" + handle.lower()


def tweet_key(tweet_id: str) -> str:
    """Return how a voice is written if only the id of its original is known."""
    return "#" + tweet_id


def text_key(number: int) -> str:
    """Return how the voice of a copied text is written."""
    return f"{COPIED_TEXT}{number}"


def _precision_of(voice: Voice) -> int:
    """Return how much a voice tells. The table above has the highest first."""
    if isinstance(voice, int):
        return 1
    if voice.startswith("#"):
        return 0
    return 2 if voice.startswith("@") else 3


def account_of(voice: Voice) -> str | None:
    """Return a voice if it is an account's id or handle."""
    if isinstance(voice, str) and not voice.startswith("#"):
        return voice
    return None


def id_of_account(account: str) -> str | None:
    """Return an account's id, unless only its handle is known."""
    return None if account.startswith("@") else account


def ambiguous_ids(tweets: list[Tweet]) -> set[str]:
    """Return the short ids, such as row numbers, that several tweets have. They name no tweet."""
    uses = Counter(tweet.id for tweet in tweets if tweet.id)
    return {each for each in uses if uses[each] > 1 and not is_real_id(each)}


class Accounts:
    """What the input has shown of who is who."""

    def __init__(self) -> None:
        self.links: dict[Voice, Voice] = {}  # From a voice to a more precise one.
        self.older_links: dict[Voice, Voice] = {}  # Only `RecentAccounts` has any.
        self.handles: dict[str, str] = {}  # By account, as first spelt.
        self.own_voices = count(1)

    def identify(self, tweets: list[Tweet]) -> None:
        """Give each tweet the author and the voice that its own fields tell."""
        key_of = cache(handle_key)  # So that all the tweets of an account share one string.
        for tweet in tweets:
            author = tweet.author_id
            if not author and tweet.author_handle:
                author = key_of(tweet.author_handle)
            tweet.author = author
            if tweet.voice and str(tweet.voice).startswith(COPIED_TEXT):  # A saved table gave it.
                continue
            if not tweet.is_retweet:
                tweet.voice = author or next(self.own_voices)
            elif tweet.original_author_id:
                tweet.voice = tweet.original_author_id
            elif tweet.original_author_handle:
                tweet.voice = key_of(tweet.original_author_handle)
            elif tweet.original_id:
                tweet.voice = tweet_key(tweet.original_id)
            else:
                tweet.voice = next(self.own_voices)

    def link_handles(self, tweets: list[Tweet]) -> None:
        """Replace the authors and voices of a whole input by ids, where it shows a handle's id."""
        self.learn_handles(tweets)
        if self.links:
            self.apply(list(filter(_may_change, tweets)))

    def link_originals(self, tweets: list[Tweet]) -> None:
        """Give one voice to each original of a whole input and the retweets that name its id."""
        retweets = [tweet for tweet in tweets if tweet.original_id]
        if not retweets or not any(map(_may_change, tweets)):
            return
        retweeted = {tweet.original_id for tweet in retweets}
        originals = [tweet for tweet in tweets if tweet.id in retweeted]
        self.learn_originals(originals, retweets)
        self.apply(list(filter(_may_change, tweets)))

    def link_next(self, tweets: list[Tweet]) -> None:
        """Link the next tweets of a stream, by what they and the earlier ones show."""
        self.learn(tweets)
        self.apply(list(filter(_may_change, tweets)))

    def learn(self, tweets: list[Tweet]) -> None:
        """Learn from the next tweets of a stream. Only originals with hashtags are remembered."""
        self.learn_handles(tweets)
        tagged = [tweet for tweet in tweets if tweet.hashtags]
        self.learn_originals(tagged, retweets=tagged)

    def learn_handles(self, tweets: list[Tweet]) -> None:
        """Link each handle to its id. If a handle has changed hands, its first user keeps it."""
        for tweet in tweets:
            if tweet.author_id and tweet.author_handle:
                self.links.setdefault(handle_key(tweet.author_handle), tweet.author_id)
            if tweet.original_author_id and tweet.original_author_handle:
                key = handle_key(tweet.original_author_handle)
                self.links.setdefault(key, tweet.original_author_id)

    def learn_originals(self, originals: list[Tweet], retweets: list[Tweet]) -> None:
        """Link an original and its retweets, which may each know its author in another way."""
        ambiguous = ambiguous_ids(originals)
        for tweet in originals:
            if tweet.id and not tweet.is_retweet and tweet.id not in ambiguous:
                self.links[tweet_key(tweet.id)] = tweet.voice
        for tweet in retweets:
            if tweet.original_id and tweet.original_id not in ambiguous:
                self.join(tweet_key(tweet.original_id), tweet.voice)

    def join(self, one: Voice, other: Voice) -> None:
        """Link the less precise of two voices to the other. Two ids or two handles stay two."""
        one = self.best_for(one)
        other = self.best_for(other)
        if one == other:
            return
        if _precision_of(one) < _precision_of(other):
            self.links[one] = other
        elif _precision_of(other) < _precision_of(one):
            self.links[other] = one

    def best_for(self, voice: Any) -> Any:
        """Return the most precise way to write a voice or an author."""
        for _ in range(LONGEST_CHAIN):
            linked = self.links.get(voice)
            if linked is None and voice in self.older_links:
                linked = self.links[voice] = self.older_links[voice]  # Keep a link that is in use.
            if linked is None:
                break
            voice = linked
        return voice

    def apply(self, tweets: list[Tweet]) -> None:
        """Replace each tweet's author and voice by the most precise that are known."""
        for tweet in tweets:
            tweet.author = self.best_for(tweet.author)
            tweet.voice = self.best_for(tweet.voice)

    def has_id_and_handle(self, name: str) -> bool:
        """Return whether both are known of the account that a user has given by one of them."""
        return handle_key(name.removeprefix("@")) in self.links or name in self.links.values()

    def as_spelt_in(self, tweets: list[Tweet]) -> Accounts:
        """Return the same accounts, with their handles as some tweets first spell them."""
        accounts = Accounts()
        accounts.links = self.links
        accounts.learn_spellings(tweets)
        return accounts

    def learn_spellings(self, tweets: list[Tweet]) -> None:
        """Remember how each account's handle was first spelt, in order to show it."""
        handles = self.handles
        for tweet in tweets:
            if tweet.author_handle and tweet.author and tweet.author not in handles:
                self.learn_spelling(tweet.author, tweet.author_handle)
            if tweet.original_author_handle and tweet.voice not in handles:
                self.learn_spelling(str(tweet.voice), tweet.original_author_handle)

    def learn_spelling(self, account: str, handle: str) -> None:
        key = handle_key(handle)
        if self.links.get(key) == account:  # The handle may have come before the id.
            handle = self.handles.get(key, handle)
        self.handles[account] = handle

    def name(self, account: str) -> str:
        """Return an account's handle without its @, or else its id. The answer never changes."""
        return self.handles.setdefault(account, account)


def _may_change(tweet: Tweet) -> bool:
    """Return whether a tweet's author or voice lacks an id, so that a link could improve it."""
    if tweet.is_retweet and not tweet.original_author_id:
        return True
    return not tweet.author_id


class RecentAccounts(Accounts):
    """The links of a stream, in memory that follows the window.

    A link is kept until at least one window has passed in which it was neither shown nor used.
    """

    def __init__(self) -> None:
        super().__init__()
        self.aged_at = 0  # The tick at which the links last became `older_links`.
        # The tweets that a later link could improve, under their author and under their voice.
        self.waiting: defaultdict[Voice, list[Tweet]] = defaultdict(list)

    def age(self, start: int, end: int) -> None:
        """Forget old links, if the window has moved on by its own length since the last time."""
        if start < self.aged_at:
            return
        self.aged_at = end
        self.older_links = self.links
        self.links = {}
        for voice, tweets in list(self.waiting.items()):
            self.waiting[voice] = [tweet for tweet in tweets if tweet.time >= start]
            if not self.waiting[voice]:
                del self.waiting[voice]

    def outdated(self, start: int) -> list[Tweet]:
        """Return the earlier tweets in a window that the latest links would improve."""
        found = {}
        for voice in self.waiting.keys() & self.links.keys():
            for tweet in self.waiting.pop(voice):
                if tweet.time >= start:
                    found[id(tweet)] = tweet  # One tweet may wait in several places.
        return list(found.values())

    def apply_and_watch(self, tweets: list[Tweet]) -> None:
        """Link some tweets, and remember those that a later link could still improve."""
        unsettled = list(filter(_may_change, tweets))
        self.apply(unsettled)
        for tweet in unsettled:
            if tweet.author and tweet.author.startswith("@"):
                self.waiting[tweet.author].append(tweet)
            if tweet.hashtags and tweet.voice != tweet.author:
                self.waiting[tweet.voice].append(tweet)
