"""Text whose UTF-8 was read as Windows-1252, as a spreadsheet does: `#Köln` becomes `#KÃ¶ln`."""

import re

from average_degree import Failure
from tweet_reader.system import optional_library

# In UTF-8, a character beyond ASCII is one leading byte and one to three continuation bytes. These
# are the characters that a continuation byte turns into, in Windows-1252 or in Latin-1.
CONTINUATION = "\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ"
USUAL_AFTER_LETTER = "…“”‘’«»–—®ŠŽ\xa0"  # In correct text, such as `#Spaß…` and `#VÝŠKA`.
GARBLED = re.compile(
    rf"""
    [Â-ô][{CONTINUATION}]                    # The first two bytes, which are
    (?: (?<=[Â-Å].)                          # a Latin letter,
      | (?<=[Æ-ß][^{USUAL_AFTER_LETTER}])    # a letter of another script,
      | (?<=[à-ô].)[{CONTINUATION}\ufffd] )  # or the start of more, of which some may be lost.
    """,
    re.VERBOSE,
)
# Portuguese in capitals, as in `“#IRMÃ”`, is likelier than a garbled `#IRMÔ`.
CORRECT_ENDING = r"[A-ZÇ]{2}Ã[”…\xa0](?![A-Z])"
GARBLED_WIDE_SIGN = "ï¼ƒ"  # For `＃`.
END_OF_GARBLED_SIGN = "ƒ"  # One character is much quicker to search for.
WORD = re.compile(r"\S+", re.ASCII)  # A garbled letter may have a no-break space in it.
NEEDS_FTFY = (
    "some hashtags look garbled, as #KÃ¶ln is for #Köln, and repairing them needs a package; run: "
    "python -m pip install ftfy"
)


def looks_garbled(text: str) -> bool:
    """Return whether a text has characters that only garbled UTF-8 is likely to give."""
    if text.isascii() or not GARBLED.search(text):
        return False
    return bool(GARBLED.search(re.sub(CORRECT_ENDING, "", text)))


def has_garbled_hashtag(text: str) -> bool:
    """Return whether some word of a text has a hashtag and looks garbled.

    >>> has_garbled_hashtag("#KÃ¶ln"), has_garbled_hashtag("SchÃ¶n: #Spaß… #rain")
    (True, False)
    """
    if not looks_garbled(text):
        return False
    words = filter(looks_garbled, WORD.findall(text))
    return any("#" in word or GARBLED_WIDE_SIGN in word for word in words)


def repaired(text: str) -> str:
    """Return a text as it was before it was garbled. A correct text stays as it is.

    >>> repaired("#KÃ¶ln"), repaired("#CAFÉ…")
    ('#Köln', '#CAFÉ…')
    """
    ftfy = optional_library("ftfy")
    if not ftfy:
        raise Failure(NEEDS_FTFY)
    return str(ftfy.fix_encoding(text))
