"""The embedded engine."""

from __future__ import annotations

import glob
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from json.encoder import encode_basestring_ascii as quote
from pathlib import Path

import average_degree as core
from tweet_store import duck
from tweet_store.sources import read_all
from tweet_store.warehouse.engine import DAY, EDGE, MAPPED, Rows
from tweet_store.warehouse.mapping import Mapped, Source, map_file, map_tweets

SPARK_FUNCTIONS = """
CREATE MACRO div(a, b) AS a // b;
CREATE MACRO xxhash64(text) AS hash(text);
CREATE MACRO explode(list) AS unnest(list);
CREATE MACRO size(list) AS len(list);
CREATE MACRO unix_date(day) AS day - DATE '1970-01-01';
CREATE MACRO date_from_unix_date(days) AS DATE '1970-01-01' + days;
CREATE MACRO unix_seconds(moment) AS epoch_ms(moment) // 1000;
"""


def save(tweets: Iterable[Mapped], path: Path) -> None:
    """Hand tweets to DuckDB as JSON Lines, which hold any tag and need no other library."""
    with open(path, "w") as file:
        for source, minutes, tags in tweets:
            listed = ",".join(map(quote, tags))
            file.write(f'{{"source":"{source}","minutes":{minutes},"tags":[{listed}]}}\n')


def save_file(scratch: Path, source: Source, jobs: int | None = 1, quiet: bool = True) -> Source:
    save(map_file(source, None, jobs, quiet), scratch / f"{source.id}.jsonl")
    return source


@dataclass
class DuckEngine:
    db: duck.Connection
    scratch: Path | None
    quiet: bool

    def view(self, name: str, files: Sequence[Path], columns: Mapping[str, str]) -> None:
        duck.view(self.db, name, files, columns)

    def view_edge(self, folder: Path) -> None:
        if not any(folder.glob("*/*/*/*.parquet")):
            return self.view("edge", [], EDGE)
        files = glob.escape(str(folder)) + "/*/*/*/*.parquet"
        typed = [
            f'"{name}"::{kind} AS "{name}"' if name in DAY else name for name, kind in EDGE.items()
        ]
        self.db.read_parquet(files, hive_partitioning=True).select(", ".join(typed)).create_view(
            "edge"
        )

    def query(self, sql: str) -> tuple[list[str], Rows]:
        result = self.db.execute(sql)
        return [column[0] for column in result.description], duck.stream(result)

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

    def list_uri(self, uri: str) -> list[tuple[str, list[int]]]:
        raise core.Failure(f"{uri} is no local path; read it with --engine spark")

    def map(self, files: list[Source], archives: list[tuple[Source, str]]) -> dict[str, Source]:
        assert self.scratch
        workers = min(core.usable_cores(), 8)
        done = list(read_all(partial(save_file, self.scratch), files, workers, self.quiet))
        for source, sql in archives:
            tweets = map_tweets(source, self.query(sql)[1], stored=True)
            save(tweets, self.scratch / f"{source.id}.jsonl")
        lines = glob.escape(str(self.scratch)) + "/*.jsonl"
        self.db.read_json(
            lines, columns=MAPPED, format="newline_delimited", hive_partitioning=False
        ).create_view("mapped")
        return {source.id: source for source in done}


@contextmanager
def start(megabytes: int, scratch: Path | None, quiet: bool) -> Iterator[DuckEngine]:
    with duck.connect(megabytes, scratch) as db:
        db.execute(SPARK_FUNCTIONS)
        yield DuckEngine(db, scratch, quiet)
