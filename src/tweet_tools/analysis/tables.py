"""The tables of `hashtag-trends`: which columns each has, and where its rows come from."""

from __future__ import annotations

from collections.abc import Iterator

from average_degree import Failure
from tweet_tools.analysis.accounts import Accounts
from tweet_tools.analysis.breakdown import (
    HASHTAG_COLUMNS,
    SPAN_COLUMNS,
    TOPIC_COLUMNS,
    Breakdown,
    Cells,
    used_windows,
)
from tweet_tools.analysis.corpus import Corpus
from tweet_tools.analysis.rings import RingRow, ring_rows
from tweet_tools.analysis.schedule import Spacing
from tweet_tools.analysis.study import Study
from tweet_tools.analysis.trends import TableRow
from tweet_tools.command.running import WrongCall

COLUMNS_BY = {"hashtag": HASHTAG_COLUMNS, "topic": TOPIC_COLUMNS, "ring": RingRow._fields}
OWN_HEADERS = [
    TableRow._fields,
    TableRow._fields[:-1],  # Tables were saved without `start`.
    *COLUMNS_BY.values(),
    (*SPAN_COLUMNS, *HASHTAG_COLUMNS),
    (*SPAN_COLUMNS, *TOPIC_COLUMNS),
]


def columns_of(by: str | None, spacing: Spacing) -> tuple[str, ...]:
    """Return a table's columns, or refuse what it cannot have."""
    if by is None:
        return TableRow._fields
    if by not in COLUMNS_BY:
        raise WrongCall(f"a table is by hashtag, topic or ring, not by {by!r}")
    if by == "ring" and (spacing.every or spacing.window):
        raise WrongCall("rings have no windows; choose their period with --since and --until")
    if spacing.every:
        return (*SPAN_COLUMNS, *COLUMNS_BY[by])
    if spacing.window:
        raise WrongCall("--by covers the whole input; for a row in each --window, add --every")
    return COLUMNS_BY[by]


def rows_by(by: str, corpus: Corpus, study: Study) -> Iterator[Cells]:
    """Yield the rows of a corpus that has been read to its end."""
    accounts = Accounts()
    for tweet in corpus.tweets:
        accounts.learn_from(tweet)
    zone = study.spacing.zone
    if by == "ring":
        check_for_rings(corpus, study)
        yield from ring_rows(corpus.tweets, accounts, zone)
        return
    breakdown = Breakdown(corpus.tweets, accounts, zone)
    study.note(breakdown.topics.remarks())
    rows_of = breakdown.hashtag_rows if by == "hashtag" else breakdown.topic_rows
    if not study.spacing.every:
        yield from rows_of(corpus.tweets)
        return
    schedule = study.spacing.schedule(study.spacing.every)
    study.window.seconds = schedule.longest
    for span, tweets in used_windows(corpus, schedule):
        start, end = zone.spell(span.start), zone.spell(span.end)
        for row in rows_of(tweets):
            yield start, end, *row


def check_for_rings(corpus: Corpus, study: Study) -> None:
    if not corpus.tweets:
        return
    if not any(tweet.author for tweet in corpus.tweets):
        cure = "name it with --column author=NAME"
        raise Failure(f"--by ring needs an author field, which no tweet has; {cure}")
    if all(tweet.is_retweet is None for tweet in corpus.tweets):
        study.doubt("No field tells retweets, so those who retweeted one list pass for a ring.")
