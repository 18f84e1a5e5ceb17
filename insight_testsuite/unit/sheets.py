"""Invented tables, and ways to save them."""

import csv
import io
import time
import zipfile

import openpyxl
import pandas

from average_degree import Parser
from helpers import T0, jsonl, read

TEXTS = [
    "Wet again by the old mill #rain #flood",
    "Boots on for the school run #rain #river",
    "Nothing new from the bridge, @dee",
    "The bank is soft this morning #river #mud",
]
TAGS = ["rain flood", "rain river", "", "river mud"]
SECONDS = [7, 71, 133, 208]
TWEETS = list(zip(SECONDS, TAGS, strict=True))
HANDLES = ["ann", "bob", "ann", "cy"]


def tweet_id(second, serial=12345):
    """Return the id that a tweet of that second would have."""
    return str(((T0 + second) * 1000 + 250 - 1288834974657 << 22) + serial)


def spelt(second, form="%Y-%m-%d %H:%M:%S", hours=0):
    return time.strftime(form, time.gmtime(T0 + second + hours * 3600))


def times(form="%Y-%m-%d %H:%M:%S", hours=0):
    return [spelt(second, form, hours) for second in SECONDS]


IDS = list(map(tweet_id, SECONDS))


def rows_of(columns):
    """The columns are a dict, or pairs of a name and cells."""
    pairs = columns.items() if isinstance(columns, dict) else columns
    header, cells = zip(*pairs, strict=True)
    return [list(header), *map(list, zip(*cells, strict=True))]


def csv_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def as_csv(rows):
    return csv_text(rows).encode()


def as_json(rows):
    header, *body = rows
    return jsonl(*(dict(zip(header, row, strict=True)) for row in body))


def as_parquet(rows):
    return pandas.DataFrame(rows[1:], columns=rows[0]).to_parquet()


def as_workbook(*sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


FORMATS = {"csv": as_csv, "json": as_json, "parquet": as_parquet, "workbook": as_workbook}


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def saved(folder, columns, form=as_csv):
    return written(folder / "in", form(rows_of(columns)))


def whole_tweets(source, *options, schema=()):
    rows, tally = read(source, parser=Parser(schema, dict, columns=options))
    assert not tally.damaged
    return [tweet for _, _, tweet in rows]
