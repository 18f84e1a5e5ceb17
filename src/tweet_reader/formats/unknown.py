"""A file that no other format has taken. The APIs' JSON may still follow, after a long preamble."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import islice

from tweet_reader.errors import Refusal
from tweet_reader.formats.api_json import ApiJson
from tweet_reader.formats.protocol import Layout
from tweet_reader.parser import Parser
from tweet_reader.raw.kinds import SAVE_AS_CSV, describe_start, is_binary
from tweet_reader.raw.sample import Sample

TEXT_KEY = re.compile(rb"""(?i)["'](full_?text|text|content|tweet)["']\s*:""")
HASHTAG_AFTER_WORD = re.compile(rb"#(?<=[\w.,!?] #)[^\W\d]")
HASHTAG = re.compile(rb"#[^\W\d]")
CLOCK_OR_ID = re.compile(rb"\d:\d\d|\d{10}")
MANY_HASHTAGS = 10  # A note on a collection names fewer.


@dataclass(frozen=True, kw_only=True)
class Unreadable(ApiJson):
    """It may hold tweets. Each line that is none counts as damage."""


def examine(sample: Sample, parser: Parser) -> Layout:
    head = sample.head
    if is_binary(head):
        raise Refusal(f"it is binary data; {SAVE_AS_CSV}, or move it out of the input")
    is_broken = sample.starts_like_json or not head.strip() or sample.has_loss
    is_log = sample.name.endswith(".log") and not TEXT_KEY.search(head)
    if is_broken or (shows_tweets(head) and not is_log):
        return Unreadable(is_collection=False)
    return ApiJson(is_collection=False, seems_other=describe_start(head))


def shows_tweets(head: bytes) -> bool:
    """Return whether a text in which no tweets could be read may hold some all the same."""
    if TEXT_KEY.search(head):
        return True
    if len(list(islice(HASHTAG_AFTER_WORD.finditer(head), MANY_HASHTAGS))) == MANY_HASHTAGS:
        return True
    tagged = filter(HASHTAG.search, head.splitlines())
    return sum(1 for line in tagged if CLOCK_OR_ID.search(line)) > 1
