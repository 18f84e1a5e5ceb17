"""The cluster engine. Tweets and counts stay in the executors."""

from __future__ import annotations

import logging
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import col

import average_degree
from average_degree import Failure
from tweet_tools.store.sources import is_pipe
from tweet_tools.warehouse import mapping
from tweet_tools.warehouse.engine import DAY, EDGE, MAPPED, Rows
from tweet_tools.warehouse.mapping import Mapped, Source

MAX_URI_FILE = 512 << 20  # Spark hands such a file to Python whole, as one array of bytes.
ONE_FILE_A_TASK = "spark.sql.files.openCostInBytes"
DEFAULTS = {
    "spark.master": "local[*]",
    "spark.app.name": "edge-warehouse",
    "spark.ui.enabled": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.variable.substitute": "false",  # A "${…}" in a path is text.
}
NO_LOG = """rootLogger.level = off
rootLogger.appenderRef.none.ref = none
appender.none.type = Null
appender.none.name = none
"""
LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}


def schema(columns: Mapping[str, str]) -> str:
    return ", ".join(f"`{name}` {kind}" for name, kind in columns.items()).replace(
        "STRING ARRAY", "ARRAY<STRING>"
    )


def literally(path: Path) -> str:
    """Return a local path as Spark must be given it to read it, since it takes it for a pattern."""
    return "file://" + re.sub(r"([\\*?\[\]{}])", r"\\\1", str(path))


@dataclass
class SparkEngine:
    spark: SparkSession
    listed: dict[str, str] = field(default_factory=dict)  # The URI under which each file was found.
    capacity: int = 2**62  # Spark divides the work itself.

    def frame(self, paths: Sequence[Path], columns: Mapping[str, str]) -> DataFrame:
        if not paths:
            return self.spark.createDataFrame([], schema(columns))
        frame = self.spark.read.schema(schema(columns)).parquet(*map(literally, paths))
        return frame.select(*columns)

    def view(self, name: str, files: Sequence[Path], columns: Mapping[str, str]) -> None:
        self.frame(files, columns).createOrReplaceTempView(name)

    def view_edge(self, folder: Path) -> None:
        self.view("edge", [folder] if any(folder.glob("*/*/*/*.parquet")) else [], EDGE)

    def query(self, sql: str) -> tuple[list[str], Rows]:
        frame = self.spark.sql(sql)
        return frame.columns, frame.toLocalIterator()

    def is_one_statement(self, sql: str) -> bool:
        return True  # Its parser takes no more.

    def write(self, sql: str, folder: Path, partition: Sequence[str], order: Sequence[str]) -> None:
        frame = self.spark.sql(sql).repartition(*partition).sortWithinPartitions(*partition, *order)
        frame.write.partitionBy(*partition).parquet(f"file://{folder}")

    def binary_files(self, uri: str) -> DataFrame:
        return self.spark.read.load(uri, "binaryFile", recursiveFileLookup=True)

    def list_uri(self, uri: str) -> list[tuple[str, list[int]]]:
        fields = "_metadata.file_path", "length", "unix_millis(modificationTime)"
        files = self.binary_files(uri).selectExpr(*fields).collect()
        for path, size, _ in files:
            self.listed[path] = uri
            if size > MAX_URI_FILE:
                raise Failure(f"{path} is over the 512 MB limit for a URI; split or compress it")
        return sorted((path, [size, time]) for path, size, time in files)

    def contents(self, uri: str, sources: dict[str, Source]) -> Any:
        """Return an RDD of (source, bytes), for those files under a URI that are to be read."""
        path = col("_metadata.file_path")
        frame = self.binary_files(uri).where(path.isin(list(sources))).select(path, "content")
        before = self.spark.conf.get(ONE_FILE_A_TASK) or ""
        self.spark.conf.set(ONE_FILE_A_TASK, str(1 << 40))
        rows = frame.rdd
        self.spark.conf.set(ONE_FILE_A_TASK, before)
        return rows.map(lambda row: (sources[row[0]], row[1]))

    def map(self, files: list[Source], archives: list[tuple[Source, str]]) -> dict[str, Source]:
        context = self.spark.sparkContext
        found: dict[str, Source] = {}
        findings = context.accumulator(found, mapping.Findings())  # type: ignore[arg-type]

        def as_rows(source: Source, pieces: Iterable[Mapped]) -> Iterator[Sequence[Any]]:
            for ids, times, tags in pieces:
                yield from zip(repeat(source.id), ids, times, map(list, tags))

        def map_file(task: tuple[Source, bytes | None]) -> Iterator[Sequence[Any]]:
            source, content = task
            with tempfile.NamedTemporaryFile() as copy:
                copy.write(content or b"")
                copy.flush()
                place = None if content is None else copy.name
                yield from as_rows(source, mapping.map_file(source, place))
            findings.add({source.id: source})

        def map_archive(source: Source, tweets: Iterable[Any]) -> Iterator[Sequence[Any]]:
            return as_rows(source, mapping.map_tweets(source, tweets, stored=True))

        if pipe := next((each.path for each in files if is_pipe(each.path)), None):
            raise Failure(f"Spark's executors cannot read the pipe {pipe}; save it to a file")
        shared = [(source, None) for source in files if source.path not in self.listed]
        tasks = [context.parallelize(shared, max(len(shared), 1))]
        for uri in set(self.listed.values()):
            if sources := {each.path: each for each in files if self.listed.get(each.path) == uri}:
                tasks.append(self.contents(uri, sources))
        rdds = [rdd.flatMap(map_file) for rdd in tasks]
        for source, sql in archives:
            rdds.append(self.spark.sql(sql).rdd.mapPartitions(partial(map_archive, source)))
        mapped = self.spark.createDataFrame(context.union(rdds), schema(MAPPED), verifySchema=False)
        mapped.createOrReplaceTempView("mapped")
        return found

    def register(self, folder: Path) -> int:
        """Make the folder the metastore's external table `edge`. Return its number of days."""
        sql, location = self.spark.sql, f"file:{folder}"
        stored = {name: kind for name, kind in EDGE.items() if name not in DAY}
        quoted = re.sub(r"(['\\])", r"\\\1", location)
        sql(f"""CREATE EXTERNAL TABLE IF NOT EXISTS edge ({schema(stored)})
            PARTITIONED BY ({schema(DAY)}) STORED AS PARQUET LOCATION '{quoted}'""")
        facts = {row[0]: row[1] for row in sql("DESCRIBE FORMATTED edge").collect()}
        if re.sub("^file:/+", "file:/", facts.get("Location", "")) != location:
            cure = "drop it, or choose another database or metastore with --conf"
            raise Failure(f"the metastore has another table `edge`; {cure}")
        sql("MSCK REPAIR TABLE edge SYNC PARTITIONS")
        return sql("SHOW PARTITIONS edge").count()


