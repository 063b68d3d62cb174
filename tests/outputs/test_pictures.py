"""Each format, read back by an outside program."""

import base64
import html
import io
import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from fontTools.ttLib import TTFont
from PIL import Image
from pypdf import PdfReader

import treeviz as tv
from tests.pictures import AWKWARD, awkward_tree, iris, noise, svg_words, words
from treeviz.drawing.colors import channels
from treeviz.drawing.fonts import bundled
from treeviz.drawing.scene import Box
from treeviz.drawing.typesetting import typesetter


def image(picture, **settings):
    return Image.open(io.BytesIO(picture.to_bytes("png", **settings)))


def check_every_name_thrice(texts):
    assert {name: texts.count(name) for name in AWKWARD} == dict.fromkeys(AWKWARD, 3)


def test_names_show_as_typed_in_svg_text_and_mermaid():
    picture = tv.draw(awkward_tree())
    check_every_name_thrice(svg_words(picture.to_svg()))
    check_every_name_thrice(re.findall(r"(?:─ |→ )(.+?)(?= →|\?|$)", picture.to_text(), re.M))
    labels = re.findall(r'(?:\("<b>|\|")([^"<>]+)(?:</b>"\)|"\|)', picture.to_mermaid())
    check_every_name_thrice([html.unescape(re.sub(r"#(\d+);", r"&#\1;", one)) for one in labels])


def test_a_chart_past_mermaids_limits_is_refused():
    def chart(n_leaves, title="a"):
        tree = {"k": {f"{at}": at % 2 for at in range(n_leaves)}}
        return tv.draw(tree, max_leaves=None, title=title).to_mermaid()

    assert len(re.findall("-->|~~~", chart(499))) == 500
    with pytest.raises(tv.OutputError, match=r"501 edges.*maxEdges"):
        chart(500)
    room = 50_000 - len(chart(2))
    assert len(chart(2, "a" * (room + 1))) == 50_000
    with pytest.raises(tv.OutputError, match=r"50,001 characters.*maxTextSize"):
        chart(2, "a" * room + "😀")


def test_names_show_as_typed_through_dot(program):
    program("dot")
    svg = tv.draw(awkward_tree()).to_bytes("svg", engine="graphviz")
    check_every_name_thrice([text.strip() for text in svg_words(svg)])


def test_pdf_text_can_be_searched():
    (page,) = PdfReader(io.BytesIO(tv.draw(awkward_tree()).to_bytes("pdf"))).pages
    text = page.extract_text()
    assert all(name in text for name in AWKWARD if name.isascii())
    assert "纹理清晰" in text


def test_svg_embeds_every_character_and_no_ids():
    picture = tv.draw(awkward_tree())
    svg = picture.to_svg()
    fonts = [
        TTFont(io.BytesIO(base64.b64decode(data))) for data in re.findall(r"base64,([^)]+)", svg)
    ]
    embedded = {chr(code) for font in fonts for code in font.getBestCmap()}
    assert embedded >= set("".join(words(picture.scene)))
    assert len(svg) < 120_000
    assert " id=" not in svg and "class=" not in svg
    family = re.compile(r"font-family:([^;]+)")
    assert not set(family.findall(svg)) & set(family.findall(tv.draw(iris()[0]).to_svg()))


