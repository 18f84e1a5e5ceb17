"""Seeded, invented texts that are as awkward to read as real ones.

The shares follow samples of Twitter's stream and of a search, from 2015 to 2021: over half of the
texts are not ASCII, a fifth have line breaks, and some of those lines start with an emoji.
"""

import random
import string

LATIN = (
    "the a of to and night city train rain coffee match vote music new today again, really never "
    "people think about because don't tomorrow weekend. why? friends morning everyone &amp;"
).split()
SCRIPTS = [
    "café mañana où über coração não également señor déjà güzel que para los".split() + LATIN,
    "今日は 東京の 電車が 雨で 遅れて います。 また 明日！ ありがとう".split(),
    "сегодня опять дождь, город поезд музыка вечером новости".split(),
    "اليوم مطر في المدينة قطار موسيقى مساء أخبار".split(),
    "आज फिर बारिश शहर में संगीत शाम समाचार".split(),
]
EMOJI = ["🙂", "😭", "🔥", "👉", "❤️", "🇧🇷", "✨"]
OTHER_SCRIPT = 0.3  # Of the texts.
LONGEST_RETWEET = 140  # Characters.


def log_uniform(rng: random.Random, limit: int) -> int:
    return int(limit ** rng.random())


def some_tags(rng: random.Random) -> list[str]:
    """About one tweet in eight has two or more."""
    number = rng.choices(range(7), [76, 12, 6, 3, 1.5, 1, 0.5])[0]
    return list(dict.fromkeys(f"tag{log_uniform(rng, 50_000)}" for _ in range(number)))


def some_name(rng: random.Random) -> str:
    return f"user{log_uniform(rng, 10**6)}"


def some_words(rng: random.Random, *, breaks: float) -> str:
    """`breaks` is the chance that they take several lines."""
    vocabulary = rng.choice(SCRIPTS) if rng.random() < OTHER_SCRIPT else LATIN
    words = rng.choices(vocabulary, k=rng.randint(3, 18))
    if rng.random() < 0.05:
        words[1] = f'"{words[1]}"'
    if rng.random() < 0.25:
        words.append(rng.choice(EMOJI))
    if rng.random() < breaks:
        for place in rng.sample(range(len(words) - 1), k=rng.randint(1, 2)):
            words[place] += rng.choices(["\n", "\n\n", "\n" + rng.choice(EMOJI)], [6, 3, 1])[0]
    return " ".join(words).replace("\n ", "\n")


def some_text(rng: random.Random, tags: list[str]) -> str:
    parts = [some_words(rng, breaks=0.2), *("#" + tag for tag in tags)]
    if rng.random() < 0.3:
        parts.insert(0, "@" + some_name(rng))
    if rng.random() < 0.3:
        parts.append("https://example.com/" + "".join(rng.choices(string.ascii_letters, k=6)))
    return " ".join(parts)


def some_biography(rng: random.Random) -> str:
    if rng.random() < 0.13:
        return ""
    words = some_words(rng, breaks=0.14)
    if rng.random() < 0.17:
        return f"{words} #team{rng.randrange(99)}"
    return words


def as_retweet(author: str, text: str) -> str:
    whole = f"RT @{author}: {text}"
    if len(whole) <= LONGEST_RETWEET:
        return whole
    return whole[: LONGEST_RETWEET - 1] + "…"
