"""Guess the columns that identify a tweet and its author."""

import re
from functools import cached_property

from tweet_reader.columns.column_names import Roles, named_roles, normalised
from tweet_reader.columns.convert.time_spellings import is_time
from tweet_reader.columns.guess.column_facts import LEAST_IDS_TO_TELL, is_round
from tweet_reader.columns.guess.column_sample import (
    ABOUT_ANOTHER_TWEET,
    ABOUT_THE_ACCOUNT,
    ABOUT_THE_ORIGINAL,
    ABOUT_THE_SEARCH,
    MEANINGLESS,
    NEARLY_ALL,
    Column,
    names_of,
)
from tweet_reader.model.cells import NUMBER
from tweet_reader.model.ids import (
    END_OF_IDS,
    GUARDED_ID,
    LINK_TO_TWEET,
    LONG_ID,
    as_ids,
    id_numbers,
    id_times,
    number_in,
)
from tweet_reader.model.times import Times

# The id differs from row to row. The best candidate also holds the rows' times.


SUGGESTS_ID = re.compile(r"\bid\b|(tweet|status|post)id")
LONG_NUMBER = re.compile(r"\d{15}|\d[eE]\+1")  # Quick to rule out most cells.
TWEET_IDS = range(10 ** (LONG_ID - 1), END_OF_IDS)


class IdColumn(Column):
    """A column that may hold the tweets' ids."""

    @cached_property
    def ids(self) -> list[str | None]:
        return as_ids(self.cells)

    @cached_property
    def numbers(self) -> list[int]:
        """Each id as a number, even if it was rounded; or 0."""
        return id_numbers(self.cells)

    @cached_property
    def times(self) -> Times:
        """The second that each id holds, if it has enough digits for that."""
        return id_times(self.numbers)

    @cached_property
    def has_tweet_ids(self) -> bool:
        """Whether at least half of the filled cells are as long as Twitter's ids."""
        return self.fits(_is_tweet_id, share=0.5)

    @cached_property
    def is_mostly_unusable(self) -> bool:
        """Whether most cells show by themselves that they were rounded, as 1.37759E+18 does."""
        return self.has_tweet_ids and 2 * sum(map(bool, self.ids)) < len(self.filled)

    @cached_property
    def is_rounded(self) -> bool:
        """Whether a spreadsheet seems to have rounded the ids."""
        if not self.has_tweet_ids:
            return False
        usable = set(filter(None, self.ids))
        are_all_round = len(usable) >= LEAST_IDS_TO_TELL and all(map(is_round, usable))
        return self.is_mostly_unusable or are_all_round

    def differs_by_row(self, text: Column | None) -> bool:
        """Return whether nearly every id has only one text. Whole rows may repeat."""
        if text is None or self.is_rounded:
            return True
        pairs = {pair for pair in zip(self.ids, text.texts, strict=True) if all(pair)}
        numbers = {number for number, _ in pairs}
        return len(numbers) >= NEARLY_ALL * len(pairs)


def _is_tweet_id(text: str) -> bool:
    return bool(LONG_NUMBER.search(text)) and number_in(text) in TWEET_IDS


def may_be_the_id(column: Column) -> bool:
    """Return whether a column's name is not about an account or another tweet."""
    return not column.name_matches(ABOUT_ANOTHER_TWEET, ABOUT_THE_ORIGINAL, ABOUT_THE_ACCOUNT)


def id_candidates(columns: list[Column]) -> list[IdColumn]:
    """Return the columns that may hold the tweets' own ids, the best name first."""
    found = []
    for column in columns:
        if column.is_known_as("id") or (
            may_be_the_id(column) and column.fits(_is_tweet_id, share=0.5)
        ):
            found.append(IdColumn(column.name, column.cells))
    return sorted(found, key=lambda column: column.rank("id", SUGGESTS_ID))


def id_fields(
    candidates: list[IdColumn], agreeing: list[IdColumn], text: Column | None
) -> list[IdColumn]:
    """Return the tweets' ids, the best first. Some of the candidates agree with the times."""

    def is_plausible(column: IdColumn) -> bool:
        if column.is_known_as("id") or column in agreeing:
            return True
        is_named = column.rank("id", SUGGESTS_ID) < MEANINGLESS
        return column.is_mostly_filled and (is_named or column.fits(LINK_TO_TWEET.fullmatch))

    def can_fill_gaps(column: IdColumn) -> bool:
        is_own_link = column.is_mostly_filled and column.fits(LINK_TO_TWEET.fullmatch)
        return column.is_known_as("id") or is_own_link

    def worth(column: IdColumn) -> tuple[bool, bool]:
        is_exact = column.has_tweet_ids and not column.is_rounded
        return is_exact and column in agreeing, is_exact

    plausible = [column for column in candidates if is_plausible(column)]
    distinct = [column for column in plausible if column in agreeing or column.differs_by_row(text)]
    ranked = sorted(distinct, key=worth, reverse=True)  # Equals keep the order of their names.
    return ranked[:1] + list(filter(can_fill_gaps, ranked[1:]))


# The author is a column of handles or ids, under a name that suggests a person.


PERSON = (
    "use?r|uid|author|account|actor|handle|screen|nick|sender|poster|tweeter|owner|creator|from|by"
    "|usuario|usuário|autor|auteur|utilisateur|utente|nutzer|benutzer|kullanici|kullanıcı|pengguna"
)
BESIDE_PERSON = "tweet(ed)?|twitter|post(ed)?|created|written|sent|external|name|tag|id|str|did|x"
# All of the name must be about the person: `user_location` and `file_name` are not.
NAMES_A_PERSON = re.compile(rf"name|({BESIDE_PERSON})*({PERSON})({PERSON}|{BESIDE_PERSON})*")
LONGEST_NAME = 40
HANDLE = re.compile(r"@?[\w.@-]{1,99}|\"?\{.*\}\"?", re.DOTALL)  # Or a whole profile.
ID_OF_R = re.compile(r"x\d+")
NAMES_A_HANDLE = re.compile("name|handle")
MARKED_HANDLE = re.compile(r"@[\w.@-]{1,99}")


