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
        monkeypatch.setitem(sys.modules, "msgspec", None)
    average_degree.quick_decoder.cache_clear()
    yield
    average_degree.quick_decoder.cache_clear()
