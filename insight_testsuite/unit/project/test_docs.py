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
EXAMPLE = re.compile(r"```(console|pycon)\n(.*?)```", re.S)
WITH_EXAMPLES = [page for page in PAGES if EXAMPLE.search(page.read_text())]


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


def check_shell_example(block):
    for typed, shown in re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", block, re.M):
        words = ["bash", "-o", "pipefail", "-c", typed.replace("\n> ", "\n")]
        assert subprocess.check_output(words, stderr=subprocess.STDOUT, text=True) == shown


def check_python_example(block, variables):
    example = doctest.DocTestParser().get_doctest(block, variables, "example", None, 0)
    result = doctest.DocTestRunner().run(example, clear_globs=False)
    assert result.attempted and not result.failed
    variables.update(example.globs)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_in_the_order_of_the_page(page):
    variables = {}
    for language, block in EXAMPLE.findall(page.read_text()):
        if language == "console":
            check_shell_example(block)
        else:
            check_python_example(block, variables)


def test_tutorials_conclusion_has_only_numbers_that_its_commands_printed():
    tutorial = (PROJECT / "docs/tutorial.md").read_text()
    printed = "".join(block for _, block in EXAMPLE.findall(tutorial))
    conclusion = re.search(r"^> Between.*?\n\n", tutorial, re.S | re.M).group()
    numbers = re.findall(r"\d\.\d\d|\d{3}", conclusion)
    assert len(numbers) == 6
    for number in numbers:
        assert re.search(rf"[ ,]{re.escape(number)}\b", printed), number


def test_readme_shows_the_committed_example():
    shown = re.findall(r"^\| 17:.* \| (\d\.\d\d) \|$", PAGES[0].read_text(), re.M)
    assert shown == (PROJECT / "tweet_output/output.txt").read_text().split()


@pytest.mark.parametrize("name, module", SCRIPTS)
def test_help_runs_and_each_option_is_in_the_manual(name, module):
    manual = "".join(page.read_text() for page in PAGES)
    texts = [run("--help", module=module).out]
    for subcommand in re.findall(r"^    (\w+)  ", texts[0], re.M):
        texts.append(run(subcommand, "--help", module=module).out)
        assert re.search(r"^(Add|Allow|Count|Make|Print|Remove|Write) ", texts[-1], re.M)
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
    assert len(named) > 20
    for name in named:
        assert any(file.endswith(f"/{name}") for file in files), name
