"""Run the warehouse on Spark. Tweets and counts stay in the executors."""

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

from average_degree import Failure
from tweet_tools.store.readings import Stamp
from tweet_tools.warehouse import read_sources
from tweet_tools.warehouse.catalog import day_file
from tweet_tools.warehouse.engine import DAY, EDGE, MAPPED, RENAMED, TWEETS, Answer, ArchiveSource
from tweet_tools.warehouse.read_sources import MappedTweets, Source

MAX_URI_FILE = 512 << 20  # Spark hands such a file to Python whole, as one array of bytes.
ONE_FILE_A_TASK = "spark.sql.files.openCostInBytes"
DEFAULTS = {
    "spark.master": "local[*]",
    "spark.app.name": "edge-warehouse",
    "spark.ui.enabled": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.variable.substitute": "false",  # A "${…}" in a path is text.
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "16",  # Else a task for each day.
}
NO_LOG = """rootLogger.level = off
rootLogger.appenderRef.none.ref = none
appender.none.type = Null
appender.none.name = none
"""
SHIPPED = ("average_degree.py", "tweet_reader/**/*.py", "tweet_tools/**/*.py")  # To the executors.
LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}


def _schema(columns: Mapping[str, str]) -> str:
    listed = ", ".join(f"`{name}` {kind}" for name, kind in columns.items())
    return listed.replace("STRING ARRAY", "ARRAY<STRING>")


def _literally(path: Path) -> str:
    """Return a local path as Spark must be given it to read it, since it takes it for a pattern."""
    return "file://" + re.sub(r"([\\*?\[\]{}])", r"\\\1", str(path))


@dataclass
class SparkEngine:
    """The `Engine` on Spark."""

    spark: SparkSession
    listed: dict[str, str] = field(default_factory=dict)  # The URI under which each file was found.
    capacity: int = 2**62  # Spark divides the work itself.

    def frame(self, paths: Sequence[Path], columns: Mapping[str, str], **options: str) -> DataFrame:
        if not paths:
            return self.spark.createDataFrame([], _schema(columns))
        reader = self.spark.read.schema(_schema(columns)).options(**options)
        return reader.parquet(*map(_literally, paths)).select(*columns)

    def view(self, name: str, files: Sequence[Path], columns: Mapping[str, str]) -> None:
        self.frame(files, columns).createOrReplaceTempView(name)

    def view_renamed(self, new_keys: Mapping[int, int]) -> None:
        frame = self.spark.createDataFrame(list(new_keys.items()), _schema(RENAMED))
        frame.createOrReplaceTempView("renamed")

    def view_by_source(self, name: str, numbers: Mapping[Path, int]) -> None:
        rows = [(path.name, number) for path, number in numbers.items()]
        owners = self.spark.createDataFrame(rows, "name STRING, source INT")
        tweets = self.frame(list(numbers), TWEETS).withColumn("name", col("_metadata.file_name"))
        tweets.join(owners, "name").createOrReplaceTempView(name)

    def view_edge(self, root: Path, days: Sequence[int]) -> None:
        files = [root / day_file(day) for day in days]
        self.frame(files, EDGE, basePath=f"file://{root}/edge").createOrReplaceTempView("edge")

    def query(self, sql: str) -> Answer:
        frame = self.spark.sql(sql)
        return Answer(frame.columns, frame.toLocalIterator())

    def is_one_statement(self, sql: str) -> bool:
        return True  # Spark itself refuses several statements.

    def write(self, sql: str, folder: Path, partition: Sequence[str], order: Sequence[str]) -> None:
        frame = self.spark.sql(sql).repartition(*partition).sortWithinPartitions(*partition, *order)
        frame.write.partitionBy(*partition).parquet(f"file://{folder}")

    def binary_files(self, uri: str) -> DataFrame:
        return self.spark.read.load(uri, "binaryFile", recursiveFileLookup=True)

    def list_uri(self, uri: str) -> list[tuple[str, Stamp]]:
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
        frame = self.binary_files(uri).where(path.isin(list(sources)))
        frame = frame.select(path.alias("place"), "content")
        before = self.spark.conf.get(ONE_FILE_A_TASK) or ""
        self.spark.conf.set(ONE_FILE_A_TASK, str(1 << 40))
        rows = frame.rdd
        self.spark.conf.set(ONE_FILE_A_TASK, before)
        return rows.map(lambda row: (sources[row.place], row.content))

    def map(self, files: list[Source], archives: list[ArchiveSource]) -> dict[str, Source]:
        context = self.spark.sparkContext
        found: dict[str, Source] = {}
        findings = context.accumulator(found, read_sources.SourceAccumulator())  # type: ignore[arg-type]

        def as_rows(source: Source, pieces: Iterable[MappedTweets]) -> Iterator[Sequence[Any]]:
            for ids, keys, times, tags in pieces:
                yield from zip(repeat(source.id), ids, keys, times, map(list, tags))

        def map_file(task: tuple[Source, bytes | None]) -> Iterator[Sequence[Any]]:
            source, content = task
            with tempfile.TemporaryDirectory() as folder:
                copy = None
                if content is not None:  # Under its own name, by which a README is known.
                    copy = os.path.join(folder, os.path.basename(source.path))
                    Path(copy).write_bytes(content)
                yield from as_rows(source, read_sources.map_file(source, copy=copy))
            findings.add({source.id: source})

        def map_archive(source: Source, tweets: Iterable[Any]) -> Iterator[Sequence[Any]]:
            return as_rows(source, read_sources.map_archive(source, tweets))

        for source in files:
            if source.is_pipe:
                cure = "save it to a file"
                raise Failure(f"Spark's executors cannot read the pipe {source.path}; {cure}")
        shared = [(source, None) for source in files if source.path not in self.listed]
        tasks = [context.parallelize(shared, max(len(shared), 1))]
        for uri in set(self.listed.values()):
            sources = {each.path: each for each in files if self.listed.get(each.path) == uri}
            if sources:
                tasks.append(self.contents(uri, sources))
        rdds = [rdd.flatMap(map_file) for rdd in tasks]
        for source, sql in archives:
            rdds.append(self.spark.sql(sql).rdd.mapPartitions(partial(map_archive, source)))
        mapped = self.spark.createDataFrame(
            context.union(rdds), _schema(MAPPED), verifySchema=False
        )
        mapped.createOrReplaceTempView("mapped")
        return found

    def register(self, folder: Path) -> int:
        """Make the folder the metastore's external table `edge`. Return its number of days."""
        sql, location = self.spark.sql, f"file:{folder}"
        stored = {name: kind for name, kind in EDGE.items() if name not in DAY}
        quoted = re.sub(r"(['\\])", r"\\\1", location)
        sql(f"""CREATE EXTERNAL TABLE IF NOT EXISTS edge ({_schema(stored)})
            PARTITIONED BY ({_schema(DAY)}) STORED AS PARQUET LOCATION '{quoted}'""")
        facts = {name: value for name, value, _ in sql("DESCRIBE FORMATTED edge").collect()}
        if re.sub("^file:/+", "file:/", facts.get("Location", "")) != location:
            cure = "drop it, or choose another database or metastore with --conf"
            raise Failure(f"the metastore has another table `edge`; {cure}")
        sql("MSCK REPAIR TABLE edge SYNC PARTITIONS")
        return sql("SHOW PARTITIONS edge").count()


