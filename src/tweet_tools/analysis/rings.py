"""Rings: accounts that wrote the same long set of hashtags at about the same time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from average_degree import Tags
from tweet_reader.model.times import DAY
from tweet_reader.model.tweet import Tweet
from tweet_tools.analysis.accounts import Accounts
from tweet_tools.analysis.calendar import Zone
from tweet_tools.analysis.counts import most_used, tags_of, time_of
from tweet_tools.export.text import join_with_spaces

LEAST_HASHTAGS = 5  # Excluded hashtags count too.
LEAST_ACCOUNTS = 3
WITHIN = DAY


class RingRow(NamedTuple):
    """One row of the table by ring. docs/trends.md says what each column means."""

    accounts: int
    tweets: int
    first: str
    last: str
    hashtags: str
    members: str


class Post(NamedTuple):
    """A tweet that is no retweet, and that has enough hashtags."""

    number: int  # Two posts may be equal in all else.
    time: int
    account: str
    hashtags: Tags


class RingLink(NamedTuple):
    """Two accounts that posted the same hashtags within a day, with those posts."""

    accounts: tuple[str, str]
    posts: list[Post]


def _posts_by_set(tweets: Iterable[Tweet]) -> Iterable[list[Post]]:
    groups = defaultdict(list)
    for number, tweet in enumerate(tweets):
        written = tweet.hashtags + tweet.excluded_hashtags
        if len(written) >= LEAST_HASHTAGS and tweet.author and not tweet.is_retweet:
            post = Post(number, tweet.time, tweet.author, tweet.hashtags)
            groups[frozenset(written)].append(post)
    return groups.values()


def _links_among(posts: list[Post]) -> Iterator[RingLink]:
    """Link each account to the next one that posted the same hashtags.

    That connects the same accounts as linking all pairs would, without the quadratic cost.
    """
    turns = [list(turn) for _, turn in groupby(posts, attrgetter("account"))]
    for earlier, later in pairwise(turns):
        last, first = earlier[-1], later[0]
        if first.time - last.time <= WITHIN:
            near = [post for post in earlier if first.time - post.time <= WITHIN]
            near += [post for post in later if post.time - last.time <= WITHIN]
            yield RingLink((last.account, first.account), near)


def ring_rows(tweets: list[Tweet], accounts: Accounts, zone: Zone) -> list[RingRow]:
    """Return the rings of some tweets that are in time order, the largest first."""
    import networkx

    graph: networkx.Graph[str] = networkx.Graph()
    linking = defaultdict(set)  # By account.
    for same_set in _posts_by_set(tweets):
        for link in _links_among(same_set):
            graph.add_edge(*link.accounts)
            for post in link.posts:
                linking[post.account].add(post)
    rows = []
    for members in networkx.connected_components(graph):
        if len(members) >= LEAST_ACCOUNTS:
            posts = [post for member in members for post in linking[member]]
            rows.append(_ring_row(posts, accounts, zone))
    return sorted(rows, key=lambda row: (-row.accounts, -row.tweets, row.members))


def _ring_row(posts: list[Post], accounts: Accounts, zone: Zone) -> RingRow:
    uses = Counter(chain.from_iterable(map(tags_of, posts)))
    written = Counter(post.account for post in posts)
    members = sorted(written, key=lambda account: (-written[account], accounts.name(account)))
    return RingRow(
        accounts=len(members),
        tweets=len(posts),
        first=zone.spell(min(map(time_of, posts))),
        last=zone.spell(max(map(time_of, posts))),
        hashtags=join_with_spaces(most_used(uses)),
        members=join_with_spaces(map(accounts.name, members)),
    )
