"""One short stream, as people save it."""

import io
import json
import tarfile
import zipfile

from helpers import jsonl, v1

TWEETS = [v1(0, "a é"), v1(1, "é 東京 c"), v1(70, "x y")]
CLEAN = jsonl(*TWEETS)
LINES = "1.00\n2.00\n1.00\n"
RAW = "".join(json.dumps(tweet, ensure_ascii=False) + "\r\n" for tweet in TWEETS)
BOM = "\ufeff".encode()
AS_JSON_LINES = {
    "crlf.txt": RAW.encode(),
    "cr.txt": CLEAN.replace(b"\n", b"\r"),
    "no-final-newline.txt": CLEAN.rstrip(),
    "keep-alive.txt": b"\r\n" + CLEAN.replace(b"\n", b"\n\r\n \n"),
    "joined-with-marks.txt": b"".join(BOM + jsonl(tweet) for tweet in TWEETS),
    "glued-with-marks.txt": b"".join(BOM + jsonl(tweet).strip() for tweet in TWEETS),
    "glued.txt": CLEAN.replace(b"\n", b"", 1),
    "powershell.txt": RAW.encode("utf-16"),
    "big-endian.txt": ("\ufeff" + RAW).encode("utf-16-be"),
}


def as_zip(compression):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        archive.writestr("tweets.txt", CLEAN)
    return buffer.getvalue()


def as_tar(compression=""):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=f"w:{compression}") as archive:
        member = tarfile.TarInfo("tweets.txt")
        member.size = len(CLEAN)
        archive.addfile(member, io.BytesIO(CLEAN))
    return buffer.getvalue()
