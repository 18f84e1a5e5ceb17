"""Run the warehouse on DuckDB, on one machine."""

from __future__ import annotations

import glob
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from average_degree import Failure
from tweet_tools.store import duck
from tweet_tools.store.readings import Stamp
from tweet_tools.warehouse.catalog import day_file
from tweet_tools.warehouse.engine import DAY, EDGE, RENAMED, TWEET, TWEETS, Answer, ArchiveSource

if TYPE_CHECKING:
    from tweet_tools.warehouse.read_sources import Source

ROWS_PER_MB = 22_000  # What the hardest query can sort within the limit, with spilling.
PIECES = {
    "source": "STRING",
    "id": "STRING[]",
    "key": "BIGINT[]",
    "seconds": "BIGINT[]",
    "tags": "STRING[][]",
}
SPARK_FUNCTIONS = """
CREATE MACRO div(a, b) AS a // b;
CREATE MACRO xxhash64(text) AS hash(text);
CREATE MACRO pmod(a, b) AS a % b;
CREATE MACRO explode(list) AS unnest(list);
CREATE MACRO size(list) AS len(list);
CREATE MACRO unix_date(day) AS day - DATE '1970-01-01';
CREATE MACRO date_from_unix_date(days) AS DATE '1970-01-01' + days;
CREATE MACRO unix_seconds(moment) AS epoch_ms(moment) // 1000;
"""


@dataclass
class DuckEngine:
    """The `Engine` on DuckDB."""

    db: duck.Connection
    scratch: Path | None
    quiet: bool
    capacity: int
    links: Path  # An empty folder with no "=" in its path.

    def view(self, name: str, files: Sequence[Path], columns: Mapping[str, str]) -> None:
        duck.view(self.db, name, files, columns)

    def view_renamed(self, new_keys: Mapping[int, int]) -> None:
        duck.make_table(self.db, "renamed", RENAMED, new_keys.items())

    def view_by_source(self, name: str, numbers: Mapping[Path, int]) -> None:
        self.db.execute(
            "CREATE OR REPLACE TABLE owners AS SELECT unnest(?) AS name, unnest(?) AS source",
            [[path.name for path in numbers], list(numbers.values())],
        )
        tweets = duck.with_file_names(self.db, numbers, TWEETS)
        tweets.join(self.db.table("owners"), "parse_filename(filename) = name").create_view(name)

    def view_edge(self, root: Path, days: Sequence[int]) -> None:
        if not days:
            self.view("edge", [], EDGE)
            return
        if "=" in str(root):  # DuckDB would take a "year=1999" above it for the column.
            (self.links / "root").symlink_to(root)
            root = self.links / "root"
        files = [glob.escape(str(root / day_file(day))) for day in days]
        columns = [f'"{name}"::{kind} AS "{name}"' for name, kind in DAY.items()]
        columns += [name for name in EDGE if name not in DAY]
        table = self.db.read_parquet(files, hive_partitioning=True)
        table.select(", ".join(columns)).create_view("edge")

    def query(self, sql: str) -> Answer:
        result = self.db.execute(sql)
        return Answer([name for name, *_ in result.description], duck.stream(result))

    def is_one_statement(self, sql: str) -> bool:
        text = sql.encode(errors="replace")  # DuckDB counts its tokens' places in bytes.
        return not any(text.startswith(b";", place) for place, _ in duckdb.tokenize(sql))

    def write(self, sql: str, folder: Path, partition: Sequence[str], order: Sequence[str]) -> None:
        """Copy out each folder with a query of its own: PARTITION_BY does not keep the order."""
        keys = ", ".join(partition)
        self.db.execute(f"CREATE TABLE result AS {sql} ORDER BY {keys}, {', '.join(order)}")
        match = " AND ".join(f"{key} = ${number}" for number, key in enumerate(partition, 2))
        copy = f"COPY (SELECT * EXCLUDE ({keys}) FROM result WHERE {match}) TO $1 (FORMAT parquet)"
        for values in self.db.execute(f"SELECT DISTINCT {keys} FROM result").fetchall():
            leaf = folder.joinpath(*map("{}={}".format, partition, values))
            leaf.mkdir(parents=True)
            self.db.execute(copy, [str(leaf / "0.parquet"), *values])
        self.db.execute("DROP TABLE result")

    def list_uri(self, uri: str) -> list[tuple[str, Stamp]]:
        raise Failure(f"{uri} is not a local path; read it with --engine spark")

    def map(self, files: list[Source], archives: list[ArchiveSource]) -> dict[str, Source]:
        from tweet_tools.warehouse import read_sources  # Here, because a query needs no reader.

        assert self.scratch
        done = read_sources.save_files(files, self.scratch, quiet=self.quiet)
        for source, query in archives:
            read_sources.save_archive(source, self.query(query).rows, self.scratch)
        pieces = self.db.read_json(
            glob.escape(str(self.scratch)) + "/*.jsonl",
            columns=PIECES,
            format="newline_delimited",
            hive_partitioning=False,
        )
        unnested = ", ".join(f"unnest({name}) AS {name}" for name in TWEET)
        pieces.select(f"source, {unnested}").create_view("mapped")
        return {source.id: source for source in done}


@contextmanager
def start(megabytes: int, scratch: Path | None, *, quiet: bool) -> Iterator[DuckEngine]:
    plain = "/tmp" if "=" in tempfile.gettempdir() else None
    with duck.connect(megabytes, scratch) as db, tempfile.TemporaryDirectory(dir=plain) as links:
        db.execute(SPARK_FUNCTIONS)
        yield DuckEngine(db, scratch, quiet, capacity=megabytes * ROWS_PER_MB, links=Path(links))
