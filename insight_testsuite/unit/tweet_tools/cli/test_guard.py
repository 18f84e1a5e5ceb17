"""What an existing OUT may hold."""

import gzip
import os
import pickle
import shutil
import signal
import sys

import networkx
import pytest

from average_degree import Failure
from helpers import SRC, T0, finished, jsonl, read, run, save, v1
from saved import AS_JSON_LINES, CLEAN, LINES, TWEETS
from tweet_tools.cli.output import protect_tweets
from tweet_tools.cli.run import is_degrees
from tweet_tools.export.cleaning import is_cleaned_text

SERIES = b"time,nodes,edges,average_degree\n"
CLEANED = b"Hello (timestamp: 2016-03-24T17:50:00Z)\n"
INPUTS = {
    **AS_JSON_LINES,
    "bars": b"date|tweet\n2021-04-01|hello\n",
    "spaced bars": b"date | tweet\n2021-04-01 | hello\n",
    "semicolons": b"date;tweet\n2021-04-01;hello\n",
    "gzip": gzip.compress(CLEAN),
    "after numbers": b"1.00\n" * 300_000 + CLEAN,
    "after words": b"Some words\n" * 100_000 + CLEAN,
    "after blank lines": b"\n" * (1 << 20) + CLEAN,
    "after a series": SERIES + CLEAN,
    "after a long series": SERIES + b"2016-03-24T17:50:00Z,2,1,1.00\n" * 2000 + CLEAN,
    "after cleaned text": CLEANED + CLEAN,
    "table after a number": f"1.00\ntime,text\n{T0},hello\n".encode(),
}
OTHER_DATA = [
    b"\n [1]",
    jsonl({"limit": {}}).decode().encode("utf-16"),
    gzip.compress(b"x", mtime=0),
    b"id,created_at\n",
    b"a, b\n1, 2\n",
    b"a | b\n1 | 2\n",
    b"a\tb\n1\t2\n",
    b"just a #tweet\n",
    b"<tweets/>\n",
    b"1.00\nname,age\nann,5\n",
    SERIES.replace(b"\n", b",notes\n"),
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    *(pickle.dumps({"id": [1, 2]}, protocol) for protocol in (0, 2, 4)),
]


@pytest.fixture
def source(tmp_path):
    return save(tmp_path / "in", *TWEETS)


@pytest.mark.parametrize("name", INPUTS)
def test_whatever_is_read_as_in_is_refused_as_out(name, tmp_path):
    (out := tmp_path / "out").write_bytes(INPUTS[name])
    assert read(out)[0]
    for is_own in (is_degrees, is_cleaned_text):
        with pytest.raises(Failure, match="looks like tweets"):
            protect_tweets(str(out), inputs=[], is_own=is_own)


@pytest.mark.parametrize("content", [CLEAN, *OTHER_DATA])
def test_data_is_never_overwritten(content, source, tmp_path):
    (out := tmp_path / "out").write_bytes(content)
    assert "looks like tweets" in run(source, out, status=1).err
    assert out.read_bytes() == content


@pytest.fixture(params=["in full", "alone"])
def average_degree(request, tmp_path):
    if request.param == "in full":
        return run
    script = shutil.copy(SRC / "average_degree.py", tmp_path)
    return lambda *args, **how: finished([sys.executable, script, *args], **how)


@pytest.mark.parametrize("content", [b"", b"9.99\n", b"1.00\r\n12.50"], ids=str)
def test_earlier_degrees_are_replaced_in_silence(content, average_degree, source, tmp_path):
    (out := tmp_path / "out").write_bytes(content)
    assert "held before" not in average_degree(source, out).err
    assert out.read_text() == LINES and not (tmp_path / "out.1").exists()


@pytest.mark.parametrize(
    "content",
    [b"713060436591427584\n", b"score\n1.50\n", b"Ask about rain\n", b"1.00\n" * 300_000 + b"7"],
    ids=["ids", "one column", "notes", "a last line"],
)
def test_any_other_text_is_moved_aside(content, average_degree, source, tmp_path):
    (out := tmp_path / "out").write_bytes(content)
    (tmp_path / "out.1").write_text("taken")
    average_degree(save(tmp_path / "bad", b"{"), out, status=1)
    assert out.read_bytes() == content
    assert f"held before is now in {out}.2" in average_degree(source, out).err
    assert out.read_text() == LINES and (tmp_path / "out.2").read_bytes() == content
    assert (tmp_path / "out.1").read_text() == "taken"