def _cause_of(error: Exception) -> str:
    """Return the line of a JVM's or an executor's report that says the most."""
    report = str(error)
    causes = re.findall(r"^(?:Caused by: |[\w.]+Error: )(.+)", report, re.MULTILINE)
    if causes:
        report = causes[-1]
    elif isinstance(error, Py4JError):
        report = str(getattr(error, "java_exception", "")) or report
    first_line, _, _ = report.strip().partition("\n")
    return first_line[:400]


@contextmanager
def start(chosen: dict[str, str], *, quiet: bool, with_hive: bool) -> Iterator[SparkEngine]:
    _require_java()
    shows_progress = os.isatty(2) and not quiet
    settings = DEFAULTS | {"spark.ui.showConsoleProgress": str(shows_progress)} | chosen
    python = settings.get("spark.pyspark.python")
    if settings["spark.master"].startswith("local"):
        settings = LOOPBACK | settings
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        python = python or sys.executable
    if python:
        os.environ.setdefault("PYSPARK_PYTHON", python)
    with tempfile.TemporaryDirectory(prefix="edge-warehouse-") as scratch:
        if "spark.log.level" not in settings:  # Else every failure comes with pages of stack.
            settings.setdefault("spark.driver.defaultJavaOptions", _silence_logs(Path(scratch)))
        builder = SparkSession.builder.config(map=dict(settings))
        if with_hive:
            builder = builder.enableHiveSupport()
        try:
            with builder.getOrCreate() as spark:
                spark.sparkContext.addPyFile(str(_bundle_source(Path(scratch))))
                yield SparkEngine(spark)
        except (Py4JError, PySparkException) as error:
            more = "check Java's version and --conf; for the log, add --conf spark.log.level=WARN"
            raise Failure(f"Spark: {_cause_of(error)}; {more}") from None


def _require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which(f"{home}/bin/java" if home else "java"):
        raise Failure("Java is missing; install Java 17 or 21 (openjdk-17-jre-headless on Debian)")


def _silence_logs(scratch: Path) -> str:
    """Turn Python's log off, and return the option that does the same to Java's."""
    logging.disable(logging.ERROR)
    properties = scratch / "log4j2.properties"
    properties.write_text(NO_LOG)
    return f"-Dlog4j2.configurationFile={properties.as_uri()}"


def _bundle_source(scratch: Path) -> Path:
    """Zip what the executors need of this project, since they have only Python."""
    root = Path(__file__).parents[2]  # The folder that holds the packages.
    path = scratch / "tweet_tools.zip"
    with zipfile.ZipFile(path, "w") as bundle:
        for pattern in SHIPPED:
            for file in root.glob(pattern):
                bundle.write(file, file.relative_to(root))
    return path
