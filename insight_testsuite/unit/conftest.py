import multiprocessing
import signal
import sys

import pytest

import average_degree
import edge_warehouse

# A shell's background job ignores Ctrl-C, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=["msgspec", "json"])
def decoder(request, monkeypatch):
    """Run a test once on each decoder."""
    if request.param == "json":
        monkeypatch.setitem(sys.modules, "msgspec.json", None)
    average_degree.quick_decoders.cache_clear()
    average_degree.library.cache_clear()
    yield
    average_degree.quick_decoders.cache_clear()
    average_degree.library.cache_clear()


@pytest.fixture
def small_chunks(monkeypatch):
    """Let forked workers share even a small file."""
    monkeypatch.setattr("multiprocessing.Process", multiprocessing.get_context("fork").Process)
    monkeypatch.setattr(average_degree, "CHUNK", 3000)


@pytest.fixture
def call(monkeypatch, capfd):
    """Run a warehouse command in this process, which is quicker, and return its output."""

    def call(*args):
        monkeypatch.setattr("sys.argv", ["edge-warehouse", *map(str, args)])
        monkeypatch.setattr("sys.meta_path", list(sys.meta_path))
        for name in ("gc.disable", "gc.freeze", "signal.signal", "sys.setswitchinterval"):
            monkeypatch.setattr(name, lambda *_: None)
        capfd.readouterr()
        assert edge_warehouse.main() == 0, capfd.readouterr().err
        return capfd.readouterr().out

    return call
