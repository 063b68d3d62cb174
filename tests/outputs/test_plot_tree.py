import io
import pickle
from itertools import combinations

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager, get_font
from matplotlib.patches import BoxStyle
from matplotlib.text import Annotation
from pypdf import PdfReader

import treeviz as tv
from tests.pictures import AWKWARD, awkward_tree, iris, noise, words
from treeviz.drawing.colors import contrast
from treeviz.drawing.fonts import bundled
from treeviz.drawing.typesetting import DETAIL
from treeviz.outputs.mpl.axes import SMALLEST_TEXT
from treeviz.outputs.mpl.text import font_of

FISH = {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}


def scene_of(ax):
    return ax.artists[0].scene


def users_fonts():
    return [font for font in fontManager.ttflist if not font.name.startswith("treeviz ")]


def pixels(figure):
    figure.canvas.draw()
    return np.array(figure.canvas.buffer_rgba())


@pytest.mark.parametrize("style", ["cards", "classic", "flow"])
def test_it_paints_inside_its_axes_and_touches_nothing_global(style):
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 5))
    left.set_axis_off(), right.set_axis_off()
    before = dict(matplotlib.rcParams), users_fonts(), plt.get_fignums()
    assert tv.plot_tree(iris()[0], ax=left, style=style) is left
    ink = (pixels(figure) < 255).any(axis=(0, 2))
    assert ink[:500].any() and not ink[500:].any()
    assert (dict(matplotlib.rcParams), users_fonts(), plt.get_fignums()) == before
    assert plt.gca() is right


@pytest.mark.parametrize("orientation", ["top-down", "left-right"])
def test_a_small_axes_folds_further_than_a_large_one(orientation):
    shown = []
    for inches in 5, 14:
        ax = tv.plot_tree(noise()[0], Figure((inches, inches)).subplots(), orientation=orientation)
        (x0, _), (x1, _) = ax.transData.transform([(0, 0), (DETAIL.size, 0)])
        assert (x1 - x0) * 72 / ax.figure.dpi >= SMALLEST_TEXT
        shown.append(len(scene_of(ax).parts))
    assert 6 < shown[0] < shown[1]


def test_a_tiny_axes_still_gets_a_picture():
    model, X, _ = noise()
    assert "x" in " ".join(
        words(scene_of(tv.plot_tree(model, Figure((1, 1)).subplots(), row=X[0])))
    )


def test_max_leaves_is_obeyed():
    ax = tv.plot_tree(noise(100)[0], Figure((3, 3)).subplots(), max_leaves=None)
    assert not any("more leaves" in text for text in words(scene_of(ax)))


def test_it_follows_a_dark_style():
    with plt.style.context("dark_background"):
        scene = scene_of(tv.plot_tree(iris()[0]))
    assert scene.background == "#000000"
    assert contrast(scene.parts[-1].part.marks[0].color, "#000000") > 7


def test_text_is_real_in_a_users_pdf():
    file = io.BytesIO()
    tv.plot_tree(iris()[0]).figure.savefig(file, format="pdf")
    assert "versicolor" in PdfReader(file).pages[0].extract_text()


def test_classic_is_made_of_annotations():
    ax = tv.plot_tree(FISH, style="classic")
    assert all(isinstance(text, Annotation) for text in ax.texts)
    shapes = {text.get_text(): text.get_bbox_patch().get_boxstyle() for text in ax.texts}
    assert set(shapes) == {"no surfacing", "flippers", "no", "yes", "0", "1"}
    assert isinstance(shapes["flippers"], BoxStyle.Sawtooth)
    assert isinstance(shapes["yes"], BoxStyle.Round)
    assert sum(text.arrow_patch is not None for text in ax.texts) == 4
    before = pixels(ax.figure)
    ax.texts[0].get_bbox_patch().set_facecolor("gold")
    assert (pixels(ax.figure) != before).any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("orientation", ["top-down", "left-right"])
def test_classic_keeps_names_literal_and_apart(orientation):
    ax = tv.plot_tree(awkward_tree(), style="classic", orientation=orientation)
    ax.figure.canvas.draw()
    assert {text.get_text() for text in ax.texts} >= set(AWKWARD)
    assert not any(text.get_parse_math() for text in ax.texts)
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_classic_keeps_its_heading_in_a_pdf():
    file = io.BytesIO()
    tv.plot_tree(FISH, style="classic", title="Mine").figure.savefig(file, format="pdf")
    assert "Mine" in PdfReader(file).pages[0].extract_text()


def test_an_empty_current_figure_is_used():
    figure = plt.figure(figsize=(12, 8))
    assert tv.plot_tree(FISH).figure is figure
    assert tv.plot_tree(FISH).figure is not figure


def test_ax_must_be_one_axes():
    with pytest.raises(tv.OptionError, match=r"axes\[0\]"):
        tv.plot_tree(FISH, plt.subplots(1, 2)[1])


def test_a_flow_keeps_its_text_readable():
    ax = tv.plot_tree(noise()[0], Figure().subplots(), style="flow")
    (x0, _), (x1, _) = ax.transData.transform([(0, 0), (DETAIL.size, 0)])
    assert (x1 - x0) * 72 / ax.figure.dpi >= SMALLEST_TEXT


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("kind", ["png", "pdf", "svg"])
def test_a_title_that_the_user_sets_shows_chinese(kind, caplog):
    ax = tv.plot_tree(FISH, Figure(layout="constrained").subplots())
    ax.set_axis_on()
    ax.set_title("决策树", fontweight="bold")
    ax.set_title("左", loc="left")
    ax.set(xlabel="密度", ylabel="含糖率")
    ax.set_xticks([0, 50, 100], ["低", "中", "高"])
    pickle.loads(pickle.dumps(ax.figure)).savefig(io.BytesIO(), format=kind)
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_a_latin_title_keeps_the_users_font():
    with matplotlib.rc_context({"font.family": "serif"}):
        ours, plain = tv.plot_tree(FISH, plt.subplots()[1]), plt.subplots()[1]
        titles = [ax.set_title("A decision tree", fontweight="bold") for ax in (ours, plain)]
    assert titles[0].get_window_extent().size == pytest.approx(titles[1].get_window_extent().size)


def test_han_characters_take_their_simplified_chinese_forms():
    font = get_font(findfont(font_of(bundled(False)[1], size=10)))
    assert font.family_name == "Noto Sans CJK SC"


def test_core_fonts_do_not_replace_chinese_in_a_users_pdf():
    file = io.BytesIO()
    with matplotlib.rc_context({"pdf.use14corefonts": True}):
        tv.plot_tree({"纹理": {"清晰": "好瓜", "模糊": "坏瓜"}}).figure.savefig(file, format="pdf")
    assert "??" not in PdfReader(file).pages[0].extract_text()
