"""Check the guesses about a table against all of its rows, and describe it for the summary.

Each page's batch carries some counts, and the reader adds them up. The sums do not depend on the
order of the rows, or on which worker read them. If they contradict a guess that was made from the
first rows, the table is refused.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from math import gcd
from shlex import quote

from tweet_reader.columns.column_names import Roles, first_filled, missing_field_error
from tweet_reader.columns.convert.offsets import IdVerdict, OffsetCounts
from tweet_reader.columns.convert.schema import Page, TableSchema
from tweet_reader.columns.guess.list_counts import ListCounts
from tweet_reader.model.batch import TAKEN_AS_UTC, Remark
from tweet_reader.model.cells import are_all_text
from tweet_reader.model.errors import Refusal
from tweet_reader.model.times import DAY, HOUR, precision_of, spell_offset

# The labels of the summary's `fields:` line, each with the roles that it shows.
SHOWN_ROLES = {
    "text": ["text"],
    "hashtags": ["hashtags"],
    "id": ["id"],
    "author": ["author_id", "author"],
    "language": ["language"],
    "retweet": ["original", "original_id", "references", "reposter_id", "retweet", "kind"],
}
RESOLUTIONS = {DAY: "days", HOUR: "hours", 60: "minutes"}
OFFSETS_FROM_IDS = "Some times had no offset, and were not in UTC; the tweets' ids gave it."
ROUNDED_IDS = "A spreadsheet has rounded the ids, so they are not used to tell tweets apart."
READ_AS_WINDOWS_1252 = (
    "Some bytes were not UTF-8 and were read as Windows-1252; for another encoding, give "
    "--encoding."
)
# The largest share of the texts' characters that may be read as Windows-1252. The languages of that
# encoding have fewer accented letters.
MOST_WINDOWS_1252 = 0.25
OTHER_ENCODING = (
    "its texts are not in UTF-8, and do not look like Windows-1252; give their encoding, such as "
    "--encoding cp1251 for Cyrillic, cp1256 for Arabic, cp932 for Japanese or gb18030 for Chinese"
)


@dataclass(kw_only=True)
class Findings:
    """What some rows of one table have shown."""

    table_schema: TableSchema
    # Each is a role and a column. They differ from the schema, because the column was filled late.
    gained_roles: set[tuple[str, str]] = field(default_factory=set)
    lost_roles: set[tuple[str, str]] = field(default_factory=set)
    found_names: set[str] = field(default_factory=set)  # Of the schema's `awaited_names`.
    date_order: str | None = None  # If some time depended on it.
    resolution: int = 0  # Every time is a multiple of so many seconds, or 0 if there was no time.
    swapped_dates: int = 0  # Rows in which the id showed that day and month were swapped,
    unchecked_dates: int = 0  # and rows that have no id to show it.
    offsets: OffsetCounts = field(default_factory=OffsetCounts)
    verdict: IdVerdict = IdVerdict()  # The one by which the rows were read.
    has_rounded_ids: bool = False
    doubtful_lists: dict[str, ListCounts] = field(default_factory=dict)  # By column.
    has_windows_1252: bool = False  # Whether any cell had a byte that is not UTF-8.
    text_characters: int = 0  # In the texts of a table; or in its hashtags, if it has no texts.
    windows_1252_in_texts: int = 0  # How many of those characters came from such bytes.

    def note_encoding(self, page: Page) -> None:
        """Count the characters of a page's texts that were read as Windows-1252."""
        cells = first_filled(page.columns, page.roles.get("text") or page.roles.get("hashtags", ()))
        if not are_all_text(cells):  # Then the table is no CSV file.
            return
        self.text_characters = sum(map(len, cells))
        if page.windows_1252_bytes:
            self.has_windows_1252 = True
            texts = "".join(cells)
            beyond_ascii = len(texts) - len(texts.encode("ascii", errors="ignore"))
            # Those bytes may have been in other columns, and these characters in UTF-8.
            self.windows_1252_in_texts = min(page.windows_1252_bytes, beyond_ascii)

    def note_columns(self, page: Page) -> None:
        """Note how the columns of a page differ from those of the first rows."""
        used = _pairs_of(page.roles)
        guessed = _pairs_of(self.table_schema.roles)
        self.gained_roles |= used - guessed
        self.lost_roles |= guessed - used
        for name in self.table_schema.awaited_names:
            if any(name in record for record in page.records or ()):
                self.found_names.add(name)

    def add(self, other: Findings) -> None:
        """Take in the findings of the table's next rows."""
        self.gained_roles |= other.gained_roles
        self.lost_roles |= other.lost_roles
        self.found_names |= other.found_names
        self.date_order = self.date_order or other.date_order
        self.resolution = gcd(self.resolution, other.resolution)
        self.swapped_dates += other.swapped_dates
        self.unchecked_dates += other.unchecked_dates
        # Only rows without ids have used the verdict's offset, and some pages have used none of it.
        if other.offsets.guessed or (other.offsets.id_offsets and not self.offsets.guessed):
            self.verdict = other.verdict
        self.offsets.add(other.offsets)
        self.has_rounded_ids |= other.has_rounded_ids
        self.has_windows_1252 |= other.has_windows_1252
        self.text_characters += other.text_characters
        self.windows_1252_in_texts += other.windows_1252_in_texts
        for name, counts in other.doubtful_lists.items():
            self.doubtful_lists.setdefault(name, ListCounts()).add(counts)

    @property
    def roles(self) -> Roles:
        """The roles that the columns had in the end."""
        roles: Roles = {}
        guessed = self.table_schema.roles
        pairs = [(role, name) for role in guessed for name in guessed[role]]
        for role, name in [*pairs, *sorted(self.gained_roles)]:
            if (role, name) not in self.lost_roles:
                roles.setdefault(role, []).append(name)
        return roles

    # The checks, once the file has ended.

    def check(self) -> None:
        """Refuse the table if its rows as a whole contradict how they were read."""
        awaited = self.table_schema.awaited_names
        for name in sorted(awaited - self.found_names):
            names = [name for name in self.table_schema.examined_names if name not in awaited]
            raise missing_field_error(name, names)
        if self.windows_1252_in_texts > MOST_WINDOWS_1252 * self.text_characters:
            raise Refusal(OTHER_ENCODING)
        self.check_dates()
        self.check_offsets()
        for name, counts in self.doubtful_lists.items():
            self.check_hashtags(name, counts)

    def check_dates(self) -> None:
        """Refuse a table in which some dates were swapped, and others cannot be checked."""
        if self.swapped_dates and self.unchecked_dates:
            raise Refusal(
                f"the ids show that day and month were swapped in {self.swapped_dates} rows, and "
                f"{self.unchecked_dates} such dates have no id to check; repair the dates"
            )

    def check_offsets(self) -> None:
        """Refuse a table whose ids as a whole give another offset than its first ids did."""
        if self.table_schema.time_columns.input_zone:
            return
        id_offsets = self.offsets.id_offsets
        whole = IdVerdict.of(id_offsets)
        has_other_trust = whole.are_trusted != self.verdict.are_trusted
        has_other_offset = (whole.usual_offset or 0) != (self.verdict.usual_offset or 0)
        if (has_other_trust and any(id_offsets)) or (has_other_offset and self.offsets.guessed):
            raise Refusal(
                "the times have no offset, and the first ids and the later ones disagree about it; "
                "give the times' zone, as in --input-timezone Europe/Berlin"
            )

    def check_hashtags(self, name: str, counts: ListCounts) -> None:
        """Refuse a table if a column was wrongly taken, or not taken, for hashtags."""
        if name in self.roles.get("hashtags", ()):
            change = "has labels that are no hashtags" if counts.has_many_labels else None
        else:
            change = "lists hashtags" if counts.adds_hashtags(name) else None
        if change:
            use = quote(f"hashtags={name}")
            raise Refusal(
                f"the column {name!r} {change}, unlike its first rows; to use it, give "
                f"--column {use}; to take the hashtags from the text, give --column hashtags="
            )

    # The summary.

    def remarks(self) -> list[Remark]:
        """Return the summary's lines on how the table was read."""
        lines = []
        if self.verdict.are_trusted and any(self.offsets.id_offsets):
            lines.append(OFFSETS_FROM_IDS)
        if self.offsets.taken_as_utc:
            lines.append(TAKEN_AS_UTC)
        if self.swapped_dates:
            lines.append(f"The ids corrected a swapped day and month in {self.swapped_dates} rows.")
        if self.has_rounded_ids:
            lines.append(ROUNDED_IDS)
        if self.has_windows_1252:
            lines.append(READ_AS_WINDOWS_1252)
        remarks = [Remark(self.fields_line(), is_about_fields=True, is_routine=True)]
        remarks += [Remark(line, is_about_fields=True) for line in lines]
        seconds = precision_of(self.resolution)
        if seconds in RESOLUTIONS:
            coarse = f"The times are whole {RESOLUTIONS[seconds]}, which is coarser than the window"
            remarks.append(Remark(f"{coarse}; choose a longer --window.", below_window=seconds))
        return remarks

    def fields_line(self) -> str:
        """Return the summary's `fields:` line, which says which column had which role."""
        roles = self.roles
        used = {"time": self.describe_time()}
        missing = []
        for label, shown_roles in SHOWN_ROLES.items():
            names = [roles[role][0] for role in shown_roles if role in roles]
            names += [name for role, name in sorted(self.gained_roles) if role in shown_roles]
            if names:
                used[label] = " + ".join(dict.fromkeys(names))
            elif label == "hashtags" or (label == "retweet" and "text" in roles):
                used[label] = "(from the text)"
            else:
                missing.append(label)
        line = "fields: " + ", ".join(f"{label}={names}" for label, names in used.items())
        return f"{line}; not found: {', '.join(missing)}" if missing else line

    def describe_time(self) -> str:
        """Return a text such as `Day + At (day/month/year, mostly +02:00)`."""
        time_columns = self.table_schema.time_columns
        names = " + ".join(
            filter(None, [time_columns.time, time_columns.clock, time_columns.zones])
        )
        notes = [self.date_order] if self.date_order else []
        usual_offset = IdVerdict.of(self.offsets.id_offsets).usual_offset
        if usual_offset:
            notes.append(f"mostly {spell_offset(usual_offset)}")
        return f"{names} ({', '.join(notes)})" if notes else names


def _pairs_of(roles: Roles) -> set[tuple[str, str]]:
    return {(role, name) for role, names in roles.items() for name in names}
