#!/usr/bin/env python3
"""Write each tweet's text as one line of ASCII, and count the tweets that had other characters.

python tweets_cleaned.py tweets.txt ft1.txt --degrees ft2.txt
"""

import argparse
import os
import sys
from contextlib import ExitStack
from functools import partial

from average_degree import Failure, hashtags, not_empty
from tweet_reader.formats.api.api_records import TEXT_KEYS
from tweet_reader.model.hashtags import find_hashtags
from tweet_reader.model.parser import Parser
from tweet_tools.analysis.degree_series import degrees_after
from tweet_tools.cli import options
from tweet_tools.cli.errors import run_command
from tweet_tools.cli.output import open_output, protect_tweets
from tweet_tools.cli.run import (
    DEGREES_FORMATS,
    add_window_options,
    is_degrees,
    open_reader,
    open_window,
    seconds_of_window,
)
from tweet_tools.export import cleaning
from tweet_tools.export.cleaning import is_cleaned_text

__all__ = ["find_hashtags"]

EXAMPLES = """examples:
  tweets-cleaned tweets.txt ft1.txt
  zcat tweets.gz | tweets-cleaned - ft1.txt --degrees ft2.txt
  tweets-cleaned tweets.csv ft1.txt --degrees ft2.txt --tags-from-text"""


def is_same_file(one: str, other: str) -> bool:
    real_path = os.path.realpath(one)
    return real_path == os.path.realpath(other) and real_path != os.devnull


def clean(args: argparse.Namespace) -> None:
    options.check_ending(args.out, "txt")
    options.check_ending(args.degrees or "", *DEGREES_FORMATS)
    if args.degrees and is_same_file(args.out, args.degrees):
        raise Failure("OUT and --degrees are the same file; give two different files")
    seconds = seconds_of_window(args)
    find_tags: cleaning.FindTags = cleaning.text_hashtags if args.tags_from_text else hashtags
    if args.clean_tags:
        find_tags = partial(cleaning.cleaned_hashtags, find_tags)
    parser = Parser(schema=TEXT_KEYS, extract=cleaning.cleaned_line, find_tags=find_tags)
    with (
        open_reader(args, parser, is_own=is_cleaned_text) as reader,
        ExitStack() as outputs,
    ):
        if args.degrees:
            window = open_window(seconds, args, reader)
            protect_tweets(args.degrees, inputs=reader.places, is_own=is_degrees)
        texts = outputs.enter_context(open_output(args.out, reader, is_own=is_cleaned_text))
        if args.degrees:
            degrees = outputs.enter_context(open_output(args.degrees, reader, is_own=is_degrees))
        with_unicode = 0
        for rows in reader:
            with_unicode += cleaning.write_cleaned([cleaned for _, _, cleaned in rows], texts)
            texts.flush()
            if args.degrees:
                degrees.write(degrees_after(rows, window).encode())
                degrees.flush()
        texts.write(cleaning.count_line(with_unicode))
        texts.flush()  # A full disk must show before either file is replaced.


def main() -> int:
    parser = options.command_line(__doc__, EXAMPLES)
    add_window_options(parser)
    options.add_in(parser)
    options.add_out(parser)
    add = parser.add_argument
    add(
        "--degrees",
        metavar="FILE",
        type=not_empty,
        help="also write the average degree after each tweet to this file",
    )
    add(
        "--tags-from-text",
        action="store_true",
        help="for --degrees, take the hashtags from the text instead of the entities",
    )
    add(
        "--clean-tags",
        action="store_true",
        help="for --degrees, remove what is not ASCII from the hashtags too",
    )
    return run_command(clean, parser)


if __name__ == "__main__":
    sys.exit(main())
