"""Real processes, signals, pipes and full disks."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import sys
import termios
from pathlib import Path
from subprocess import PIPE

import pytest

from helpers import command, file_size_limit, jsonl, live, run, save, v1, wait_for

TWEETS = [v1(0, "a b"), v1(1, "b c")]
LINES = "1.00\n1.33\n"
# Keeps a run going, with its workers blocked on full pipes, until the test ends it.
SLOW = """
import multiprocessing, time
multiprocessing.set_start_method("fork")  # So that the workers are the only children.
from tweet_reader import parallel
from tweet_reader.files import packaging
from tweet_tools.cli import run
parallel.SHARE = 20000
run.degrees_after = lambda *_: time.sleep(0.5) or "0.00\\n" * 9999
"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and /dev/full")


@pytest.fixture
def source(tmp_path):
    return save(tmp_path / "in", *TWEETS)


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False


@linux
@pytest.mark.parametrize(
    "victim, number, status",
    [
        ("main", signal.SIGKILL, -9),
        ("main", signal.SIGTERM, 1),
        ("group", signal.SIGINT, 130),
        ("worker", signal.SIGKILL, 1),
    ],
)
def test_kill_leaves_the_old_output_and_no_orphans(victim, number, status, tmp_path):
    source = save(tmp_path / "in", *(v1(n, [f"{n}" * 500, "b"]) for n in range(2000)))
    (out := tmp_path / "out").write_text("old\n")
    setup = SLOW.replace("0.5", "0.05")
    words = command(source, out, "--jobs", 2, setup=setup)
    with subprocess.Popen(words, stderr=PIPE, text=True, start_new_session=True) as main:
        wait_for(lambda: any(path.stat().st_size for path in tmp_path.glob(".out*")))
        workers = Path(f"/proc/{main.pid}/task/{main.pid}/children").read_text().split()
        os.kill({"main": main.pid, "group": -main.pid, "worker": int(workers[-1])}[victim], number)
        err = main.communicate(timeout=60)[1]
    assert main.returncode == status and err.count("\n") <= 1 and "Traceback" not in err
    assert out.read_text() == "old\n" and len(workers) >= 2
    wait_for(lambda: not any(map(alive, workers)))
    assert status == -9 or sorted(os.listdir(tmp_path)) == ["in", "out"]


def test_full_disk_leaves_the_old_output(tmp_path):
    source = save(tmp_path / "in", *TWEETS * 5000)
    (out := tmp_path / "out").write_text("old\n")
    assert run(source, out, setup=file_size_limit(9000), status=1).err.count("\n") == 1
    assert out.read_text() == "old\n" and sorted(os.listdir(tmp_path)) == ["in", "out"]


@linux
def test_full_device_names_the_cure(source):
    assert "free some space" in run(source, "/dev/full", status=1).err


def test_closed_pipe_is_quiet(tmp_path):
    source = save(tmp_path / "in", *TWEETS * 30000)
    with subprocess.Popen(command(source, "-"), stdout=PIPE, stderr=PIPE) as main:
        assert main.stdout.readline() == b"1.00\n"
        main.stdout.close()
        assert main.stderr.read() == b""
    assert main.returncode == 1


@pytest.mark.parametrize(
    "options, answers",
    [
        ([], ["1.00\n", "1.00\n1.33\n"]),
        (["--every", "10s"], ["average_degree\n", "17:50:10Z,2,1,1.00\n"]),
    ],
)
def test_live_run_answers_at_once_and_keeps_it_on_ctrl_c(options, answers, tmp_path):
    out = tmp_path / "out"
    with subprocess.Popen(command("-", out, *options), stdin=PIPE, stderr=PIPE, bufsize=0) as main:
        second = jsonl(v1(12, "b c"))
        pieces = [jsonl(v1(0, "a b")) + second[:9], second[9:]]
        for piece, answer in zip(pieces, answers, strict=True):
            main.stdin.write(piece)
            wait_for(lambda end=answer: out.exists() and out.read_text().endswith(end))
        main.send_signal(signal.SIGINT)
        assert main.wait(20) == 130 and b"tweets: 2, late: 0" in main.stderr.read()
    assert out.read_text().endswith(answers[-1])


