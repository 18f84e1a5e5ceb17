"""`degree-plot IN report.html`, read with an HTML parser and compared with the tables."""

import base64
import re
import subprocess
import sys
from collections import defaultdict
from html.parser import HTMLParser

import pytest

import degree_plot
from average_degree import RELEASE
from hashtag_trends import table
from helpers import PROJECT, by, jsonl, run, run_here, save, v1

MODULE = "degree_plot"
EVENING = {"exclude": "harbourtown", "timezone": "Asia/Jakarta"}
BLOCKS = ("h1", "h2", "h3", "p", "li", "tr", "strong")


class Page(HTMLParser):
    """A report's tags, and under each heading the text of each block."""

    def __init__(self, path):
        super().__init__()
        self.tags = []
        self.sections = defaultdict(list)
        self.heading = None
        self.words = ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self.words = "" if tag in BLOCKS[:-1] else self.words + "|" * (tag in ("td", "th"))

    def handle_data(self, data):
        self.words += data.replace("\xa0", " ")

    def handle_endtag(self, tag):
        if tag == "h2":
            self.heading = self.words
        elif tag in BLOCKS[:-1] and self.words:
            self.sections[self.heading].append(self.words)
            self.words = ""


def report_of(source, *options):
    out = source.with_name("report.html")
    run_here(degree_plot, source, out, *options)
    return Page(out)


@pytest.fixture(scope="module")
def evening(tmp_path_factory):
    path = tmp_path_factory.mktemp("evening") / "evening.csv"
    example = subprocess.check_output([sys.executable, PROJECT / "docs/example_tweets.py"])
    path.write_bytes(example)
    return path


@pytest.fixture(scope="module")
def page(evening):
    return report_of(evening, "--exclude", "harbourtown", "--timezone", "Asia/Jakarta")


def rows_of(source, *args, **options):
    with pytest.warns(UserWarning, match="taken as UTC"):
        return list(table(source, *args, **EVENING, **options))


def as_shown(name, value):
    if name in ("hashtag", "topic", "hashtags"):
        return " ".join("#" + tag for tag in value.split())
    return f"{value:.3f}" if name == "top_share" else str(value)


@pytest.mark.parametrize("by", ["hashtag", "topic", "account"])
def test_leading_rows_are_the_tables(by, page, evening):
    header, *shown = [line for line in page.sections[f"Leading {by}s"] if line.startswith("|")]
    names = header.replace(" ", "_").split("|")[1:]
    expected = rows_of(evening, by, top=10)
    assert shown == ["".join(f"|{as_shown(n, row[n])}" for n in names) for row in expected]


def test_texts_and_rings_are_the_tables(page, evening):
    _, *lines, _ = page.sections["Leading texts"]
    found = [(text, int(note.split()[0])) for text, note in zip(*[iter(lines)] * 2, strict=True)]
    assert found == [(row["text"], row["tweets"]) for row in rows_of(evening, "text", top=10)]
    (ring,) = rows_of(evening, "ring")
    caveat, counts, members, *_ = page.sections["Rings"]
    assert "not proof" in caveat and counts == "3 accounts, 3 tweets" and ring["members"] in members


def test_the_spam_the_retweets_and_the_news_stand_out_with_the_tables_numbers(page, evening):
    text = "\n".join(page.sections["Windows that stand out"])
    _, *parts = re.split(r"(?m)^2016-03-25 (\d\d:\d\d) to .*\n", text)
    shown = dict(zip(parts[::2], parts[1::2], strict=True))
    assert list(shown) == sorted(shown) and len(shown) <= 8
    assert "average degree is above" in shown["01:40"] and "more tweets" in shown["02:20"]
    assert "Rising: #powercut #thunder #candles\nThe lights just went out" in shown["03:00"]
    assert "shared degree is above" in shown["03:00"]
    rows = {row["start"][11:16]: row for row in rows_of(evening, every="10m", baseline=True)}
    texts = rows_of(evening, "text", "10m", top=3)
    for start, said in shown.items():
        row = rows[start]
        assert f"\n{row['tweets']} tweets" in said
        assert (
            "average degree {average_degree:.2f} (baseline {degree_low:.2f} to {degree_high:.2f}); "
            "shared degree {shared_degree:.2f} (baseline {shared_low:.2f} to {shared_high:.2f})"
        ).format(**row) in said
        assert re.sub(r"(\w+):(\d+)", r"#\1 (\2),", row["top"])[:-1] in said
        leading = [f"{t['text']}\n{t['tweets']} tweet" for t in texts if t["time"] == row["time"]]
        assert len(leading) == 3 and all(each in said for each in leading)


