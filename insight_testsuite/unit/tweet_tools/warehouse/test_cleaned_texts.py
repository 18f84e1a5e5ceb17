"""`--cleaned` loses no text and doubles none, whatever happens to a log between rollups."""

import gzip
import itertools
import shutil

import pytest

from helpers import is_killed, jsonl, save, snapshot, v1
from warehouses import MODULE, warehouse


def lines(*numbers):
    return [v1(number, "a b", id=number, text=f"é{number}") for number in numbers]


def texts(folder):
    """Return the numbers in each text. The total must be their sum."""
    files = [path.read_text().splitlines() for path in folder.glob("[!.]*.*.txt")]
    found = sorted([int(line.split()[0]) for line in file[:-2]] for file in files)
    total = sum(map(len, found))
    assert (folder / "total.txt").read_text() == f"{total} tweets contained unicode.\n"
    return found


@pytest.fixture
def roll_up(tmp_path, call):
    def roll_up(source=tmp_path / "in"):
        call("rollup", tmp_path / "w", source, "--cleaned", tmp_path / "text")
        return texts(tmp_path / "text")

    return roll_up


def test_grown_log_replaces_its_text_and_a_rotated_one_keeps_it(tmp_path, roll_up):
    for numbers, expected in [
        ([1], [[1]]),
        ([1, 2], [[1, 2]]),
        ([3], [[1, 2], [3]]),
        ([], [[], [1, 2], [3]]),
        ([4], [[1, 2], [3], [4]]),
    ]:
        save(tmp_path / "in/log", *lines(*numbers))
        assert roll_up() == expected


def test_log_that_lives_on_under_other_names_is_there_once(tmp_path, roll_up):
    log = save(tmp_path / "in/log", *lines(1))
    roll_up()
    save(tmp_path / "in/log.1", *lines(1, 2))  # It grew before it was renamed.
    save(log, *lines(3))
    assert roll_up() == [[1, 2], [3]]
    (tmp_path / "in/log.2.gz").write_bytes(gzip.compress(jsonl(*lines(1, 2))))
    log.replace(tmp_path / "in/log.1")
    assert roll_up() == [[1, 2], [3]]


@pytest.mark.parametrize("order", [["log", "log.1"], ["log.1", "log"]])
def test_rotation_may_be_rolled_up_file_by_file(order, tmp_path, roll_up):
    log = save(tmp_path / "in/log", *lines(1, 2))
    roll_up()
    log.rename(tmp_path / "in/log.1")
    save(log, *lines(3))
    roll_up(tmp_path / "in" / order[0])
    assert roll_up(tmp_path / "in" / order[1]) == [[1, 2], [3]]


def test_rollup_without_the_option_loses_no_text(tmp_path, call, roll_up):
    log = save(tmp_path / "in/log", *lines(1))
    roll_up()
    call("rollup", tmp_path / "w", save(log, *lines(2, 3)))
    assert roll_up() == [[1], [2, 3]]


def test_same_pipe_twice_is_one_text(tmp_path):
    for _ in range(2):
        warehouse("rollup", "w", "-", "--cleaned", "text", input=jsonl(*lines(1)), cwd=tmp_path)
    assert texts(tmp_path / "text") == [[1]]


def test_forget_takes_a_sources_texts_and_no_others(tmp_path, roll_up):
    save(tmp_path / "in/other", *lines(9))
    for number in (1, 2):
        log = save(tmp_path / "in/log", *lines(number))
        roll_up()
    before = snapshot(tmp_path)
    foretold = warehouse("forget", tmp_path / "w", log, "--dry-run").err
    assert foretold.count("would remove the cleaned text") == 2 and snapshot(tmp_path) == before
    warehouse("forget", tmp_path / "w", log)
    assert texts(tmp_path / "text") == [[9]]


def test_kill_at_any_step_loses_no_text(tmp_path, roll_up):
    log = save(tmp_path / "in/log", *lines(1))
    roll_up()
    save(log, *lines(2))
    for name in ("w", "text"):
        (tmp_path / name).rename(tmp_path / f"{name}.before")
    for step in itertools.count():
        for name in ("w", "text"):
            shutil.rmtree(tmp_path / name, ignore_errors=True)
            shutil.copytree(tmp_path / f"{name}.before", tmp_path / name)
        args = "rollup", tmp_path / "w", log, "--cleaned", tmp_path / "text"
        was_killed = is_killed(step, *args, module=MODULE)
        assert roll_up() == [[1], [2]]
        if not was_killed:
            break
    assert step > 5
