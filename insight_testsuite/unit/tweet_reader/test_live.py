"""A live stream is never held back, and what is no live stream is not taken for one."""

import zlib

import pytest

from helpers import iso_time, jsonl, live, post, run, v1, v2, wait_for

USERS = {"users": [{"id": "7", "username": "ann", "public_metrics": {"tweet_count": 5}}]}


def without_entities(second, text, **more):
    return {"created_at": iso_time(second), "text": text, **more}


def event(second, text, **more):
    return {"data": without_entities(second, text, author_id="7", **more), "includes": USERS}


STREAMS = {
    "v2 events": [event(0, "Hello"), event(1, "#a #b"), {"data": v2(2, "b c")}],
    "events with other keys": [event(n, t, tags=[]) for n, t in enumerate(["", "#a #b", "#b #c"])],
    "an event without text": [{"data": {"created_at": iso_time(0)}}, v1(1, "a b"), v1(2, "b c")],
    "flattened v2": [event(0, "Hello", author={})["data"], v2(1, "a b"), v2(2, "b c")],
    "v1": [v1(0, "", body="x"), without_entities(1, "#a #b"), v1(2, "b c")],
    "Jetstream": [post(0, text="#x #y"), post(1, "a b"), post(2, "b c")],
}


@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize("name", STREAMS)
def test_each_line_is_written_at_once(name, is_packed, tmp_path):
    out = tmp_path / "out"
    packer = zlib.compressobj(wbits=31)
    with live("-", out) as main:
        for count, record in enumerate(STREAMS[name], 1):
            data = jsonl({"limit": {"track": 1}}, b"cut", record)
            if is_packed:
                data = packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH)
            main.stdin.write(data)
            wait_for(lambda count=count: out.exists() and out.read_text().count("\n") == count)
    assert out.read_text() == "0.00\n1.00\n1.33\n"


@pytest.mark.parametrize("more", [{}, {"author_id": "7"}, {"id_str": "1", "timestamp_ms": "1"}])
@pytest.mark.parametrize("count, first_line", [(9, "1.00"), (10, "2.00")])
def test_ten_stripped_tweets_are_a_collection(count, first_line, more):
    newer = [without_entities(0, "#x #y", **more)] * (count - 1)
    done = run("-", "-", input=jsonl(*newer, without_entities(-999, "#a #b #c", **more)))
    assert done.out.startswith(first_line) and ("time order" in done.err) == (count == 10)


def test_includes_that_a_pipe_brings_late_are_waited_for_or_refused(tmp_path):
    retweet = v2(0, "a", referenced_tweets=[{"type": "retweeted", "id": "5"}])
    content = jsonl(retweet, {"tweets": [v2(-9, "a b", id="5")]})
    slowly = "import tweet_reader.packaging as p; p.BLOCK = 50"
    assert run("-", "-", input=content).out == "1.00\n"
    assert "--order time" in run("-", "-", input=content, setup=slowly, status=1).err
    assert run("-", "-", "--order", "time", input=content, setup=slowly).out == "1.00\n"
    run("rollup", tmp_path / "w", "-", input=content, setup=slowly, module="edge_warehouse")
