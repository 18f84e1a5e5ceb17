"""What --quiet still says, and what never reaches a terminal."""

import json
import subprocess

import pytest

from archives import pickled, row
from helpers import T0, command, on_terminal, run, save, v1

CONTROLS = "\x1b[2J\x07\r\x9b\x7f"
CALLS = {
    "average_degree": ["in", "-"],
    "tweets_cleaned": ["in", "-"],
    "hashtag_trends": ["in"],
    "degree_plot": ["in", "out.gexf"],
    "tweet_archive": ["add", "store", "in"],
    "edge_warehouse": ["rollup", "store", "in"],
}
each_command = pytest.mark.parametrize("module", CALLS)


def tweet(tags="a b", **more):
    return v1(0, tags, id=1, user={"id": 7, "name": CONTROLS, "screen_name": "ann"}, **more)


def is_harmless(text):
    return text.replace("\n", "").isprintable()


@each_command
def test_quiet_prints_one_line_if_records_were_damaged(module, tmp_path):
    save(tmp_path / "in", tweet())
    assert run(*CALLS[module], "--quiet", module=module, cwd=tmp_path).err == ""
    save(tmp_path / "in", tweet(), b"cut", b"cut")
    (line,) = run(*CALLS[module], "--quiet", module=module, cwd=tmp_path).err.splitlines()
    assert line.startswith("damaged: 2, ") and "in:2: not JSON" in line


def test_quiet_says_when_the_archive_could_not_keep_tweets(tmp_path):
    source = pickled(tmp_path, "t", [row(1, 7), row(2, "nobody")])
    err = run("add", tmp_path / "a", source, "--quiet", module="tweet_archive").err
    assert err.startswith("tweets not stored") and err.endswith(": 1\n")


@each_command
def test_controls_in_a_header_or_a_files_name_are_spelt_out(module, tmp_path):
    (tmp_path / "in").mkdir()
    table = f"id,user_id,time,te\x1b\x07xt\n1,7,{T0},#a #b\n2,7,soon\x1b,#a\n"
    (tmp_path / "in" / f"table{CONTROLS}").write_text(table)
    err = run(*CALLS[module], module=module, cwd=tmp_path).err
    assert is_harmless(err) and r"text=te\u001b\u0007xt" in err and r"table\u001b[2J" in err
    (tmp_path / "in" / f"other{CONTROLS}").write_text("wh\x1ben,text\nnow,#a\n")
    err = run(*CALLS[module], module=module, cwd=tmp_path, status=1).err
    assert is_harmless(err) and r"other\u001b[2J" in err


def test_controls_in_results_are_spelt_out(tmp_path):
    save(tmp_path / "in", tweet([CONTROLS, "b"], text=CONTROLS))
    for module in ("tweet_archive", "edge_warehouse"):
        verb = CALLS[module][0]
        run(verb, module, "in", module=module, cwd=tmp_path)
    query = ["sql", "edge_warehouse", "select tag_a from edge"]
    shown = on_terminal(*query, module="edge_warehouse", cwd=tmp_path)
    assert shown == 'tag_a\n"\\u001b[2J\\u0007\\u000d\\u009b\\u007f"\n'
    piped = run(*query, module="edge_warehouse", cwd=tmp_path).out
    assert piped == 'tag_a\n"\\u001b[2J\x07\r\\u009b\x7f"\n'
    with open(tmp_path / "saved", "wb") as file:
        subprocess.run(command(*query, module="edge_warehouse"), stdout=file, cwd=tmp_path)
    assert (tmp_path / "saved").read_bytes().decode() == f'tag_a\n"{CONTROLS}"\n'

    shown = on_terminal("tweets", "tweet_archive", module="tweet_archive", cwd=tmp_path)
    assert is_harmless(shown) and json.loads(shown)["text"] == CONTROLS
    shown = on_terminal("user", "tweet_archive", 7, module="tweet_archive", cwd=tmp_path)
    assert is_harmless(shown) and json.loads(shown)["name"] == CONTROLS
    assert is_harmless(on_terminal("in", "-", module="tweets_cleaned", cwd=tmp_path))
    assert is_harmless(
        on_terminal("in", "-o", "/dev/stdout", module="hashtag_trends", cwd=tmp_path)
    )
