"""Join the rows of a table that has one for each hashtag, as pandas' `explode` or SQL gives.

id,created_at,hashtags
713060436591427584,2016-03-24 17:50:30,rain
713060436591427584,2016-03-24 17:50:30,flood
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from tweet_reader.columns.convert.hashtag_columns import hashtags_in_cells, hashtags_or_fault
from tweet_reader.model.cells import are_all_text

TweetKey = tuple[str | None, str]  # A row's id, and its time as it is written.


def is_one_word(cell: Any) -> bool:
    """Return whether a cell of hashtags is blank or has just one, and is not written as a list."""
    if type(cell) is not str:
        return type(cell) not in (list, dict)
    if cell.startswith(("[", "{")):
        return False
    tags = hashtags_or_fault(cell)
    return type(tags) is not tuple or len(tags) < 2


@dataclass
class RowsPerHashtag:
    """The hashtags that each tweet has in all of its rows, while no cell has listed several."""

    is_ruled_out: bool = False
    by_tweet: dict[TweetKey, Counter[str]] = field(default_factory=dict)

    def learn(self, keys: list[TweetKey], cells: list[Any]) -> None:
        if not all(map(is_one_word, set(cells) if are_all_text(cells) else cells)):
            self.is_ruled_out = True
            self.by_tweet.clear()
            return
        for key, tags in zip(keys, hashtags_in_cells(cells), strict=True):
            tweet_id, _ = key
            if tweet_id and tags and type(tags) is tuple:
                self.by_tweet.setdefault(key, Counter()).update(tags)

    def joined_cells(self, keys: list[TweetKey], cells: list[Any]) -> dict[int, Any]:
        """Return the rows to keep, each with its cell. One row of a tweet gets all its hashtags.

        That is the row of the tweet's rarest hashtag, which every worker can tell by itself.
        """
        kept = {}
        for row, cell in enumerate(cells):
            uses = self.by_tweet.get(keys[row])
            if not uses or len(uses) == 1:
                kept[row] = cell
            elif hashtags_or_fault(cell) == (min(uses, key=uses.__getitem__),):
                kept[row] = list(uses)
        return kept
