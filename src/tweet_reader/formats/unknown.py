"""A file that no other format has taken. The APIs' JSON may still follow, after a long preamble."""

from __future__ import annotations

from dataclasses import dataclass

from tweet_reader.errors import Refusal
from tweet_reader.formats.api_json import ApiJson
from tweet_reader.formats.protocol import Layout
from tweet_reader.parser import Parser
from tweet_reader.raw.kinds import SAVE_AS_CSV, TEXT_KEY, describe_start, is_binary, shows_tweets
from tweet_reader.raw.sample import Sample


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
