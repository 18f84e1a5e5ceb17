"""Files that are not read, such as pictures and databases, recognised by name or first bytes."""

import os
import re
from itertools import islice

from tweet_reader.files.compression import compression_of
from tweet_reader.model.errors import NotTweets, Refusal

SAVE_AS_CSV = "export its tweets as CSV or JSON Lines"
# Files that may hold tweets but cannot be read, by a pattern for their first bytes or first line.
UNREAD_KINDS = {
    rb"(?s:.{257})ustar[\0 ]": "a tar file; unpack it, and give the folder",
    rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18|\xff\x06\0\0sNaPpY|\x1f\x9d|LZIP\x01|\x5d\0\0": (
        "packed in a way that cannot be read; unpack it, and give the files"
    ),
    rb"SQLite format": "an SQLite database; export its table of tweets as CSV",
    rb"[XB]\n\0\0\0[\2\3]|RD[XAB][23]\n": "R's .rds or .RData; save it as CSV, with write.csv",
    rb"\x80[\2-\5]": "a pickle; add it to an archive with tweet-archive, or save it as CSV",
    rb"ARROW1\0|Obj\x01|\x89HDF|SEQ\x06": f"a binary table (Arrow, Avro, HDF5…); {SAVE_AS_CSV}",
}
UNMARKED_UTF16 = rb"([ -~]\0){4}|(\0[ -~]){4}"
MEDIA = (
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|%PDF-|%!PS|ID3[\2-\4]|OggS\0"
    rb"|\0\0\0(?s:.)ftyp|\x1a\x45\xdf\xa3|RIFF(?s:....)(WE|WA|AV)"
    rb"|wOF[F2]\0|OTTO\0|\0\1\0\0\0|\0\0\1\0"
)
# A document may show a tweet or a table as an example, and must not be read for that.
DOCUMENT_NAME = r"""(?ix)
    (readme | licen[cs]e | copying | changelog) (\.txt)?
    | .*\.(md | rst | rtf | docx? | pptx? | od[tp] | py | pyc | ipynb | r | rmd | sh)
    | .*\.(svg | gexf | graphml)
    | _(common_)?metadata | thumbs\.db | desktop\.ini | ~\$.*"""
# How our report starts. It quotes tweets, and may lie in their folder.
REPORT_START = rb'<!DOCTYPE html>\n(?:.*\n){,3}<meta name="generator" content="hashtag-average-deg'
ZIP_MARK = b"PK\x03\x04"
OLD_OFFICE_MARK = b"\xd0\xcf\x11\xe0"
SHOWN = 60  # Bytes of a file's start, for a message.
CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")
TEXT_KEY = re.compile(rb"""(?i)["'](full_?text|text|content|tweet)["']\s*:""")
HASHTAG_AFTER_WORD = re.compile(rb"#(?<=[\w.,!?] #)[^\W\d]")
HASHTAG = re.compile(rb"#[^\W\d]")
CLOCK_OR_ID = re.compile(rb"\d:\d\d|(?<![\d.])\d{10}")
MANY_HASHTAGS = 10  # A note on a collection names fewer.


def is_document(name: str) -> bool:
    """Return whether a file's name marks it as a document, a program or metadata."""
    return bool(re.fullmatch(DOCUMENT_NAME, os.path.basename(name)))


def refuse_other_kinds(head: bytes, name: str, *, has_encoding: bool) -> None:
    """Raise `NotTweets` for a picture or the like, and `Refusal` for what may hold tweets."""
    if head.startswith(b'{"'):  # Under any name.
        return
    if is_document(name):
        raise NotTweets("by its name it is a document, a program or metadata")
    if re.match(REPORT_START, head):
        raise NotTweets("it is a report of degree-plot")
    if re.match(MEDIA, head):
        raise NotTweets("it is a picture, a PDF, a recording or a font")
    if compression_of(head):
        raise Refusal("it is compressed twice; unpack it once")
    for mark, kind in UNREAD_KINDS.items():
        if re.match(mark, head):
            raise Refusal(f"it is {kind}")
    if not has_encoding and re.match(UNMARKED_UTF16, head):
        encoding = "utf-16-le" if head[0] else "utf-16-be"
        raise Refusal(f"it is UTF-16 without its byte-order mark; give --encoding {encoding}")


def is_binary(head: bytes) -> bool:
    """Return whether a file starts with a NUL, or with more kinds of control than text has."""
    controls = set(CONTROL.findall(head[:1024]))
    return b"\0" in controls or len(controls) > 2


def shows_tweets(head: bytes) -> bool:
    """Return whether a text in which no tweets could be read may hold some all the same."""
    if TEXT_KEY.search(head):
        return True
    if len(list(islice(HASHTAG_AFTER_WORD.finditer(head), MANY_HASHTAGS))) == MANY_HASHTAGS:
        return True
    tagged = filter(HASHTAG.search, head.splitlines())
    return sum(1 for line in tagged if CLOCK_OR_ID.search(line)) > 1


def describe_start(head: bytes) -> str:
    """Return a phrase that quotes a file's first bytes, for a message."""
    start = head[:SHOWN]
    if is_binary(start):
        return "it starts with binary data"
    return f"it starts {start.decode(errors='replace')!r}"
