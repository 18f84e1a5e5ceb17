"""Report a wrong command line in one line, with what the user probably meant."""

import argparse
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import takewhile
from typing import Any, NoReturn

from tweet_tools.cli.errors import say


class CommandParser(argparse.ArgumentParser):
    """Leaves out the usage, and gives the nearest spelling of a mistyped option or choice."""

    def __init__(self, **how: Any) -> None:
        self.option_names: list[str] = []
        self.words: list[str] = []  # The arguments that this parser was given.
        self.has_subcommands = False  # Then each subcommand's parser knows its own options.
        super().__init__(**how)

    def add_argument(self, *names: Any, **how: Any) -> argparse.Action:
        action = super().add_argument(*names, **how)
        self.option_names += action.option_strings
        return action

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        self.words = sys.argv[1:] if args is None else list(args)
        parsed, left_over = super().parse_known_args(self.words, namespace)
        if left_over:
            self.error(self.complaint_about(left_over))
        return parsed, []

    def complaint_about(self, left_over: list[str]) -> str:
        complaint = f"unrecognized arguments: {shlex.join(left_over)}"
        first = left_over[0]
        if first.startswith("-") or "-o" not in self.option_names:
            return f"{complaint}; see --help"
        if os.path.exists(first) or any(map(OUTPUT_OPTION.fullmatch, self.words)):
            return f"{complaint}; give all the inputs together, without an option between them"
        return f"{complaint}; if that is the output, put -o before it"

    def error(self, message: str) -> NoReturn:
        if not self.words:
            self.print_usage(sys.stderr)
        # The value of a mistyped option is taken for another argument, which hides the cause.
        cause = self.mistyped_option() or _with_nearest_choice(message)
        say(f"{self.prog}: error: {cause}")
        sys.exit(2)

    def mistyped_option(self) -> str | None:
        if self.has_subcommands:
            return None
        for word in possible_options(self.words):
            name, _, _ = word.partition("=")
            is_known = any(option.startswith(name) for option in self.option_names)
            if LONG_OPTION.fullmatch(name) and not is_known:
                question = did_you_mean(name, self.option_names)
                return f"there is no option {name}; {question or 'see --help'}"
        return None


LONG_OPTION = re.compile(r"--[\w-]+")
WRONG_CHOICE = re.compile(r"invalid choice: '(?P<word>.*)' \(choose from (?P<choices>.*)\)$")
OUTPUT_OPTION = re.compile(r"-o.*|--ou[a-z]*(=.*)?", re.DOTALL)  # argparse takes --out too.


def possible_options(words: Iterable[str]) -> Iterator[str]:
    """Yield the words that may be options. Those after `--` are paths."""
    return takewhile(lambda word: word != "--", words)


def _with_nearest_choice(message: str) -> str:
    match = WRONG_CHOICE.search(message)
    if not match:
        return message
    question = did_you_mean(match["word"], re.findall(r"\w+", match["choices"]))
    return f"{message}; {question}" if question else message


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a question that offers the nearest spelling, or nothing if none is near.

    >>> did_you_mean("Hashtags", ["hashtag", "topic"]), did_you_mean("user", ["hashtag"])
    ('did you mean hashtag?', '')
    """
    nearest = get_close_matches(word.lower(), list(known), n=1, cutoff=0.7)
    return f"did you mean {nearest[0]}?" if nearest else ""
