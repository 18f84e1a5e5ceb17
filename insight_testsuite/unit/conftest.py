import multiprocessing
import signal
import sys

import pytest

import average_degree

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
