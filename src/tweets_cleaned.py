#!/usr/bin/env python3
"""Write each tweet's text as one line of plain ASCII, and count those that held more.

python tweets_cleaned.py tweets.txt ft1.txt --degrees ft2.txt
"""

from __future__ import annotations

import argparse
import os
import sys
from contextlib import ExitStack

import average_degree as core
from tweet_formats.text import find_hashtags
from tweet_tools import cleaning
from tweet_tools.arguments import IN_HELP

__all__ = ["find_hashtags"]

EXAMPLES = """examples:
  tweets-cleaned tweets.txt ft1.txt
  zcat tweets.gz | tweets-cleaned - ft1.txt --degrees ft2.txt
  tweets-cleaned tweets.csv ft1.txt --degrees ft2.txt --tags-from-text"""


def clean(args: argparse.Namespace) -> None:
    if args.degrees and os.path.realpath(args.out) == os.path.realpath(args.degrees) != os.devnull:
        raise core.Failure("OUT and --degrees are the same file; give each its own")
    find_tags = cleaning.text_hashtags if args.tags_from_text else core.hashtags
    parser = core.Parser(cleaning.TEXT_KEYS, cleaning.cleaned_line, find_tags)
    session = core.session(args, cleaning.CLEANED_START, parser, 0 if args.degrees else None)
    with session as (reader, window), ExitStack() as stack:
        if window:
            core.protect_tweets(args.degrees, reader.places, core.DEGREES_START)
        paths = [args.out, args.degrees] if window else [args.out]
        files = [stack.enter_context(core.open_output(path, reader)) for path in paths]
        count = 0
        for rows in reader:
            count += cleaning.write_cleaned(rows, files[0])
            if window:
                files[1].write(core.degree_lines(window, rows).encode())
            for file in files:
                file.flush()
        files[0].write(cleaning.count_line(count))
        files[0].flush()  # A full disk must show before either file is replaced.


def main() -> int:
    parser = core.command_line(__doc__, EXAMPLES)
    add = parser.add_argument
    add("source", metavar="IN", help=IN_HELP)
    add("out", metavar="OUT", help="a file, or - for standard output")
    add("--degrees", metavar="FILE", help="also write the rolling average degree, in the same pass")
    add("--tags-from-text", action="store_true", help="take that graph's hashtags from the text")
    return core.run(clean, parser)


if __name__ == "__main__":
    sys.exit(main())