@pytest.mark.parametrize(
    "module, name",
    [("average_degree", "out"), ("tweets_cleaned", "out"), ("degree_plot", "out.gexf")],
)
@pytest.mark.parametrize("content, status", [(b"", 0), (jsonl({"limit": {}}), 0), (b"oops\n", 1)])
def test_pipe_without_a_tweet_leaves_out_alone(module, name, content, status, tmp_path):
    (out := tmp_path / name).write_text("old\n")
    run("-", out, input=content, status=status, module=module)
    assert out.read_text() == "old\n" and os.listdir(tmp_path) == [name]


def test_restarted_live_run_keeps_the_earlier_rows(tmp_path):
    (out := tmp_path / "out").write_text("9.99\n")
    save(tmp_path / "out.1", b"taken")
    with live("-", out) as main:
        main.stdin.write(jsonl(*TWEETS))
        wait_for(
            lambda: (tmp_path / "out.2").exists() and out.exists() and out.read_text() == LINES
        )
        main.send_signal(signal.SIGINT)
        assert b"now in " + bytes(tmp_path / "out.2") in main.stderr.read()
    assert (tmp_path / "out.2").read_text() == "9.99\n"
    assert "now in" not in run("-", out, input=jsonl(*TWEETS)).err  # The same bytes: no copy.
    assert sorted(os.listdir(tmp_path)) == ["out", "out.1", "out.2"] and out.read_text() == LINES


def test_redirected_input_is_not_its_own_output(source):
    with open(source) as file:
        assert "is the input" in run("-", source, stdin=file, status=1).err


def test_out_is_not_in_or_inside_in(tmp_path):
    source = save(tmp_path / "folder/in", b"damaged", *[b" " * 5000], *TWEETS)
    before = source.read_bytes()
    (tmp_path / "link").symlink_to(source)
    for args in [
        (source, source),
        (source, tmp_path / "link"),
        (source.parent, source.parent / "o"),
    ]:
        assert "is the input" in run(*args, status=1).err
    with open(source, "ab") as appended:
        assert subprocess.run(command(source, "-"), stdout=appended, stderr=PIPE).returncode == 1
    assert source.read_bytes() == before and os.listdir(source.parent) == ["in"]


def test_replaced_output_keeps_its_link_and_mode(source, tmp_path):
    (real := tmp_path / "real").write_text("old\n")
    real.chmod(0o600)
    (tmp_path / "link").symlink_to(real)
    run(source, tmp_path / "link")
    assert real.read_text() == LINES and real.stat().st_mode & 0o777 == 0o600


def test_devices_are_written_in_place(source, tmp_path):
    assert run(source, "/dev/stdout").out == LINES
    assert run(source, "/dev/null").out == "" and Path("/dev/null").is_char_device()
    (log := tmp_path / "log").write_text("before\n")
    with open(log, "ab") as appended:
        subprocess.run(command(source, "/dev/stdout", "--quiet"), stdout=appended, check=True)
    assert log.read_text() == "before\n" + LINES


def test_each_failure_is_one_line_with_its_cause(source, tmp_path):
    failures = {
        "nowhere": run(tmp_path / "nowhere", tmp_path / "out", status=1),
        "pip install networkx": run(source, tmp_path / "out", without=["networkx"], status=1),
        "directory": run(source, tmp_path, status=1),
    }
    for cause, done in failures.items():
        assert cause in done.err and done.err.count("\n") == 1
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "call", ["--window -1", "--window 1mo", "--every 0", "--jobs 0", "--window 999999d", "extra"]
)
def test_wrong_call_is_exit_2(call, source):
    (line,) = run(source, "-", *call.split(), status=2).err.splitlines()
    assert ": error: " in line


def test_summary(tmp_path):
    source = save(tmp_path / "in", v1(100), v1(0), {"limit": {}}, b"x")
    err = run(source, "-").err
    assert "tweets: 2, late: 1, notices: 1, damaged: 1" in err and "No tweet had any hashtag" in err


def test_long_run_shows_progress_on_a_terminal(tmp_path):
    source = save(tmp_path / "in", *TWEETS * 2500)
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    subprocess.run(
        command(source, tmp_path / "out", "--jobs", 1, setup=SLOW + "packaging.BLOCK = 128000"),
        stderr=theirs,
        check=True,
    )
    assert select.select([ours], [], [], 5)[0] and b"%|" in os.read(ours, 9999)
