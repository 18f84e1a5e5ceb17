"""Read a table of any format, page by page, into batches of rows."""

from __future__ import annotations

import os
import pickle
import tempfile
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import compress, count, repeat
from math import gcd
from operator import itemgetter
from typing import IO, TYPE_CHECKING, Any, NamedTuple, cast

from average_degree import Damaged, Json, Tags, check_hashtag_limit
from tweet_reader.columns.convert.hashtag_columns import CellHashtags
from tweet_reader.columns.convert.offsets import UtcConverter
from tweet_reader.columns.convert.page_times import PageTimes, WallClockTimes
from tweet_reader.columns.convert.schema import Page, TableSchema
from tweet_reader.columns.convert.to_json import json_of_table
from tweet_reader.columns.convert.tweet_columns import TweetColumns
from tweet_reader.columns.guess.column_facts import ColumnFacts
from tweet_reader.columns.guess.findings import Findings
from tweet_reader.columns.guess.guess_columns import SchemaGuesser
from tweet_reader.columns.guess.late_columns import LateColumns, columns_to_watch
from tweet_reader.columns.guess.list_counts import ListCounts
from tweet_reader.columns.guess.own_tables import OWN_TABLE, is_own_table, is_table_of_counts
from tweet_reader.files.json_values import Numbered
from tweet_reader.files.paths import partitions_of
from tweet_reader.files.spill import spill
from tweet_reader.model.batch import Batch, TweetAndValue
from tweet_reader.model.cells import BadCell, Columns
from tweet_reader.model.errors import NotTweets
from tweet_reader.model.parser import Parser
from tweet_reader.model.times import Times, format_time

if TYPE_CHECKING:
    from tweet_reader.model.tweet import TweetParser


def infer_schema(first_rows: Columns, path: str, parser: Parser) -> TableSchema:
    """Decide how a table is read, from all the columns of its first rows; or refuse it."""
    if is_own_table(first_rows) or is_table_of_counts(first_rows):
        raise NotTweets(OWN_TABLE)
    constants = {name: cell for name, cell in partitions_of(path).items() if name not in first_rows}
    guesser = SchemaGuesser(first_rows, constants, parser)
    table_schema = guesser.table_schema()
    return replace(table_schema, watched=columns_to_watch(guesser.free, table_schema))


def read_whole(pages: Iterable[Page], table_schema: TableSchema, parser: Parser) -> Iterator[Batch]:
    """Yield a batch for each page of a table that one process reads from its start."""
    return LookaheadReader(table_schema, parser).read_whole(pages)


# Looking ahead, where a page has ambiguous cells such as 01/04/2016.


WAITING_IN_MEMORY = 16 << 20  # Bytes.


class ParsedPage(NamedTuple):
    """A page with its roles set, and its times parsed as far as the page alone allows."""

    page: Page
    times: PageTimes


