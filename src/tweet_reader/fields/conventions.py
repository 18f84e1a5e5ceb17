"""What a table's first rows and the user's options decide, for all of its rows."""

from __future__ import annotations

from dataclasses import dataclass, field

from tweet_reader.fields.page import Page
from tweet_reader.fields.roles import Roles, columns_of, names_in, used_fields, with_later_fields
from tweet_reader.fields.timing import Timing

EXAMINED_ROWS = 256
ONLY_FOR_TWEETS = ("id", "author", "author_id", "language")  # These roles change no hashtag.


@dataclass(frozen=True, kw_only=True)
class Conventions:
    roles: Roles
    timing: Timing
    reads_text: bool  # Whether a row's hashtags are also those of its text.
    tells_of_retweets: bool  # Whether a row that shows no original is surely no retweet.
    needs_tweets: bool = True  # If not, only the times and the hashtags are wanted.
    has_rounded_ids: bool = False
    constants: dict[str, str] = field(default_factory=dict)  # The columns that folders stand for.
    examined_names: frozenset[str] = frozenset()
    fixed_roles: frozenset[str] = frozenset()  # No field of a later record gets one of these.

    @property
    def stored_fields(self) -> list[str]:
        """The fields to take from the file itself."""
        return [name for name in self.fields_for(self.roles) if name not in self.constants]

    def fields_for(self, roles: Roles) -> list[str]:
        if not self.needs_tweets:
            roles = {role: roles[role] for role in roles if role not in ONLY_FOR_TWEETS}
        return list(dict.fromkeys([*self.timing.fields, *used_fields(roles)]))

    def arranged(self, page: Page) -> Page:
        """Give a page its roles, and any columns that it lacks for them."""
        page.roles = self.roles
        if page.records is not None:
            later = [name for name in names_in(page.records) if name not in self.examined_names]
            page.roles = with_later_fields(self.roles, later, fixed=self.fixed_roles)
            page.columns = columns_of(page.records, self.fields_for(page.roles))
        for name, value in self.constants.items():
            page.columns[name] = [value] * len(page)
        return page
