"""A live stream is never held back, and what is no live stream is not taken for one."""

import array
import fcntl
import json
import signal
import termios
import time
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
    slowly = "import tweet_reader.files.packaging as p; p.BLOCK = 50"
    assert run("-", "-", input=content).out == "1.00\n"
    assert "--order time" in run("-", "-", input=content, setup=slowly, status=1).err
    assert run("-", "-", "--order", "time", input=content, setup=slowly).out == "1.00\n"
    run("rollup", tmp_path / "w", "-", input=content, setup=slowly, module="edge_warehouse")


def unread_bytes(pipe):
    count = array.array("i", [0])
    fcntl.ioctl(pipe, termios.FIONREAD, count)
    return count[0]


@pytest.mark.parametrize("rows", [3, 60_000])
@pytest.mark.parametrize("options", [["--by", "hashtag"], ["--every", "1d"]], ids=str)
def test_ctrl_c_ends_a_table_on_a_pipe_with_what_was_read(options, rows, tmp_path):
    content = b"date,text\n" + f"{iso_time(0)},Wet again #a #b\n".encode() * rows
    out = tmp_path / "out"
    with live("-", "-o", out, *options, module="hashtag_trends") as main:
        with open(main.stdin.fileno(), "wb", closefd=False) as pipe:
            pipe.write(content + f"{iso_time(0)},#cut".encode())
        wait_for(lambda: unread_bytes(main.stdin) == 0)
        time.sleep(0.5)  # For the last block to be split into lines.
        main.send_signal(signal.SIGINT)
        assert main.wait(60) == 130
        assert f"tweets: {rows}," in main.stderr.read().decode()
    assert out.read_text() == run("-", *options, module="hashtag_trends", input=content).out


def test_ctrl_c_while_rows_are_parsed_loses_none_of_them():
    setup = """
import os, signal
from tweet_reader.columns import read
batch_of = read.batch_of
def interrupted(*args):
    read.batch_of = batch_of
    os.kill(os.getpid(), signal.SIGINT)
    return batch_of(*args)
read.batch_of = interrupted
"""
    content = b"date,text\n" + f"{iso_time(0)},Wet again #a #b\n".encode() * 200_000
    done = run("-", "-", "--jobs", 1, input=content, setup=setup, status=130)
    assert 10_000 < done.out.count("1.00\n") < 200_000
    # With more jobs, the pipe has been read to its end before any row is parsed.
    done = run("-", "-", "--jobs", 2, input=content, setup=setup, status=130)
    assert done.out.count("1.00\n") == 200_000


def test_mastodons_events_as_curl_saves_them_are_written_at_once(tmp_path):
    out = tmp_path / "out"
    with live("-", out) as main:
        main.stdin.write(b":)\n")
        for count, tags in enumerate(["a b", "b c"], 1):
            status = {"created_at": iso_time(count), "tags": [{"name": t} for t in tags.split()]}
            data = f"data: {json.dumps(status)}\n\n"
            edit = "event: status.update\n" + data
            text = f"event: delete\ndata: 17\n\n:thump\nevent: update\n{data}{edit}"
            main.stdin.write(text.encode())
            wait_for(lambda count=count: out.exists() and out.read_text().count("\n") == count)
        main.stdin.write(b'event: update\ndata: {"created')
        main.stdin.close()
        assert "tweets: 2, late: 0, notices: 4, damaged: 1" in main.stderr.read().decode()
    assert out.read_text() == "1.00\n1.33\n"
