"""Add one file's batches to the tally, and judge at its end whether it has been read."""

from __future__ import annotations

from average_degree import NAMED_FAULTS, Failure
from tweet_reader.batch import Batch, tags_of
from tweet_reader.errors import NoTweets, OtherFile
from tweet_reader.raw.kinds import describe_start
from tweet_reader.tally import Tally

CURE = "give Twitter v1.1, X API v2 or Bluesky Jetstream JSON, or a table of tweets"


class FileCount:
    def __init__(self, path: str, total: Tally, *, strict: bool) -> None:
        self.path = path
        self.total = total  # Of all files.
        self.strict = strict
        self.tweets = 0  # With those that the caller rejected.
        self.bad_rows = 0
        self.first_fault = ""
        self.start = b""
        self.seems_other = ""  # While it does, its lines are no damage, and wait in `held`.
        self.held = Tally()
        self.lines_before = 0  # Those of the spans that are done.

    def take(self, batch: Batch) -> None:
        """Count a batch. Under --strict, also drop its rows from the first damage on."""
        self.tweets += batch.tweets + batch.rejected
        if self.tweets:
            self.seems_other = ""
        elif batch.seems_other:
            self.seems_other = batch.seems_other
        self.start = self.start or batch.file_start
        if self.strict and self.first_fault:
            batch.rows.clear()
        elif self.strict and batch.damage:
            del batch.rows[batch.damage[0].rows_before :]
        found = self.tally_of(batch)
        if found.faults and not self.first_fault:
            self.first_fault = found.faults[0]
        self.bad_rows += batch.bad_rows
        self.lines_before += batch.span_lines
        self.held.add(found)
        if not self.seems_other:
            self.total.add(self.held)
            self.held = Tally()

    def tally_of(self, batch: Batch) -> Tally:
        faults = []
        for fault in batch.damage[:NAMED_FAULTS]:
            faults.append(f"{self.path}:{self.lines_before + fault.line}: {fault.cause}")
        return Tally(
            tweets=batch.tweets,
            notices=batch.notices,
            damaged=len(batch.damage),
            faults=faults,
            tagged=any(map(tags_of, batch.rows)),
            remarks=batch.remarks,
        )

    def stop_if_strict(self) -> None:
        if self.strict and self.first_fault and not self.seems_other:
            raise Failure(f"{self.first_fault}; without --strict it is passed over")

    def finish(self) -> None:
        """Refuse a file that was not read, or that was surely read wrongly."""
        if self.bad_rows > self.tweets:
            share = f"{self.bad_rows} of {self.bad_rows + self.tweets}"
            raise NoTweets(f"most rows are damaged ({share}); the first is {self.first_fault}")
        if self.first_fault and not self.tweets and not self.seems_other:
            cure = f"{describe_start(self.start)}; {CURE}" if self.start else "fetch it again"
            raise NoTweets(f"no tweets ({self.first_fault}); {cure}")


def require_tweets(total: Tally, others: list[str]) -> None:
    """Refuse a whole input that had no tweet, but had damage or files that were passed over."""
    if total.tweets:
        return
    if total.damaged:
        raise NoTweets(f"no tweets ({total.faults[0]})")
    if others:
        raise OtherFile(f"no tweets ({others[0]}); {CURE}")
