"""What a tweet's text holds: hashtags, and the name that a retweet starts with."""

import html
import re
import unicodedata
from functools import cache
from itertools import chain, groupby

Tags = tuple[str, ...]
RETWEET = re.compile(r"RT @(\w+)")

# Signs that some script writes inside a word: joiners, middle dots, geresh, tsheg and the like.
IN_WORD = (
    "\u200c\u200d\u00b7\u05be\u05f3\u05f4\u0f0b\u0f0c\u3003\u301c\u309b\u309c\u30a0\u30fb\uff5e"
)
EMOJI_MARKS = "\ufe0e\ufe0f\u20e3"  # Unicode calls them marks, but they belong to no word.


@cache
def tag_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return a pattern for a run of hashtags such as `#a#b`, and one for a link."""
    points = chain(range(0x300, 0x20000), range(0xE0100, 0xE01F0))  # All marks lie here.
    marks = [
        p for p in points if unicodedata.category(chr(p))[0] == "M" and chr(p) not in EMOJI_MARKS
    ]
    runs = [[p for _, p in run] for _, run in groupby(enumerate(marks), lambda m: m[1] - m[0])]
    letter = r"\w" + "".join(f"{chr(run[0])}-{chr(run[-1])}" for run in runs)
    tags = rf"[#＃](?<![&{letter}].)[#＃{letter}{IN_WORD}]*"
    link = r"https?://[!-~]*|(?<![\w#＃.-])[a-z0-9-]+(?:\.[a-z0-9-]+)+[/?][!-~]*"
    return re.compile(tags), re.compile(link, re.IGNORECASE)


def find_hashtags(text: str) -> Tags:
    """Return the distinct hashtags in a text, without their `#`.

    >>> find_hashtags("##a #b#c, ＃日本 #2016 it&#39;s https://example.com/#top #_")
    ('a', 'b', 'c', '日本')
    """
    if "#" not in text and "＃" not in text:
        return ()
    tags, link = tag_patterns()
    if "/" in text or "?" in text:  # Links are slow to find, and few share a word with a `#`.
        text = " ".join([word for word in text.split() if "#" in word or "＃" in word])
        text = link.sub(" ", text) if "/" in text or "?" in text else text
    start = 0 if "＃" in text else max(text.find("#") - 1, 0)
    words = "#".join(tags.findall(text, start)).replace("＃", "#").split("#")
    return tuple({w.rstrip("·・"): 0 for w in words if w and any(map(str.isalpha, w))})


def retweeted_name(text: str) -> str | None:
    """Return the name in a text that starts `RT @name:`."""
    return match[1] if text.startswith("RT @") and (match := RETWEET.match(text)) else None


def from_html(markup: str) -> str:
    return html.unescape(re.sub("<[^<>]*>", "", re.sub(r"<br\b[^<>]*>|</p><p>", "\n", markup)))
