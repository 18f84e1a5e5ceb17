"""Files that are known by their first bytes or by their names, and that are not read."""

import os
import re

from tweet_reader.errors import NotTweets, Refusal
from tweet_reader.raw.compression import compression_of

SAVE_AS_CSV = "export its tweets as CSV or JSON Lines"
# Any of these may hold tweets. Each mark lies within the first ten bytes, or on the first line.
UNREAD_KINDS = {
    rb"PK\x03\x04|(?s:.{257})ustar[\0 ]": (
        "a zip, a tar or a workbook; unpack it, or save the sheet as CSV"
    ),
    rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18|\xff\x06\0\0sNaPpY|\x1f\x9d|LZIP\x01|\x5d\0\0": (
        "packed in a way that is not read; unpack it"
    ),
    rb"\xd0\xcf\x11\xe0": "a spreadsheet workbook; save the sheet as CSV",
    rb"SQLite format": "an SQLite database; export its table of tweets as CSV",
    rb"[XB]\n\0\0\0[\2\3]|RD[XAB][23]\n": "R's .rds or .RData; save it as CSV, with write.csv",
    rb"\x80[\2-\5]": "a pickle; add it to an archive with tweet-archive, or save it as CSV",
    rb"ARROW1\0|Obj\x01|\x89HDF|SEQ\x06": f"a binary table (Arrow, Avro, HDF5…); {SAVE_AS_CSV}",
    rb"([ -~]\0){4}|(\0[ -~]){4}": "UTF-16 without its byte-order mark; save it as UTF-8",
}
MEDIA = (
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|%PDF-|%!PS|ID3[\2-\4]|OggS\0"
    rb"|\0\0\0(?s:.)ftyp|\x1a\x45\xdf\xa3|RIFF(?s:....)(WE|WA|AV)"
    rb"|wOF[F2]\0|OTTO\0|\0\1\0\0\0|\0\0\1\0"
)
# A document may show a tweet or a table as an example, and must not be read for that.
DOCUMENT_NAME = r"""(?ix)
    (readme | licen[cs]e | copying | changelog) (\.txt)?
    | .*\.(md | rst | rtf | docx | pptx | odt | py | pyc | ipynb | r | rmd | sh)
    | .*\.(svg | gexf | graphml)
    | _(common_)?metadata | thumbs\.db | desktop\.ini"""
SHOWN = 60  # Bytes of a file's start, for a message.
CONTROL = re.compile(rb"[\0-\x08\x0e-\x1f]")


def refuse_other_kinds(head: bytes, name: str) -> None:
    if head.startswith(b'{"'):  # Under any name.
        return
    if re.fullmatch(DOCUMENT_NAME, os.path.basename(name)):
        raise NotTweets("by its name it is a document, a program or metadata")
    if re.match(MEDIA, head):
        raise NotTweets("it is a picture, a PDF, a recording or a font")
    if compression_of(head):
        raise Refusal("it is compressed twice; unpack it once")
    for mark, kind in UNREAD_KINDS.items():
        if re.match(mark, head):
            raise Refusal(f"it is {kind}")


def is_binary(head: bytes) -> bool:
    """A text may have an escape or a bell, but it has no NUL, and not many kinds of control."""
    controls = set(CONTROL.findall(head[:1024]))
    return b"\0" in controls or len(controls) > 2


def describe_start(head: bytes) -> str:
    start = head[:SHOWN]
    if is_binary(start):
        return "it starts with binary data"
    return f"it starts {start.decode(errors='replace')!r}"
