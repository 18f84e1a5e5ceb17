"""`degree_plot.figure`, and what a small picture shows, measured on the figure itself."""

import io
import random
import re
from itertools import combinations

import matplotlib
import pandas
import pytest
from matplotlib.text import Text

from average_degree import Failure
from degree_plot import figure
from hashtag_trends import tweets
from helpers import by, jsonl, run, save, v1

DAY = 86400


def talk(starts, burst):
    """Return a short session of long hashtags from each start, and news during one of them."""
    rng = random.Random(1)
    topics = [[f"{name}{n}WithALongName" for n in range(5)] for name in "ABCDEF"]
    records = []
    for start in starts:
        for n in range(400 if start == burst else 150):
            news = ["quake", "help"] if start == burst and n > 100 else []
            tags = rng.sample(rng.choice(topics), 2) + news
            records.append(by(rng.randrange(1, 900), start + 3 * n, tags))
    return records


INPUTS = {
    "one evening": (talk(range(0, 18000, 1200), burst=8400), "20m"),
    "briefly each day": (talk([n * DAY for n in range(20) if not 11 < n < 15], 8 * DAY), "1d"),
    "cut twice": (talk([0, 30 * DAY, 60 * DAY], burst=30 * DAY), "2m"),
}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("talks")
    return {name: save(folder / name, *records) for name, (records, _) in INPUTS.items()}


def drawn_texts(picture, monkeypatch):
    """Return each text that is really drawn, with its box."""
    found = []
    draw = Text.draw

    def noting(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            found.append((text, Text.get_window_extent(text, renderer)))

    with monkeypatch.context() as patch:
        patch.setattr(Text, "draw", noting)
        picture.canvas.draw()
    return found


def panels_of(picture):
    return list(dict.fromkeys(axes.get_gid().partition("-")[0] for axes in picture.axes))


def parts_of(picture, panel):
    (axes,) = [axes for axes in picture.axes if axes.get_gid() == f"{panel}-panel-1"]
    return {part.get_gid(): part for part in axes.get_children()}


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize(
    "size, panels",
    [(None, ()), ("5x6", ()), ("3.3x4", "volume,degree"), ("3.3x4", "graph"), ("7x2.5", "degree")],
)
def test_texts_are_legible_and_hide_nothing(name, size, panels, sources, monkeypatch):
    _, window = INPUTS[name]
    options = {"size": size, "panels": panels, "timezone": "America/Argentina/Buenos_Aires"}
    picture = figure(sources[name], window=window, **options)
    assert panels_of(picture) == (panels or "volume,degree,topics,graph").split(",")
    texts = drawn_texts(picture, monkeypatch)
    assert len(texts) > 8 and min(text.get_fontsize() for text, _ in texts) >= 7
    for text, box in texts:
        assert all(picture.bbox.padded(1).contains(*corner) for corner in box.corners()), text
    for (one, box), (other, other_box) in combinations(texts, 2):
        assert not box.padded(-1).overlaps(other_box.padded(-1)), (one, other)
    for axes in picture.axes:
        if not axes.get_gid().startswith("graph"):
            _, highest = axes.transData.transform((0, highest_in(axes)))
            assert all(label.get_window_extent().y0 >= highest for label in axes.texts)


def highest_in(axes):
    curves = [line.get_ydata() for line in axes.lines if line.get_gid()]
    bars = [each.get_paths()[0].vertices[:, 1] for each in axes.collections]
    names = [each.get_gid() for each in axes.collections]
    curves += [heights for name, heights in zip(names, bars, strict=True) if name == "tweets"]
    return max(pandas.Series(heights).max() for heights in curves)


def test_panels_that_do_not_fit_are_refused_with_some_that_do(sources, tmp_path):
    source = sources["one evening"]
    out = tmp_path / "p.pdf"
    said = run(source, out, "--size", "3.3x4", module="degree_plot", status=1).err
    choices = re.findall(r"(?:give| or) --panels ([a-z,]*[a-z])", said)
    assert set(",".join(choices).split(",")) == {"volume", "degree", "topics", "graph"}
    assert not out.exists()
    for choice in choices:
        assert panels_of(figure(source, size=(3.3, 4), panels=choice)) == choice.split(",")
    with pytest.raises(Failure, match="for any one panel; give a larger --size"):
        figure(source, size="2x2")


def test_pipe_gets_fewer_panels_rather_than_no_picture(tmp_path):
    records, _ = INPUTS["one evening"]
    words = "-", tmp_path / "p.svg", "--size", "3.3x4", "--quiet"
    assert "has only volume,degree" in run(*words, module="degree_plot", input=jsonl(*records)).err
    assert "graph-panel" not in (tmp_path / "p.svg").read_text()


def test_panel_without_data_is_reported(tmp_path):
    source = save(tmp_path / "in", v1(0, "a b"))
    with pytest.warns(UserWarning, match="nothing to draw in the topics panel"):
        assert panels_of(figure(source, panels=["topics", "degree"])) == ["degree"]
    with pytest.raises(Failure, match="choose from volume,degree,graph"):
        figure(source, panels="topics")


def test_gaps_shorter_than_a_window_are_only_in_the_volume(sources):
    picture = figure(sources["briefly each day"], window="1d")
    gaps = {name: parts_of(picture, name)["gaps"] for name in ("volume", "degree", "topics")}
    assert [len(each.get_paths()) for each in gaps.values()] == [16, 1, 1]
    heights = pandas.Series(parts_of(picture, "degree")["degree"].get_ydata())
    assert heights.isna().astype(int).diff().eq(1).sum() == 1


def test_figure_is_the_commands_picture_and_leaves_matplotlib_alone(sources, tmp_path):
    source = sources["one evening"]
    settings = dict(matplotlib.rcParams)
    picture = figure(tweets(source).to_pandas(), exclude="help", at="all", title="T", size=(5, 6))
    options = "--exclude", "help", "--at", "all", "--title", "T", "--size", "5x6"
    run(source, tmp_path / "p.png", *options, module="degree_plot")
    assert picture._repr_png_() == (tmp_path / "p.png").read_bytes()
    picture.savefig(pdf := io.BytesIO(), format="pdf")
    assert b"/Type3" not in pdf.getvalue() and dict(matplotlib.rcParams) == settings


def test_figure_draws_a_saved_table_and_refuses_wrong_keywords(sources, tmp_path):
    source = sources["one evening"]
    run(source, "-o", tmp_path / "t.csv", module="hashtag_trends")
    assert panels_of(figure(tmp_path / "t.csv")) == ["volume", "degree"]
    for wrong in {"size": (1, 1)}, {"panels": "all"}, {"samples": 5}, {"at": "soon"}, {"dpi": 0}:
        with pytest.raises(ValueError):
            figure(source, **wrong)
