"""The layout of src/, and the project as one zipapp."""

import ast
import gzip
import json
import re
import sys

import pytest

from helpers import PROJECT, SRC, finished, iso_time, jsonl, post, run, save, v1, v2

LAYERS = ["average_degree", "tweet_reader", "tweet_tools"]  # Each may import those before it.
OURS = {path.stem for path in SRC.iterdir()}


def imported_by(node):
    for each in ast.walk(node):
        if isinstance(each, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in each.names)
        elif isinstance(each, ast.ImportFrom):
            yield each.module.partition(".")[0]


@pytest.mark.parametrize("path", sorted(SRC.rglob("*.py")), ids=lambda p: str(p.relative_to(SRC)))
def test_imports_point_one_way(path):
    layer = path.relative_to(SRC).parts[0].removesuffix(".py")
    allowed = LAYERS[: LAYERS.index(layer) + 1] if layer in LAYERS else LAYERS
    for statement in ast.parse(path.read_text()).body:
        reaches_up = getattr(statement, "name", "") in ("main", "__getattr__")
        if not (layer == "average_degree" and reaches_up):
            assert OURS.intersection(imported_by(statement)) <= set(allowed)


READER = SRC / "tweet_reader"
ROOMS = """system model files columns.column_names columns.convert columns.guess columns.read
    formats.base formats.api formats.tables formats.not_tweets detect parallel reader""".split()


def floor_of(module):
    """Return the place in `ROOMS` of a module such as `tweet_reader.files.zips`."""
    (room,) = [room for room in ROOMS if f"{module}.".startswith(f"tweet_reader.{room}.")]
    return ROOMS.index(room)


def modules_imported_by(path):
    """Yield all imports, also those inside functions and those that only mypy follows."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    "path", sorted(READER.rglob("*.py")), ids=lambda p: str(p.relative_to(SRC))
)
def test_each_part_of_the_reader_imports_only_those_below_it(path):
    own_name = ".".join(path.relative_to(SRC).with_suffix("").parts)
    for name in modules_imported_by(path):
        if name.startswith("tweet_reader"):
            assert floor_of(name) <= floor_of(own_name), name


def test_reading_needs_no_networkx(tmp_path):
    code = """if True:
        import sys
        sys.modules["networkx"] = None
        from average_degree import Reader
        with Reader(sys.argv[1:]) as reader:
            print(sum(map(len, reader)))"""
    sources = save(tmp_path / "json", v1(0)), save(tmp_path / "csv", b"date,text", b"2016-03-24,x")
    assert finished([sys.executable, "-c", code, *sources], cwd=SRC).out == "2\n"


@pytest.fixture(scope="module")
def zipapp(networkx_python, tmp_path_factory):
    path = tmp_path_factory.mktemp("zipapp") / "degree.pyz"
    words = [sys.executable, "-m", "zipapp", "src", "-m", "average_degree:main", "-o", path]
    finished(words, cwd=PROJECT)
    return lambda *args, **how: finished([networkx_python, path, *args], cwd=path.parent, **how)


FORMS = {
    "stream": jsonl(v1(0, "a b"), v1(1, "b c")),
    "v2 page": jsonl({"data": [v2(1, "b c"), v2(0, "a b")]}),
    "gzip": gzip.compress(jsonl(post(0, "a b"), post(1, "b c"))),
    "csv": f"date,text\n{iso_time(1)},#b #c\n{iso_time(0)},#a #b\n".encode(),
    "another tool's": json.dumps(
        [{"date": iso_time(0), "content": "#a #b"}, {"date": iso_time(1), "content": "#b #c"}]
    ).encode(),
}


@pytest.mark.parametrize("name", FORMS)
def test_zipapp_reads_any_format_with_only_networkx(name, zipapp):
    assert zipapp("-", "-", input=FORMS[name]).out == "1.00\n1.33\n"


def test_zipapp_has_the_options_and_the_workers(zipapp, tmp_path):
    source = save(tmp_path / "in", *[v1(0, "a b", text="x" * 2**20)] * 10)
    done = zipapp(source, "-", "--every", "1m", "--jobs", "2")
    assert done.out.endswith("17:51:00Z,2,1,1.00\n") and "tweets: 10" in done.err


def test_zipapp_exits_with_1_on_failure(zipapp):
    assert "nowhere" in zipapp("nowhere", "out", status=1).err
    assert "no tweets" in zipapp("-", "-", input=b"hello\n", status=1).err
    assert "pip install pyarrow" in zipapp("-", "-", input=b"PAR1", status=1).err


@pytest.mark.parametrize("module", sorted(path.stem for path in SRC.glob("*.py")))
def test_each_command_has_the_packages_version(module):
    settings = (PROJECT / "pyproject.toml").read_text()
    name, version = re.findall(r'^(?:name|version) = "(.*)"', settings, re.M)
    assert run("--version", module=module).out == f"{name} {version}\n"
