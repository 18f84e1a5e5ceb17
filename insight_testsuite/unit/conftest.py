import multiprocessing
import signal
import sys
import venv
from pathlib import Path

import networkx
import pytest

import edge_warehouse
from helpers import forget_decoders, run_here
from tweet_reader.files import json_values
from tweet_tools.archive import buckets, merge, schema

# A shell's background job ignores Ctrl-C, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Or whether a test decodes as a large input is decoded would depend on the tests before it.
json_values.SMALL_INPUT = 0


SLOWEST_FILES = ("test_spark.py", "test_histories.py")


def pytest_collection_modifyitems(items):
    """Start the slowest tests first, so that no core is left waiting for them at the end."""
    items.sort(key=lambda item: item.path.name not in SLOWEST_FILES)


@pytest.fixture(params=["msgspec", "json"])
def decoder(request, monkeypatch):
    """Run a test once on each decoder."""
    if request.param == "json":
        monkeypatch.setitem(sys.modules, "msgspec.json", None)
    forget_decoders()
    yield
    forget_decoders()


@pytest.fixture
def small_chunks(monkeypatch):
    """Let forked workers share even a small file."""
    monkeypatch.setattr("multiprocessing.Process", multiprocessing.get_context("fork").Process)
    monkeypatch.setattr("tweet_reader.parallel.SHARE", 3000)


@pytest.fixture(scope="session")
def networkx_python(tmp_path_factory):
    """An interpreter that has networkx and no other library."""
    folder = tmp_path_factory.mktemp("only-networkx")
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "networkx").symlink_to(Path(networkx.__file__).parent)
    return folder / "bin/python"


@pytest.fixture
def call(capfd):
    """Run a warehouse command in this process, and return its output."""

    def call(*args):
        capfd.readouterr()
        run_here(edge_warehouse, *args)
        return capfd.readouterr().out

    return call


@pytest.fixture
def small_buckets(monkeypatch):
    monkeypatch.setattr(schema, "MAX_ROWS", 12)
    monkeypatch.setattr(merge, "MIN_JOB", 1)
    monkeypatch.setattr(buckets, "PILE", 40)
    monkeypatch.setattr(buckets, "SAMPLE", 5)
    for module in (buckets, buckets):
        monkeypatch.setattr(module, "ROW_GROUP", 5)