def suggests_person(name: str) -> bool:
    """
    >>> suggests_person("core/user/screen_name"), suggests_person("reply_to_screen_name")
    (True, False)
    """
    if normalised(name).endswith(("screenname", "username")):
        return not Column(name, []).name_matches(
            ABOUT_ANOTHER_TWEET, ABOUT_THE_ORIGINAL, ABOUT_THE_SEARCH
        )
    return len(name) <= LONGEST_NAME and bool(NAMES_A_PERSON.fullmatch(normalised(name)))


def _is_account_id(text: str) -> bool:
    return bool(GUARDED_ID.fullmatch(text) or NUMBER.fullmatch(text)) or text.startswith("did:")


def has_ids_of_r(column: Column) -> bool:
    """Return whether a column has ids as R saves them, such as x123. One cell could be a handle."""
    return column.fits(ID_OF_R.fullmatch) and not column.name_matches(NAMES_A_HANDLE)


def author_fields(columns: list[Column]) -> Roles:
    """Return the fields of both the author's id and the handle, so that `RT @name` finds its id."""
    by_name = {column.name: column for column in columns}
    named = named_roles(by_name, ["author_id", "author"])
    ids = [by_name[name] for name in named.get("author_id", ())]
    # minet's `did` is the post's own key.
    ids = [
        column for column in ids if normalised(column.name) != "did" or column.fits(_is_account_id)
    ]
    names = [by_name[name] for name in named.get("author", ())]
    ids += filter(has_ids_of_r, names)
    names = [column for column in names if column not in ids]
    others = [column for column in columns if suggests_person(column.name)]
    others = [column for column in others if column not in names]
    others.sort(key=lambda column: normalised(column.name) == "name")  # Often the one for display.

    if not any(column.filled for column in ids):
        ids += [column for column in others if _is_named_id(column)][:1]
    candidates = [*names, *others, *_marked_handles(columns)]
    handles = [column for column in candidates if _has_handles(column)]
    if handles and not any(column.filled for column in ids):
        ids += [column for column in names if _has_account_ids(column)]
    if not handles and not any(column.filled for column in [*ids, *names]):
        handles = _loosely_named_handles(columns)
    best_first = dict.fromkeys([*handles, *names])
    return {"author_id": names_of(ids), "author": names_of(list(best_first))}


WORD_FOR_PERSON = re.compile(r"author|user|name|handle|account|\b(poster|sender|login|nick)")
ABOUT_SOMETHING_ELSE = re.compile(  # As `user_lang` and `file_name` are.
    r"loca|city|country|state\b|region|geo|zone|lang|verif|protect|type|kind|gender|sex|party"
    r"|colou?r|image|photo|avatar|url|link|site|domain|descr|bio|\bfile|sheet|folder|source|client"
    r"|device|agent|label|class|categ|group|topic|sentiment|emotion|hashtag|event|list|team|brand"
    r"|company|product|dataset|model|role|\b(app|is|has|first|last)\b|status$"
)


def loosely_suggests_person(column: Column) -> bool:
    """Return whether any part of a name, such as `original_author` or `user.login`, is a person."""
    if column.name_matches(ABOUT_ANOTHER_TWEET, ABOUT_THE_SEARCH, ABOUT_SOMETHING_ELSE):
        return False
    return column.name_matches(WORD_FOR_PERSON)


def _loosely_named_handles(columns: list[Column]) -> list[Column]:
    """Return the column of handles with the most different ones, because labels have few."""
    found = []
    for column in filter(loosely_suggests_person, columns):
        # Where `original_author` has gaps, it is the author of a retweet's original.
        is_the_originals = column.name_matches(ABOUT_THE_ORIGINAL) and not all(column.texts)
        is_flag = column.fits(lambda text: text.lower() in ("true", "yes", "no"))
        if _has_handles(column) and not is_the_originals and not is_flag:
            found.append(column)
    found.sort(key=lambda column: len(set(column.filled)), reverse=True)
    return found[:1]


def _is_named_id(column: Column) -> bool:
    return normalised(column.name).endswith(("id", "idstr")) and _has_account_ids(column)


def _has_account_ids(column: Column) -> bool:
    return has_ids_of_r(column) if column.fits(ID_OF_R.fullmatch) else column.fits(_is_account_id)


def _has_handles(column: Column) -> bool:
    if not column.fits(HANDLE.fullmatch) or _has_account_ids(column):
        return False
    return not column.fits(lambda text: is_time(text, None))  # As `account_created` has.


def _marked_handles(columns: list[Column]) -> list[Column]:
    """Return the one column of `@handles`, under any name but another person's; or none."""
    found = []
    for column in columns:
        is_marked = any(str(cell).startswith("@") for cell in column.cells[:5])
        if is_marked and not column.name_matches(
            ABOUT_ANOTHER_TWEET, ABOUT_THE_ORIGINAL, ABOUT_THE_SEARCH
        ):
            if all(column.texts) and column.fits(MARKED_HANDLE.fullmatch):
                found.append(column)
    return found if len(found) == 1 else []


def follows_author(column: Column, author: Column) -> bool:
    """Return whether a column is the same in all rows of an author, as a biography is."""
    pairs = [pair for pair in zip(author.texts, column.texts, strict=True) if all(pair)]
    authors = {name for name, _ in pairs}
    return len(set(pairs)) == len(authors) < len(pairs) - 1
