"""run.sh and run_tests.sh, as the challenge's harness uses them."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import networkx
import pytest

from helpers import PROJECT

EXPECTED = (PROJECT / "tweet_output/output.txt").read_text()


@pytest.fixture
def copy(tmp_path):
    """What the challenge's harness copies, in a folder whose name needs quoting."""
    folder = tmp_path / "it's a copy"
    for name in ("src", "tweet_input"):
        shutil.copytree(PROJECT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(PROJECT / "run.sh", folder)
    return folder


@pytest.fixture
def bare(tmp_path):
    """The environment of a machine with only Python, and no way to reach an index."""
    venv.create(tmp_path / "bare", symlinks=True)
    path = f"{tmp_path / 'bare/bin'}:/usr/bin:/bin"
    offline = {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull}
    return {"PATH": path, "XDG_CACHE_HOME": str(tmp_path / "cache"), **offline}


def add_networkx(tmp_path):
    (packages,) = tmp_path.glob("bare/lib/*/site-packages")
    (packages / "networkx").symlink_to(Path(networkx.__file__).parent)


def bash(*words, **how):
    return subprocess.run(["bash", *words], capture_output=True, text=True, cwd="/", **how)


def test_run_sh_passes_options_on_from_any_directory(copy):
    env = os.environ | {"AVERAGE_DEGREE_PYTHON": sys.executable}
    assert bash(copy / "run.sh", "--every", "1m", env=env).returncode == 0
    assert (copy / "tweet_output/output.txt").read_text().startswith("time,nodes")


@pytest.mark.parametrize("shell", [["sh"], ["bash", "--posix"]])
def test_run_sh_can_be_given_to_sh(shell, copy):
    env = os.environ | {"AVERAGE_DEGREE_PYTHON": sys.executable}
    subprocess.run([*shell, "run.sh"], cwd=copy, env=env, check=True)
    assert (copy / "tweet_output/output.txt").read_text() == EXPECTED


def test_run_sh_offline_goes_on_with_networkx_and_asks_once(copy, bare, tmp_path):
    add_networkx(tmp_path)
    first, second = (bash(copy / "run.sh", env=bare) for _ in range(2))
    assert "installing" in first.stderr and "installing" not in second.stderr
    assert (copy / "tweet_output/output.txt").read_text() == EXPECTED


def test_run_sh_offline_without_networkx_says_so(copy, bare):
    done = bash(copy / "run.sh", env=bare)
    assert done.returncode == 1 and "networkx could not be installed" in done.stderr


def test_runner_reports_a_failing_case(copy):
    suite, cases = copy / "insight_testsuite", PROJECT / "insight_testsuite/tests"
    for name in ("good", "bad"):
        shutil.copytree(cases / "test-2-tweets-all-distinct", suite / "tests" / name)
    (suite / "tests/bad/tweet_output/output.txt").write_text("1.00\n9.99\n")
    runner = shutil.copy(cases.parent / "run_tests.sh", suite)
    done = bash(runner, env=os.environ | {"AVERAGE_DEGREE_PYTHON": sys.executable})
    assert done.returncode == 1 and done.stdout.endswith("] 1 of 2 tests passed\n")
    assert all(text in done.stdout for text in ("[PASS]: good", "[FAIL]: bad", "< 9.99", "> 2.33"))