class LookaheadReader:
    """Reads a table's pages, and looks further into the file if a page has ambiguous cells.

    What it learns comes from the file's pages in their order, from the first on, and each once.
    """

    def __init__(self, table_schema: TableSchema, parser: Parser) -> None:
        self.table_schema = table_schema
        self.parser = parser
        self.facts = ColumnFacts(table_schema)
        self.late_columns = LateColumns(table_schema, parser)
        self.from_start: Iterator[ParsedPage] | None = None  # A worker's own pass over the file.

    def read_whole(self, pages: Iterable[Page]) -> Iterator[Batch]:
        """Read all of a file, in one pass. Pages that are looked at early wait on disk."""
        with tempfile.SpooledTemporaryFile(WAITING_IN_MEMORY) as file:
            queue = PageQueue(self.learning_from(pages), file)
            for parsed in queue:
                yield self.read_page(parsed, further=queue.ahead())

    def read_part(
        self, pages: Iterable[Page], whole_file: Callable[[], Iterable[Page]]
    ) -> Iterator[Batch]:
        """Read one worker's part. To interpret a date such as 01/04/2016, every worker consults
        `whole_file`, since the rows of its own part could give a different answer."""
        self.from_start = self.from_start or self.learning_from(whole_file())
        for page in pages:
            yield self.read_page(self.parse(page), further=self.from_start)

    def parse(self, page: Page) -> ParsedPage:
        """Give a page its roles, and parse its times."""
        page = self.table_schema.arranged(page)
        self.late_columns.find_changes(page)
        return ParsedPage(page, self.table_schema.time_columns.times_in(page))

    def learning_from(self, pages: Iterable[Page]) -> Iterator[ParsedPage]:
        """Parse the file's pages in their order, and take in what each one shows."""
        for parsed in map(self.parse, pages):
            self.facts.learn_from_times(parsed.times)
            self.facts.learn_from_hashtags(parsed.page, parsed.times)
            if self.parser.needs_all_fields:
                self.facts.learn_from_cells(parsed.page)
            self.late_columns.learn_from(parsed.page)
            yield parsed

    def read_page(self, parsed: ParsedPage, further: Iterator[ParsedPage]) -> Batch:
        """Return a page's batch, after reading as far into `further` as its cells need."""

        def look_ahead_until(is_resolved: Callable[[], bool]) -> None:
            while not self.facts.is_complete and not is_resolved():
                if next(further, None) is None:
                    self.facts.finish()

        page, times = parsed
        look_ahead_until(partial(self.late_columns.can_judge, page))
        page = self.late_columns.with_judged_roles(page)
        look_ahead_until(partial(self.facts.resolves_hashtags, page))
        if self.facts.may_repeat_tweets and self.facts.is_complete and len(page):
            page = self.facts.with_one_row_per_tweet(page, times)
            times = self.table_schema.time_columns.times_in(page)
        look_ahead_until(partial(self.facts.resolves_times, times))
        if self.parser.needs_all_fields:
            look_ahead_until(partial(self.facts.resolves_cells, page))
        return batch_of(page, times, self.facts, self.parser)


class PageQueue:
    """Pages that can be read only once. Those that are looked at early wait in a file."""

    def __init__(self, pages: Iterator[ParsedPage], file: IO[bytes]) -> None:
        self.pages = pages
        self.file = file
        self.waiting = 0  # Pages in the file,
        self.position = 0  # the next of which starts here.

    def __iter__(self) -> Iterator[ParsedPage]:
        for page in self.pages:
            yield page
            while self.waiting:
                self.file.seek(self.position)
                waited = pickle.load(self.file)
                self.position = self.file.tell()
                self.waiting -= 1
                yield waited

    def ahead(self) -> Iterator[ParsedPage]:
        """Yield the pages that nobody has seen yet, and keep them for their turn."""
        for page in self.pages:
            self.file.seek(0, os.SEEK_END)
            pickled = pickle.dumps(page)
            if self.file.tell() + len(pickled) <= WAITING_IN_MEMORY:  # The file is still in memory.
                self.file.write(pickled)
            else:
                spill(self.file, pickled, cure="give --time-format, or an uncompressed file")
            self.waiting += 1
            yield page


# From one page to a batch.


cached_format_time = lru_cache(maxsize=4096)(format_time)


def batch_of(page: Page, column: PageTimes, facts: ColumnFacts, parser: Parser) -> Batch:
    """Turn a page into a batch, once `facts` resolve all of its ambiguous cells."""
    table_schema = facts.table_schema
    written = column.as_written(facts.date_order)
    converter = facts.converter_for(column)
    times = converter.convert(column, written.times)
    table = TweetColumns(
        columns=facts.without_misleading_cells(page).columns,
        roles=page.roles,
        records=page.records or [{}] * len(page),
        reads_text=table_schema.reads_text,
        tells_of_retweets=table_schema.tells_of_retweets,
    )
    hashtags = table.hashtags()
    tags = [some if type(some) is tuple else () for some in hashtags]
    damage = _rows_with_bad_hashtags(hashtags) | _rows_without_times(times, column.texts)
    rejected = {}
    if parser.needs_tweets:
        rows = _tweets_of(table, times, tags, parser)
    else:
        rows = list(zip(times, tags, repeat(None)))
    if parser.needs_json:
        rejected = _apply_parsers_functions(rows, table, times, parser, skipped=damage)
    batch = _batch_of_rows(page, rows, damage | rejected)
    batch.rejected = len(rejected)
    batch.notices += page.notices
    batch.bad_rows = len(batch.damage) - batch.rejected
    if page.records is not None:  # In JSON, a bad line is no row: it may be any other record.
        batch.bad_rows -= len(page.bad_lines)
    findings = _findings_about_times(column, written, converter, facts)
    rounded = filter(facts.has_rounded_ids, page.roles.get("id", [])[:1])
    findings.has_rounded_ids = table_schema.has_rounded_ids or any(rounded)
    findings.note_columns(page)
    findings.note_encoding(page)
    for name in page.doubtful_lists:
        findings.doubtful_lists[name] = ListCounts.of(page.columns[name], table.texts)
    batch.findings = findings
    return parser.finish(batch)


