"""Find the hashtags in a tweet's text, and the `RT @name` with which a retweet starts."""

import re
import unicodedata
from functools import cache
from itertools import compress

from average_degree import Tags
from tweet_reader.model.cells import SPREADSHEET_ERRORS
from tweet_reader.model.garbled import END_OF_GARBLED_SIGN, has_garbled_hashtag, repaired

RETWEET = re.compile(r"\s*(?:RT|rt) @(\w+)")
R_ESCAPE = re.compile(r"<U\+(?P<point>(000[0-9A-F])?[0-9A-F]{4})>")
ESCAPED_SPACE = re.compile(r"\\[nrt]")
SIGN_OF_HTML = re.compile(r"</[a-z]+>|<br\b[^<>]*>")
HTML_LINE_BREAK = re.compile(r"<br\b[^<>]*>|</p>(?=<p)")
HTML_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
# Signs that some script writes inside a word: joiners, middle dots, geresh, tsheg and the like.
IN_WORD = (
    "\u200c\u200d\u00b7\u05be\u05f3\u05f4\u0f0b\u0f0c\u3003\u301c\u309b\u309c\u30a0\u30fb\uff5e"
)
ONLY_INSIDE_WORD = "\u200c\u200d\u00b7\u30fb"  # The joiners and the middle dots end no hashtag.
# A hashtag in ASCII that is a word of its own. Only the rule for cut retweets can change it.
PLAIN_HASHTAG = re.compile(r"#(?<!\S#)([A-Za-z][A-Za-z0-9_]*)[,.:;!?]*(?!\S)")
SHORTEST_CUT_WITH_DOTS = 135  # Characters. Twitter cut a retweet to 140, and added three dots.
USUAL_LINK = re.compile(r"https?://[!-~]*")
SIGN_BEYOND_ASCII = re.compile(r"[^\w\0-\x7f]")
MARK_CATEGORIES = {"Mn", "Mc", "Me"}
EMOJI_MARKS = "\ufe0e\ufe0f\u20e3"  # Unicode calls them marks, but they belong to no word.
# Where a tweet's hashtags came from. The archive stores these numbers as `hashtag_source`.
FROM_TEXT = 0
FROM_ENTITIES = 1  # Or from a table's column of hashtags.
FROM_ORIGINAL = 2  # Added to either, if the hashtags were taken from a retweet's original.
HASHTAG_SOURCES = (  # From the worst to the best.
    FROM_TEXT,
    FROM_TEXT + FROM_ORIGINAL,
    FROM_ENTITIES,
    FROM_ENTITIES + FROM_ORIGINAL,
)


def _mark_ranges() -> str:
    """Return Unicode's combining marks for a character class. `\\w` leaves them out."""
    points = [*range(0x300, 0x20000), *range(0xE0100, 0xE01F0)]  # All of them lie here.
    categories = map(unicodedata.category, map(chr, points))
    marks = set(compress(points, map(MARK_CATEGORIES.__contains__, categories)))
    marks -= set(map(ord, EMOJI_MARKS))
    firsts = sorted(mark for mark in marks if mark - 1 not in marks)
    lasts = sorted(mark for mark in marks if mark + 1 not in marks)
    return "".join(f"{chr(first)}-{chr(last)}" for first, last in zip(firsts, lasts, strict=True))


def has_marks(text: str) -> bool:
    """Return whether a text has combining marks, such as the vowel signs of Hindi or Thai."""
    if text.isascii():
        return False
    signs = (sign for sign in SIGN_BEYOND_ASCII.findall(text) if sign not in EMOJI_MARKS)
    return not MARK_CATEGORIES.isdisjoint(map(unicodedata.category, signs))


@cache
def _hashtag_run(with_marks: bool) -> re.Pattern[str]:
    """Return a pattern for `#a` or `#a#b`, where that starts inside no word or HTML entity.
    Listing the marks takes longer than reading a small file, and few texts have any."""
    letter = r"\w" + _mark_ranges() if with_marks else r"\w"
    return re.compile(rf"[#＃](?<![&{letter}].)[#＃{letter}{IN_WORD}]*")


@cache
def _link() -> re.Pattern[str]:
    """Return a pattern for a link: with its scheme, or a host's name and a path or a query."""
    may_follow_word = r"https?://|pic\.(?:twitter|x)\.com/"  # Scrapers drop the space before these.
    host = r"(?<![\w#＃.-])[a-z0-9-]+(?:\.[a-z0-9-]+)+[/?]"
    return re.compile(rf"(?i)(?:{may_follow_word}|{host})[!-~]*")


