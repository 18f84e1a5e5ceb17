"""Tables in local time, whose collector was caught in the middle of a row."""

from typing import NamedTuple

from sheets import spelt, tweet_id

LIVE_ZONE = "--input-timezone", "UTC+2"


class LiveTable(NamedTuple):
    caught: str
    rest: str  # What the collector wrote afterwards.


def live_table(header, start, *, cut):
    """Return four rows, of which ann wrote the third. That one lacks its last `cut` characters."""
    rows = [header]
    for second, name in enumerate(["bob", "cy", "ann", "dee"], start):
        cells = {
            "id": tweet_id(second),
            "date": spelt(second, hours=2),
            "username": name,
            "text": f"Tweet {second} #rain #flood",
        }
        rows.append(",".join(cells[column] for column in header.split(",")))
    whole = "\n".join(rows) + "\n"
    size = len("\n".join(rows[:4])) - cut
    return LiveTable(whole[:size], whole[size:])


LIVE_TABLES = {
    "id.csv": live_table("date,text,id", 10, cut=5),
    "handle.csv": live_table("id,date,text,username", 20, cut=1),
    "keyless handle.csv": live_table("date,text,username", 30, cut=1),
    "text.csv": live_table("date,username,text", 40, cut=2),
}
