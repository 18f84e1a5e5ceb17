import sys

import pytest

import average_degree


@pytest.fixture(params=["msgspec", "json"])
def decoder(request, monkeypatch):
    """Run a test once on each decoder."""
    if request.param == "json":
        monkeypatch.setitem(sys.modules, "msgspec", None)
    average_degree.quick_decoder.cache_clear()
    yield
    average_degree.quick_decoder.cache_clear()