@pytest.mark.parametrize(
    "module, words",
    [
        ("average_degree", ["in", "out.csv", "--every", "1m", "--quiet"]),
        ("hashtag_trends", ["in", "-o", "out.csv"]),
        ("hashtag_trends", ["in", "-o", "out.xlsx"]),
        ("tweets_cleaned", ["in", "out.txt"]),
        ("tweets_cleaned", ["empty", "out.txt"]),
        ("tweets_cleaned", ["in", "-", "--degrees", "out.txt"]),
        ("degree_plot", ["in", "out.gexf"]),
        ("tweet_archive", ["network", "a", "out.gexf"]),
        ("edge_warehouse", ["graph", "w", "out.gexf"]),
    ],
    ids=str,
)
def test_every_command_keeps_notes_and_replaces_its_own_output(module, words, tmp_path):
    source = save(tmp_path / "in", v1(0, "a b", id=1, user={"id": 7}))
    save(tmp_path / "empty")
    if module == "tweet_archive":
        run("add", tmp_path / "a", source, module=module)
    if module == "edge_warehouse":
        run("rollup", tmp_path / "w", source, module=module)
    (out,) = [word for word in words if word.startswith("out.")]
    (tmp_path / out).write_text("Olé, my notes\n")
    assert f"{out}.1" in run(*words, module=module, cwd=tmp_path).err
    assert "held before" not in run(*words, module=module, cwd=tmp_path).err
    assert [path.read_text() for path in tmp_path.glob(f"{out}.*")] == ["Olé, my notes\n"]


@pytest.mark.parametrize("options, status", [(["--quiet"], 0), (["--strict"], 1)])
def test_a_pipe_says_where_the_earlier_output_went(options, status, tmp_path):
    (out := tmp_path / "out.csv").write_text("My notes")
    words = "-", "-o", out, "--every", "1m", *options
    done = run(*words, module="hashtag_trends", input=CLEAN + b"cut\n", status=status)
    assert done.err.count(f"held before is now in {out}.1") == 1
    assert (tmp_path / "out.csv.1").read_text() == "My notes"


def test_messages_stay_out_of_the_output_if_standard_error_is_closed(average_degree, tmp_path):
    source = save(tmp_path / "in", *TWEETS, b"cut off")
    done = average_degree(source, tmp_path / "out", preexec_fn=lambda: os.close(2))
    assert (done.out, (tmp_path / "out").read_text()) == ("", LINES)


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_signal_leaves_no_temporary_file(number, alone, source, tmp_path):
    setup = f"""
import average_degree, os
average_degree.HashtagWindow.add = lambda *_: os.kill(os.getpid(), {int(number)})
if {alone}: average_degree.find_spec = lambda _: None
"""
    by_default = f"import signal; signal.signal({int(number)}, signal.SIG_DFL)"
    assert "terminated" in run(source, tmp_path / "out", setup=by_default + setup, status=1).err
    assert os.listdir(tmp_path) == ["in"]
    as_under_nohup = by_default.replace("SIG_DFL", "SIG_IGN")
    run(source, tmp_path / "out", setup=as_under_nohup + setup)


def test_own_output_means_the_exact_header(tmp_path):
    source = save(tmp_path / "in", v1(0, "a b", id=1, user={"id": 7}, text="#a #b, " * 20))
    run("add", tmp_path / "a", source, module="tweet_archive")
    run("rollup", tmp_path / "w", source, module="edge_warehouse")
    theirs = tmp_path / "theirs.csv"
    theirs.write_text("source,target,text,date\nann,bob,hello,soon\n")
    (tmp_path / "theirs.txt").write_text(theirs.read_text())
    (tmp_path / "weights.csv").write_text("source,target,weight\nann,bob,1\n")
    (tmp_path / "notes.csv").write_text("time,nodes,edges,average_degree,shared_degree,notes\n")
    networkx.write_gexf(networkx.path_graph(3), tmp_path / "theirs.gexf")
    networkx.write_graphml(networkx.path_graph(3), tmp_path / "theirs.graphml")
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(99))
    (tmp_path / "paper.pdf").write_text("%PDF-1.4\nA paper\n")
    (tmp_path / "logo.svg").write_text('<?xml version="1.0"?>\n<svg/>\n')
    calls = {
        "edge_warehouse": (["graph", "w"], ["theirs.csv", "weights.csv", "theirs.gexf"]),
        "tweet_archive": (["network", "a"], ["theirs.csv", "theirs.graphml"]),
        "degree_plot": (
            ["in"],
            ["theirs.gexf", "theirs.graphml", "photo.png", "paper.pdf", "logo.svg"],
        ),
        "hashtag_trends": (["in", "-o"], ["notes.csv"]),
        "tweets_cleaned": (["in"], ["theirs.txt"]),
    }
    for module, (words, names) in calls.items():
        for name in names:
            before = (tmp_path / name).read_bytes()
            assert "looks like" in run(*words, name, module=module, cwd=tmp_path, status=1).err
            assert (tmp_path / name).read_bytes() == before
            for _ in range(2):
                run(*words, f"{module}-{name}", module=module, cwd=tmp_path)
