import re

import pytest

from average_degree import Damaged, parse_time
from tweet_reader.model.times import parse_time_by_minute


@pytest.mark.parametrize(
    "text",
    [
        "Fri Mar 04 17:51:10 +0000 2016",
        "Mon Mar 4 17:51:10 +0000 2016",
        "Fri Mar  4 23:21:10 +0530 2016",
        "Sat Mar 05 01:51:10 +0800 2016",
        "2016-03-04T17:51:10.999Z",
        "2016-03-04 17:51:10",
        "2016-03-04T12:51:10-05:00",
        "2016-03-04 18:51:10.123456789+01",
    ],
)
def test_spellings_of_time(text):
    assert parse_time(text) == parse_time_by_minute(text) == 1457113870


@pytest.mark.parametrize(
    "text",
    [
        "",
        "2016-02-30T00:00:00Z",
        "2016-03-04T24:00:00Z",
        "2016-03-04T17:51:1",
        "2016-03-04T17:51:61Z",
        "1969-12-31T23:59:59Z",
        "2201-01-01T00:00:00Z",
        "Fri Mär 04 17:51:10 +0000 2016",
        "03/04/2016 17:51:10",
    ],
)
def test_unreadable_times(text):
    for parse in (parse_time, parse_time_by_minute):
        with pytest.raises(Damaged, match=re.escape(ascii(text))):
            parse(text)