def test_methods_has_the_settings_and_the_version(page):
    (methods,) = page.sections["Methods"]
    settings = "2,711 tweets", "10-minute windows, in Asia/Jakarta", "#harbourtown", "19 random"
    assert all(words in methods for words in (RELEASE, *settings))


def test_hostile_text_stays_text_and_nothing_is_loaded(tmp_path):
    hostile = "<script>alert(1)</script><img src=//x.org/a>&amp;\"'"
    user = {"screen_name": hostile}
    tags = [hostile.replace(" ", ""), "b", "c", "d", "e"]
    records = [by(n, n, tags, text=f"{hostile}\x1b \ud83d") for n in range(1, 4)]
    source = save(tmp_path / "<i>.jsonl", *records, v1(9, tags[:2], user=user))
    page = report_of(source, "--exclude", "<u>", "--title", hostile, "--long-list", 0)
    assert f"{hostile}\\u001b \\ud83d" in page.sections["Leading texts"]
    assert page.sections[None][-1] == hostile
    assert any(hostile in row for row in page.sections["Leading accounts"])
    assert {"script", "i", "u", "a", "link"}.isdisjoint(tag for tag, _ in page.tags)
    links = [link for _, more in page.tags for name, link in more.items() if "src" in name]
    assert len(links) == 2 and str(tmp_path) not in source.with_name("report.html").read_text()
    for link in links:
        svg = base64.b64decode(link.removeprefix("data:image/svg+xml;base64,"))
        assert b'id="degree"' in svg and b"<script" not in svg


def test_direction_is_that_of_most_letters(tmp_path):
    texts = [
        "RT @ann: المطر غزير اليوم https://t.co/abcdefghijklmnop",
        "Heavy rain here #مطر",
        "Hi",
    ]
    source = save(tmp_path / "in", *(v1(n, text=text) for n, text in enumerate(texts)))
    page = report_of(source)
    directions = [more["dir"] for _, more in page.tags if more.get("class") == "tweet"]
    assert directions == ["rtl", "ltr", "ltr"] * 2 and texts[0] in page.sections["Leading texts"]
    assert "<bdi>RT @ann</bdi>" in source.with_name("report.html").read_text()


def test_warnings_are_in_plain_sight_even_under_quiet(tmp_path):
    seconds = [*range(100), *range(5000, 5100)]
    source = save(tmp_path / "in", *(v1(second, "query") for second in seconds), b"cut")
    report_of(source, "--quiet", "--exclude", "typo")
    html = source.with_name("report.html").read_text()
    warnings = re.search(r'<div class="warnings">.*?</div>', html, re.S).group()
    for words in ("damaged: 1", "in:201", "matched no tweet: typo", "possible gaps", "the query"):
        assert words in warnings
    assert "The window is" in html and "The window is" not in warnings


def test_section_without_its_field_says_so(tmp_path):
    (source := tmp_path / "t.csv").write_text("date,hashtags\n2016-03-24 17:50:00,a b\n")
    sections = report_of(source, "--no-baseline").sections
    for heading, role in (
        ("Leading accounts", "author"),
        ("Leading texts", "text"),
        ("Rings", "author"),
    ):
        assert sections[heading] == [f"This needs the {role} field, which no tweet has."]
    assert "The input has no texts." in sections["Windows that stand out"]
    assert "No window has any tweets." in report_of(save(source)).sections["Windows that stand out"]


def test_report_is_made_from_a_pipe_replaces_only_itself_and_is_not_read(tmp_path):
    tweets = [by(n, n, "a b", text=f"At 17:5{n % 10} it rains #a #b {n}") for n in range(1, 30)]
    source = save(tmp_path / "crawl/in", *tweets)
    out = tmp_path / "crawl/r.html"
    run("-", out, module=MODULE, input=jsonl(*tweets))
    run(source, out, module=MODULE)
    assert len(list(out.parent.iterdir())) == 2
    assert "tweets: 29, late: 0, notices: 0, damaged: 0" in run(out.parent, "-").err
    out.write_text("<!DOCTYPE html>\n<p>My own page</p>\n")
    assert "remove it" in run(source, out, module=MODULE, status=1).err
    saved = run(source, module="hashtag_trends").stdout
    assert "needs the tweets" in run("-", out, module=MODULE, input=saved, status=1).err