def test_png_is_sized_by_its_content_and_painted_as_the_scene_says():
    picture = tv.draw(iris()[0])
    scene, png = picture.scene, image(picture)
    assert png.size == (2 * scene.width, 2 * scene.height)
    assert png.info["dpi"] == pytest.approx((192, 192), abs=0.1)
    cards = [(x, y, part) for x, y, part in scene.parts[1:-1] if part.height > 40]
    assert len(cards) == 5
    for x, y, part in cards:
        assert isinstance(part.marks[0], Box)
        pixel = png.getpixel((2 * (x + 5), 2 * (y + part.height // 2)))
        assert np.array(pixel[:3]) / 255 == pytest.approx(channels(part.marks[0].fill))


def test_png_has_a_glyph_of_its_own_for_each_chinese_character(caplog):
    assert len({image(tv.draw({"f": {"a": name, "b": name}})).tobytes() for name in "纹理清"}) == 3
    assert not caplog.records


def test_a_png_past_the_limit_is_refused_and_the_old_file_kept(tmp_path):
    path = tmp_path / "tree.png"
    path.write_text("old")
    with pytest.raises(tv.OutputError, match=r"SVG or PDF, fold"):
        tv.draw(noise()[0], max_leaves=None).save(path)
    assert path.read_text() == "old" and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("style", ["cards", "classic", "flow"])
@pytest.mark.parametrize(
    ("suffix", "start"),
    [
        ("PNG", b"\x89PNG"),
        ("svg", b"<svg"),
        ("pdf", b"%PDF"),
        ("dot", b"digraph"),
        ("mmd", b"flow"),
        ("pptx", b"PK"),
        ("tex", b"% Drawn"),
        ("txt", b"Class"),
    ],
)
def test_saving_needs_no_program_and_repeats_its_bytes(style, suffix, start, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        tv.draw(iris()[0], style=style).save(path)
    assert paths[0].read_bytes().startswith(start)
    assert paths[0].read_bytes() == paths[1].read_bytes()


@pytest.mark.parametrize("style", ["cards", "classic", "flow"])
def test_a_lone_leaf_draws(style):
    assert "7" in " ".join(svg_words(tv.draw(7, style=style).to_svg()))


def test_drawing_from_several_threads():
    jobs = [(tree, kind) for tree in (awkward_tree(), iris()[0]) for kind in ("png", "svg", "pdf")]

    def make(job):
        return tv.draw(job[0]).to_bytes(job[1], dpi=50)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(make, 2 * jobs)) == 2 * [*map(make, jobs)]


def test_a_font_file_sets_every_text():
    path = bundled(False)[2].path
    svg = tv.draw(iris()[0], font=path).to_svg()
    (data,) = re.findall(r"base64,([^)]+)", svg)
    assert TTFont(io.BytesIO(base64.b64decode(data)))["name"].getDebugName(1) == "DejaVu Sans"


@pytest.mark.parametrize("orientation", ["top-down", "left-right"])
def test_dot_keeps_children_in_order(orientation, program):
    source = tv.draw(noise(120)[0], orientation=orientation).to_dot()
    graph = json.loads(subprocess.check_output([program("dot"), "-Tjson0"], input=source.encode()))
    places = [[float(part) for part in node["pos"].split(",")] for node in graph["objects"]]
    across = [x if orientation == "top-down" else -y for x, y in places]
    children = {}
    for edge in graph["edges"]:
        children.setdefault(edge["tail"], []).append(edge["head"])
    assert all(across[min(pair)] < across[max(pair)] for pair in children.values())


def test_dot_survives_long_and_unprintable_names(program):
    program("dot")
    names = tuple(f"类别\\{at}" for at in range(4000))
    picture = tv.draw({"a\0b" * 300: {names: "", "other": " "}}, max_leaves=None)
    assert any("4,000" in text for text in svg_words(picture.to_bytes("svg", engine="graphviz")))


def test_dot_never_shrinks_a_png_in_silence(program):
    program("dot")
    picture = tv.draw({"f": {f"value {at}": at for at in range(60)}}, max_leaves=None)
    with pytest.raises(tv.OutputError, match="32,767"):
        picture.to_bytes("png", engine="graphviz", dpi=800)


def test_without_dot_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(tv.OutputError, match="install graphviz"):
        tv.draw(iris()[0]).to_bytes("png", engine="graphviz")


def test_saving_wrongly_is_explained(tmp_path):
    picture = tv.draw(iris()[0])
    with pytest.raises(tv.OutputError, match=r"\.png, \.svg"):
        picture.save(tmp_path / "tree.jpg")
    with pytest.raises(tv.OutputError, match="folder that exists"):
        picture.save(tmp_path / "absent" / "tree.svg")
    with pytest.raises(tv.OptionError, match="dpi"):
        picture.save(tmp_path / "tree.png", dpi=0)


USERS_SETTINGS = {
    "pdf.use14corefonts": True, "text.usetex": True, "pdf.fonttype": 42, "pdf.compression": 0,
    "savefig.bbox": "tight", "savefig.transparent": True, "savefig.facecolor": "red",
    "figure.autolayout": True, "figure.frameon": False, "figure.dpi": 33, "font.style": "italic",
    "path.sketch": (5, 50, 2), "path.simplify_threshold": 1, "path.snap": False,
    "text.hinting": "none", "text.antialiased": False, "lines.scale_dashes": False,
}  # fmt: skip


@pytest.mark.parametrize("kind", ["png", "pdf", "svg"])
@pytest.mark.parametrize("font", [None, "DejaVu Serif"])
def test_the_users_matplotlib_settings_stay_out_and_stay_set(kind, font):
    with matplotlib.rc_context(USERS_SETTINGS):
        before = dict(matplotlib.rcParams)
        styled = tv.draw(*iris(), font=font, title="鸢尾花").to_bytes(kind)
        assert dict(matplotlib.rcParams) == before
    typesetter.cache_clear()
    assert styled == tv.draw(*iris(), font=font, title="鸢尾花").to_bytes(kind)


@pytest.mark.parametrize(
    "make",
    [
        lambda tree: tv.draw(tree).to_bytes("png"),
        lambda tree: tv.draw(tree).to_bytes("pdf"),
        lambda tree: tv.draw(tree).to_svg(),
        lambda tree: tv.draw(tree).to_html(),
        lambda tree: tv.plot_tree(tree).figure.canvas.draw(),
        lambda tree: tv.plot_tree(tree, style="classic"),
    ],
)
def test_text_that_no_font_has_is_reported_every_time(make):
    for _ in range(2):
        with pytest.warns(UserWarning, match=r"can show .*U\+10FFFD.*--font"):
            make({"f": {"a": "x\U0010fffd", "b": "y"}})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["png", "pdf", "svg", "html"])
def test_characters_that_show_nothing_need_no_font(kind):
    assert tv.draw({"f": {"a\u200d\u3000b": "❤\ufe0f", "e\u0301": "葛\U000e0100"}}).to_bytes(kind)


@pytest.mark.parametrize(
    ("name", "language", "asked"),
    [
        ("warm", "en", "warm?"),
        ("warm?", "en", "warm?"),
        ("热吗？", "en", "热吗？"),
        ("热", "zh", "热？"),
    ],
)
def test_text_gives_a_question_one_mark(name, language, asked):
    assert asked in tv.draw({name: {"a": "x", "b": "y"}}, language=language).to_text().splitlines()


def test_a_description_joins_its_lines_as_its_language_does():
    picture = tv.draw({"a": {1: 1, 2: 2}}, style="flow", title="等等。。", language="zh")
    assert picture.scene.description.startswith("等等。。；")