def _tweets_of(table: TweetColumns, times: Times, tags: list[Tags], parser: Parser) -> list[Any]:
    from tweet_reader.columns.convert import to_tweets  # Here, because it loads msgspec.

    return to_tweets.tweets_of_table(table, times, tags, cast("TweetParser", parser))


def _apply_parsers_functions(
    rows: list[Any], table: TweetColumns, times: Times, parser: Parser, skipped: Container[int]
) -> dict[int, Damaged]:
    """Replace each row by one with the parser's value. Return the rows that the parser rejects."""
    rejected = {}
    records = json_of_table(table, only_details=parser.needs_only_details)
    for row, (time, record) in enumerate(zip(times, records, strict=True)):
        if time is None or row in skipped:
            continue
        record["created_at"] = cached_format_time(time)
        try:
            rows[row] = _with_value(rows[row], time, record, parser)
        except Damaged as damage:
            rejected[row] = Damaged(*damage.args)  # Its traceback would hold on to the page.
    return rejected


def _with_value(row: Any, time: int, record: Json, parser: Parser) -> Any:
    if parser.needs_tweets and parser.extract:
        return TweetAndValue(row, parser.extract(record))
    tags = parser.find_tags(record)
    check_hashtag_limit(tags)
    return parser.row_of(time, tags, record)


def _findings_about_times(
    column: PageTimes, written: WallClockTimes, converter: UtcConverter, facts: ColumnFacts
) -> Findings:
    date_order = None
    if column.by_order and facts.date_order.is_settled:
        (date_order,) = facts.date_order.possible
    return Findings(
        table_schema=facts.table_schema,
        date_order=date_order,
        resolution=gcd(*filter(None, written.times)),
        swapped_dates=written.swapped,
        unchecked_dates=written.unchecked,
        offsets=converter.counts,
        verdict=converter.verdict,
    )


def _rows_with_bad_hashtags(hashtags: list[CellHashtags]) -> dict[int, Damaged]:
    damage = {}
    for row in compress(count(), hashtags):
        tags = hashtags[row]
        if isinstance(tags, BadCell):
            damage[row] = Damaged(f"its hashtags are {tags}")
        elif tags:
            try:
                check_hashtag_limit(tags)
            except Damaged as too_many:
                damage[row] = Damaged(*too_many.args)  # Its traceback would hold on to the page.
    return damage


def _rows_without_times(times: Times, texts: list[str]) -> dict[int, Damaged]:
    if all(times):
        return {}
    cure = (
        "if it is a time, give --time-format or --input-timezone; if not, give --column time=NAME"
    )
    rows = [row for row, time in enumerate(times) if time is None]
    return {row: Damaged(f"no readable time in {texts[row]!a:.50}; {cure}") for row in rows}


def _batch_of_rows(page: Page, rows: list[Any], damage: dict[int, Damaged]) -> Batch:
    """Return the rows that are not damaged, with the page's faults in the order of their lines."""
    if not damage and not page.bad_lines:
        return Batch(rows)
    numbered: list[Numbered] = [(number, Damaged(cause)) for number, cause in page.bad_lines]
    checked = (damage.get(place, row) for place, row in enumerate(rows))
    numbered += zip(page.numbers, checked, strict=True)
    batch = Batch()
    for number, item in sorted(numbered, key=itemgetter(0)):
        if isinstance(item, Damaged):
            batch.add_fault(number, item)
        else:
            batch.rows.append(item)
    return batch
