"""Make tweets of rows, in v1.1's shape, so that all later code sees one shape.

`retweeted_status` is False where a field says that a tweet is no retweet, and None if none tells.
`entities.from_text` says that no field listed any hashtags, so that the text alone gave them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from average_degree import Json
from tweet_reader.fields.authors import user_of
from tweet_reader.fields.cells import BadCell, Columns, as_ids, as_object, as_text, is_blank
from tweet_reader.fields.details import add_details
from tweet_reader.fields.hashtags import listed_tags, texts_that_add, with_written_tags
from tweet_reader.fields.retweets import originals_of
from tweet_reader.fields.roles import (
    Roles,
    columns_of,
    find_roles,
    first_filled,
    names_in,
    used_fields,
)


@dataclass(frozen=True)
class TweetMaker:
    columns: Columns
    roles: Roles
    records: list[Json]  # Each row whole, or empty. Its tweet keeps the keys that have no role.
    reads_text: bool  # Whether a row's hashtags are also those of its text.
    tells_of_retweets: bool = False  # Whether a row that shows no original is surely no retweet.
    are_originals: bool = False  # Those retweet nothing, and may be without entities.

    def tweets(self) -> list[Json | BadCell]:
        """Return a tweet for each row, as yet without its time."""
        texts = list(map(as_text, self.cells("text")))
        rows = zip(
            self.records,
            self.ids("id"),
            map(user_of, self.cells("author"), self.ids("author_id")),
            texts,
            self.entities(),
            self.languages(),
            self.originals(texts),
            strict=True,
        )
        tweets: list[Json | BadCell] = []
        for record, number, user, text, entities, language, original in rows:
            if isinstance(entities, BadCell):
                tweets.append(entities)
                continue
            tweet = {
                **record,
                "id": number,
                "id_str": number,
                "user": user,
                "author_id": user["id"] if user else None,
                "text": text,
                "lang": language,
                "retweeted_status": original,
                "entities": entities,
            }
            tweets.append(tweet)
        add_details(tweets, self.columns, self.roles)
        if "reposter" in self.roles or "reposter_id" in self.roles:
            reposters = map(user_of, self.cells("reposter"), self.ids("reposter_id"))
            return list(map(as_reposted, tweets, reposters))
        return tweets

    def cells(self, role: str) -> list[Any]:
        if role not in self.roles:
            return [None] * len(self.records)
        return first_filled(self.columns, self.roles[role])

    def ids(self, role: str) -> list[Any]:
        cells = self.cells(role)
        return as_ids(cells) if role in self.roles else cells

    def languages(self) -> list[Any]:
        cells = self.cells("language")
        if "language" not in self.roles:
            return cells
        return [None if is_blank(cell) else cell for cell in cells]

    def entities(self) -> list[Json | BadCell | None]:
        listed = listed_tags(self.columns, self.roles.get("hashtags", ()), len(self.records))
        texts: list[str | None] = [None] * len(listed)
        if self.reads_text:
            texts = texts_that_add(self.columns, self.roles, listed)
        rows = zip(self.records, listed, texts, with_written_tags(listed, texts), strict=True)
        found: list[Json | BadCell | None] = []
        for record, own, text, tags in rows:
            if isinstance(tags, BadCell):
                found.append(tags)
            elif tags is None and self.are_originals:
                found.append(None)  # Then its retweet keeps its own hashtags.
            else:
                entities: Json = {"hashtags": list(tags) if tags else []}
                if text is not None and not own:
                    entities["from_text"] = True
                if "entities" in record:
                    entities = (as_object(record["entities"]) or {}) | entities
                found.append(entities)
        return found

    def originals(self, texts: list[str | None]) -> list[Json | bool | None]:
        """Return each row's `retweeted_status`."""
        no_original = False if self.tells_of_retweets else None
        statuses: list[Json | bool | None] = [no_original] * len(texts)
        if self.are_originals:
            return statuses
        found = enumerate(originals_of(self.columns, self.roles, texts))
        by_row = {row: original for row, original in found if original}
        records = list(by_row.values())
        roles = find_roles(names_in(records))
        columns = columns_of(records, used_fields(roles))
        maker = TweetMaker(columns, roles, records, reads_text=self.reads_text, are_originals=True)
        for row, original in zip(by_row, maker.tweets(), strict=True):
            if not isinstance(original, BadCell):
                statuses[row] = original
        return statuses


def as_reposted(tweet: Json | BadCell, reposter: Json | None) -> Json | BadCell:
    """Some tables give a repost the original's id and author, and only add who reposted it."""
    if not reposter or isinstance(tweet, BadCell):
        return tweet
    own = {"id": None, "id_str": None, "user": reposter, "author_id": reposter["id"]}
    return tweet | own | {"retweeted_status": tweet}