def find_hashtags(text: str) -> Tags:
    """Return the distinct hashtags in a text, without their `#`.

    >>> find_hashtags("##a #b#c, ＃日本 #2016 it&#39;s https://example.com/#top #_")
    ('a', 'b', 'c', '日本')
    """
    if "＃" in text or END_OF_GARBLED_SIGN in text:
        return hashtags_by_all_rules(text)
    signs = text.count("#")
    if not signs:
        return ()
    if text[0] == "#" and text.rstrip() in SPREADSHEET_ERRORS:
        return ()
    plain = PLAIN_HASHTAG.findall(text)
    may_be_cut = text.rstrip().endswith("...")
    if len(plain) == signs and "<" not in text and not may_be_cut:  # As in most texts.
        return tuple(dict.fromkeys(plain) if signs > 1 else plain)
    return hashtags_by_all_rules(text)


def hashtags_by_all_rules(text: str) -> Tags:
    """Return what `find_hashtags` does, also for links, HTML, escapes and any script."""
    text = as_searched(text)
    cut = cut_hashtag(text)
    if cut:
        text, _, _ = text.rpartition(cut)
    if _may_have_link(text):  # Only the words with a `#` matter, and they are quicker to search.
        text = " ".join([word for word in text.split() if "#" in word or "＃" in word])
        text = without_links(text)
    start = 0 if "＃" in text else max(text.find("#") - 1, 0)  # Quicker than the pattern's search.
    runs = _hashtag_run(has_marks(text)).findall(text, start)
    tags: dict[str, None] = {}
    for word in "#".join(runs).replace("＃", "#").split("#"):
        if not word:
            continue
        if word[0].isalpha() or any(map(str.isalpha, word)):  # The first test is much quicker.
            tags[word.rstrip(ONLY_INSIDE_WORD)] = None
    return tuple(tags)


def cut_hashtag(text: str) -> str:
    """Return the hashtag that runs into the end of a retweet that was cut short, or else nothing.

    >>> cut_hashtag("RT @ann: #rain #flo…"), cut_hashtag("So much #rain…")
    ('#flo', '')
    """
    text = text.rstrip()
    if text.endswith("…"):
        start = text.removesuffix("…")
    elif text.endswith("...") and len(text) >= SHORTEST_CUT_WITH_DOTS:
        start = text.removesuffix("...").removesuffix(" ")
    else:
        return ""
    if not RETWEET.match(start):
        return ""
    last_sign = max(start.rfind("#"), start.rfind("＃"), 0)
    rest = start[last_sign:]
    return rest if _hashtag_run(has_marks(rest)).fullmatch(rest) else ""


def as_searched(text: str) -> str:
    """Return the text in which hashtags are looked for: as written, and repaired if need be."""
    text = as_written(text)
    return repaired(text) if has_garbled_hashtag(text) else text


def as_written(text: str) -> str:
    r"""Undo what saving did to a text: HTML, R's escapes, and line breaks as two characters.

    >>> as_written(r"Wet\n#<b>B<U+00F6>en</b>")
    'Wet #Böen'
    """
    if "\\" not in text and "<" not in text:  # As in most texts.
        return text
    text = R_ESCAPE.sub(lambda match: chr(int(match["point"], 16)), text)
    if SIGN_OF_HTML.search(text):
        text = from_html(text)
    return ESCAPED_SPACE.sub(" ", text)


def with_plain_spaces(text: str) -> str:
    """Return a text with one space between its words, because saving may change its line ends."""
    return " ".join(text.split())


def from_html(markup: str) -> str:
    """Return the text of some HTML, with a line break for each paragraph."""
    return decode_entities(HTML_TAG.sub("", HTML_LINE_BREAK.sub("\n", markup)))


def decode_entities(text: str) -> str:
    """Replace HTML entities, such as `&amp;`, by their characters."""
    if "&" not in text:
        return text
    import html  # Here, because its table of entities is slow to load.

    return html.unescape(text)


def _may_have_link(text: str) -> bool:
    return "/" in text or "?" in text


def without_links(text: str) -> str:
    """Return a text with a space in place of each link.

    >>> without_links("See (t.co/a1) and/or https://example.com").split()
    ['See', '(', 'and/or']
    """
    if "://" in text:
        text = USUAL_LINK.sub(" ", text)  # This is quick, and mostly leaves no other link.
    if not _may_have_link(text):
        return text
    words = [_link().sub(" ", word) if _may_have_link(word) else word for word in text.split()]
    return " ".join(words)


def retweeted_handle(text: str) -> str | None:
    """Return the account that a text retweets, if it starts as a retweet does.

    >>> retweeted_handle("RT @ann: Rain"), retweeted_handle(" rt @bob"), retweeted_handle("No RT")
    ('ann', 'bob', None)
    """
    match = RETWEET.match(text)
    return match[1] if match else None
