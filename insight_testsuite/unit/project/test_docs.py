"""Every `console` and `pycon` example in the manual is run, and must print what it shows."""

import doctest
import os
import re
import shlex
import shutil
import subprocess

import pytest

from helpers import PROJECT, command, run

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
SCRIPTS = re.findall(r'^([\w-]+) = "([\w.]+):main"', (PROJECT / "pyproject.toml").read_text(), re.M)


def pages_with(language):
    found = [page for page in PAGES if f"```{language}" in page.read_text()]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    shutil.copytree(PROJECT / "tweet_input", tmp_path / "tweet_input")
    shutil.copytree(PROJECT / "docs", tmp_path / "docs")
    (tmp_path / "bin").mkdir()
    for name, module in SCRIPTS:
        script = tmp_path / "bin" / name
        script.write_text(f'#!/bin/sh\nexec {shlex.join(command(module=module))} "$@"\n')
        script.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)


@pages_with("console")
def test_shell_examples(page):
    for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.S):
        for typed, shown in re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", block, re.M):
            words = ["bash", "-o", "pipefail", "-c", typed.replace("\n> ", "\n")]
            assert subprocess.check_output(words, stderr=subprocess.STDOUT, text=True) == shown


@pages_with("pycon")
def test_python_examples(page):
    result = doctest.testfile(str(page), module_relative=False)
    assert result.attempted and not result.failed


def test_readme_shows_the_committed_example():
    shown = re.findall(r"^\| 17:.* \| (\d\.\d\d) \|$", PAGES[0].read_text(), re.M)
    assert shown == (PROJECT / "tweet_output/output.txt").read_text().split()


@pytest.mark.parametrize("name, module", SCRIPTS)
def test_help_runs_and_each_option_is_in_the_manual(name, module):
    manual = "".join(page.read_text() for page in PAGES)
    texts = [run("--help", module=module).out]
    for subcommand in re.findall(r"^    (\w+)  ", texts[0], re.M):
        texts.append(run(subcommand, "--help", module=module).out)
        assert re.search(r"^(Add|Count|Make|Print|Take|Write) ", texts[-1], re.M)
    assert f"\n  {name} " in texts[0]  # An example.
    for option in set(re.findall(r"--[a-z][\w-]+", "".join(texts))) - {"--help"}:
        assert option in manual


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, part in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        assert (target := page.parent / path if path else page).exists()
        if part:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert part in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_map_of_the_code_names_only_files_that_exist():
    files = [path.as_posix() for path in PROJECT.glob("src/**/*.py")]
    named = re.findall(r"`([\w/]+\.py)`", (PROJECT / "docs/code.md").read_text())
    assert len(named) > 50
    for name in named:
        assert any(file.endswith(f"/{name}") for file in files), name
