"""What an existing OUT may hold."""

import gzip
import pickle

import networkx
import pytest

from average_degree import Failure
from helpers import T0, jsonl, read, run, save, v1
from saved import AS_JSON_LINES, CLEAN, LINES, TWEETS
from tweet_reader.formats.not_tweets import CLEANED_LINE
from tweet_tools.analysis.degree_series import DEGREES_HEADER
from tweet_tools.cli.output import protect_tweets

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
    for own_header in (DEGREES_HEADER, CLEANED_LINE):
        with pytest.raises(Failure, match="looks like tweets"):
            protect_tweets(str(out), inputs=[], own_header=own_header)


@pytest.mark.parametrize("content", [CLEAN, *OTHER_DATA])
def test_data_is_never_overwritten(content, source, tmp_path):
    (out := tmp_path / "out").write_bytes(content)
    assert "looks like tweets" in run(source, out, status=1).err
    assert out.read_bytes() == content


@pytest.mark.parametrize(
    "content",
    [b"", b"9.99\n", SERIES, "Olé, old\n".encode(), b"Old, long\n" + b"and plain\n" * 100_000],
    ids=lambda content: str(content[:20]),
)
def test_own_output_and_plain_text_are_replaced(content, source, tmp_path):
    (out := tmp_path / "out").write_bytes(content)
    run(source, out)
    assert out.read_text() == LINES


def test_own_output_means_the_exact_header(tmp_path):
    source = save(tmp_path / "in", v1(0, "a b", id=1, user={"id": 7}, text="#a #b, " * 20))
    run("add", tmp_path / "a", source, module="tweet_archive")
    run("rollup", tmp_path / "w", source, module="edge_warehouse")
    theirs = tmp_path / "theirs.csv"
    theirs.write_text("source,target,text,date\nann,bob,hello,soon\n")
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
        "tweets_cleaned": (["in"], ["theirs.csv"]),
    }
    for module, (words, names) in calls.items():
        for name in names:
            before = (tmp_path / name).read_bytes()
            assert "looks like" in run(*words, name, module=module, cwd=tmp_path, status=1).err
            assert (tmp_path / name).read_bytes() == before
            for _ in range(2):
                run(*words, f"{module}-{name}", module=module, cwd=tmp_path)