def cause_of(error: Exception) -> str:
    """Return the line of a JVM's or an executor's report that says the most."""
    text = str(getattr(error, "java_exception", "")) if isinstance(error, Py4JError) else ""
    causes = re.findall(r"^(?:Caused by: |[\w.]+Error: )(.+)", str(error), re.MULTILINE)
    return str(causes[-1] if causes else text or error).strip().partition("\n")[0][:400]


@contextmanager
def start(conf: dict[str, str], quiet: bool, hive: bool = False) -> Iterator[SparkEngine]:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which(f"{home}/bin/java" if home else "java"):
        raise Failure("Java is missing; install Java 17 or 21 (openjdk-17-jre-headless on Debian)")
    conf = DEFAULTS | {"spark.ui.showConsoleProgress": str(os.isatty(2) and not quiet)} | conf
    if conf["spark.master"].startswith("local"):
        conf = LOOPBACK | conf
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", conf.get("spark.pyspark.python", sys.executable))
    elif "spark.pyspark.python" in conf:
        os.environ.setdefault("PYSPARK_PYTHON", conf["spark.pyspark.python"])
    with tempfile.TemporaryDirectory(prefix="edge-warehouse-") as scratch:
        if "spark.log.level" not in conf:  # Else every failure comes with pages of stack.
            logging.disable(logging.ERROR)
            (silence := Path(scratch, "log4j2.properties")).write_text(NO_LOG)
            option = f"-Dlog4j2.configurationFile={silence.as_uri()}"
            conf.setdefault("spark.driver.defaultJavaOptions", option)
        with zipfile.ZipFile(shipped := Path(scratch, "tweet_tools.zip"), "w") as bundle:
            src = Path(average_degree.__file__).parent
            for pattern in ("average_degree.py", "tweet_formats/*.py", "tweet_tools/**/*.py"):
                for path in src.glob(pattern):
                    bundle.write(path, path.relative_to(src))
        builder = SparkSession.builder.config(map=dict(conf))
        try:
            with (builder.enableHiveSupport() if hive else builder).getOrCreate() as spark:
                spark.sparkContext.addPyFile(str(shipped))
                yield SparkEngine(spark)
        except (Py4JError, PySparkException) as error:
            more = "check Java's version and --conf; for the log, add --conf spark.log.level=WARN"
            raise Failure(f"Spark: {cause_of(error)}; {more}") from None
