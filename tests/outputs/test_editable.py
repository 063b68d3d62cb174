"""Slides, TikZ and graphs, as LibreOffice, LaTeX and dot make them."""

import io
import json
import math
import subprocess
import xml.etree.ElementTree as ET
from functools import cache, partial

import pytest
from hypothesis import given, settings
from pptx import Presentation
from pptx.enum.shapes import MSO_SHAPE_TYPE
from sklearn.datasets import load_diabetes
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.pictures import dict_trees, iris, noise, words
from treeviz.drawing.scene import Text
from treeviz.outputs.tikz import escaped
from treeviz.words.language import language_named

MELONS = {"纹理": {"清晰": {"根蒂": {"蜷缩": "好瓜", "硬挺 R&D": "坏瓜"}}, "模糊": "坏瓜"}}
SPECIAL = ["R&D 50%", "#1 {x}", "$5 to $10", "\\input{x}", "a--b", "x<y|z>w", "^^M ~", "α ≠ 2"]
PICTURES = {
    "charts": partial(tv.draw, *iris(2), row=70, style="cards"),
    "sideways": partial(tv.draw, noise(300)[0], max_leaves=4, orientation="lr", theme="dark"),
    "table": lambda **size: tv.draw(full_tree(), style="table", **size),
    "chinese": partial(tv.draw, MELONS),
    "classic": partial(tv.draw, MELONS, style="classic"),
    "special": partial(tv.draw, {"WWWW MMMM illicit": {name: name for name in SPECIAL}}),
}


def full_tree():
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    return DecisionTreeRegressor(max_depth=4, random_state=0).fit(X[:300], y[:300])


@cache
def picture(name):
    return PICTURES[name]()


def call(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr


def printed(pdf):
    """Each word of each page, with its left, its middle's height and its right, in points."""
    call("pdftotext", "-bbox", pdf.name, folder=pdf.parent)
    pages = []
    for page in ET.parse(pdf.with_suffix(".html")).iterfind(".//{*}page"):
        boxes = ((word.text, *map(float, word.attrib.values())) for word in page)
        pages.append([(text, x0, (y0 + y1) / 2, x1) for text, x0, y0, x1, y1 in boxes])
    return pages


def letters(texts):
    return sorted("".join("".join(texts).split()))


def inside(found, left, top, width, height):
    return [
        text
        for text, x0, y, x1 in found
        if left - 0.5 <= x0 and x1 <= left + width + 0.5 and top <= y <= top + height
    ]


def shapes_in(holder):
    for shape in holder.shapes:
        yield from shapes_in(shape) if shape.shape_type == MSO_SHAPE_TYPE.GROUP else [shape]


def slide_of(drawn):
    deck = Presentation(io.BytesIO(drawn.to_bytes("pptx")))
    (slide,) = deck.slides
    return deck, {shape.shape_id: shape for shape in shapes_in(slide)}


def glued(shapes):
    """Each connector's element, with the shape and the site at each of its ends."""
    for shape in shapes.values():
        if ends := shape.element.xpath(".//a:stCxn | .//a:endCxn"):
            yield shape.element, [(shapes[int(e.get("id"))], int(e.get("idx"))) for e in ends]


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slides")
    for name in PICTURES:
        picture(name).save(folder / f"{name}.pptx")
    office = "soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--convert-to"
    call(*office, "pdf", *(f"{name}.pptx" for name in PICTURES), folder=folder)
    call(*office, "fodp", "chinese.pptx", "table.pptx", folder=folder)
    return folder


@pytest.mark.xdist_group("office")
@pytest.mark.parametrize("name", PICTURES)
def test_libreoffice_keeps_each_text_in_its_shape(name, rendered):
    (found,), (_, shapes) = printed(rendered / f"{name}.pdf"), slide_of(picture(name))
    worded = [own for own in shapes.values() if own.has_text_frame and own.text_frame.text]
    assert letters(text for text, *_ in found) == letters(own.text_frame.text for own in worded)
    for shape in worded:
        box = (length / 12700 for length in (shape.left, shape.top, shape.width, shape.height))
        held = "".join(inside(found, *box))
        assert all(word in held for word in shape.text_frame.text.split())
    # No line has wrapped or strayed: each lies at the height at which the scene has it.
    scene = PICTURES[name](size="slide").scene
    for _, top, part in scene.parts:
        for line in (mark for mark in part.marks if isinstance(mark, Text)):
            middle = 0.75 * (top + line.y - line.size / 3)
            level = "".join(text for text, _, y, _ in found if abs(y - middle) < line.size / 4)
            assert all(word in level for word in line.text.split())


@pytest.mark.xdist_group("office")
def test_libreoffice_takes_the_connectors_as_glued(rendered):
    page = ET.parse(rendered / "chinese.fodp")
    draw = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
    names = {own.get(f"{draw}id"): own.get(f"{draw}name") for own in page.iter()}
    joined = [
        (names[own.attrib[f"{draw}start-shape"]], names[own.attrib[f"{draw}end-shape"]])
        for own in page.iter(f"{draw}connector")
    ]
    expected = [("纹理", "根蒂"), ("纹理", "坏瓜"), ("根蒂", "好瓜"), ("根蒂", "坏瓜")]
    assert sorted(joined) == sorted(expected)


@pytest.mark.xdist_group("office")
def test_libreoffice_routes_no_connector_in_a_loop(rendered):
    svg = "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}"
    lines = ET.parse(rendered / "table.fodp").findall(".//{*}connector")
    assert len(lines) >= 30
    for line in lines:
        start, end = (float(line.get(svg + name).removesuffix("cm")) for name in ("x1", "x2"))
        assert int(line.get(svg + "viewBox").split()[2]) / 1000 < end - start + 0.05


@pytest.mark.parametrize("name", PICTURES)
def test_a_connector_is_drawn_between_the_sites_that_it_is_glued_to(name):
    """PowerPoint paints the stored geometry, and looks at the glue only when a card moves."""
    connectors = list(glued(slide_of(picture(name))[1]))
    assert connectors
    for line, ends in connectors:
        turn = math.radians(line.rot)
        for sign, (card, site) in zip((-1, 1), ends, strict=True):
            x = sign * line.cx / 2 * (-1 if line.flipH else 1)
            y = sign * line.cy / 2 * (-1 if line.flipV else 1)
            drawn = (
                line.x + line.cx / 2 + x * math.cos(turn) - y * math.sin(turn),
                line.y + line.cy / 2 + x * math.sin(turn) + y * math.cos(turn),
            )
            across, down = [(0.5, 0), (0, 0.5), (0.5, 1), (1, 0.5)][site]
            expected = card.left + across * card.width, card.top + down * card.height
            assert drawn == pytest.approx(expected, abs=3)


@given(dict_trees)
@settings(max_examples=10, deadline=None, derandomize=True)
def test_any_tree_lies_on_its_slide_joined_by_connectors_to_one_root(tree):
    deck, shapes = slide_of(tv.draw(tree))
    assert deck.slide_width * 9 == deck.slide_height * 16
    ends = [[card.shape_id for card, _ in ends] for _, ends in glued(shapes)]
    assert len({end for _, end in ends}) == len(ends)
    assert len({start for start, _ in ends} - {end for _, end in ends}) == bool(ends)
    for shape in (own for own in shapes.values() if own.has_text_frame):
        assert 0 <= shape.left <= shape.left + shape.width <= deck.slide_width
        assert 0 <= shape.top <= shape.top + shape.height <= deck.slide_height


def test_a_card_is_one_shape_with_all_its_lines():
    _, shapes = slide_of(tv.draw(iris(1)[0]))
    cards = {card.text_frame.text for _, ends in glued(shapes) for card, _ in ends}
    assert {"petal length (cm)\n150 rows", "setosa\n100% of 50 rows"} < cards


def test_a_large_tree_is_folded_to_ten_points_unless_told_to_stay_whole():
    def smallest(**options):
        shapes = slide_of(tv.draw(noise(300)[0], **options))[1].values()
        return min(int(size) for own in shapes for size in own.element.xpath(".//a:rPr/@sz"))

    assert smallest(max_leaves=None) < 1000 <= smallest()


def compiled(folder, program, packages, names):
    """A page for each picture, whose corner is the page's."""
    for name in names:
        picture(name).save(folder / f"{name}.tex")
    pages = "".join(rf"\shipout\hbox{{\input{{{name}}}}}" for name in names)
    (folder / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage[paperwidth=30in,paperheight=20in]{{geometry}}"
        rf"\usepackage{{{packages}}}\begin{{document}}\hoffset=-1in\voffset=-1in{pages}"
        r"\end{document}"
    )
    call(program, "-interaction=nonstopmode", "-no-shell-escape", "paper.tex", folder=folder)
    assert "Missing character" not in (folder / "paper.log").read_text(errors="replace")
    return dict(zip(names, printed(folder / "paper.pdf"), strict=True))


@pytest.mark.parametrize(
    ("program", "packages", "names"),
    [
        ("xelatex", "ctex,tikz", ["charts", "sideways", "chinese", "classic", "special"]),
        ("pdflatex", "lmodern,tikz", ["charts", "table", "special"]),
    ],
)
def test_latex_keeps_each_text_in_its_card(program, packages, names, tmp_path):
    pages = compiled(tmp_path, program, packages, names)
    for name, found in pages.items():
        for x, y, part in picture(name).scene.parts:
            held = inside(found, *(0.75 * own for own in (x, y, part.width + 4, part.height)))
            wanted = [mark.text for mark in part.marks if isinstance(mark, Text)]
            plain = (
                [c for c in letters(own) if c.isalnum() and c != "ˆ"] for own in (held, wanted)
            )
            assert not wanted or next(plain) == next(plain)
    text = "".join(word for word, *_ in pages["special"])
    assert all(name.replace(" ", "") in text for name in SPECIAL[:6])
    assert set(SPECIAL) <= set(words(picture("special").scene))


def test_every_sign_of_the_catalogue_compiles(tmp_path):
    entries = language_named("en").entries
    said = "".join("".join(entries[key]) for key in entries if not key.startswith("viewer."))
    signs = escaped(" ".join(sorted({sign for sign in said + "₂≤≥" if not sign.isascii()})))
    (tmp_path / "signs.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{lmodern}}\begin{{document}}{signs}\end{{document}}",
        "utf-8",
    )
    for program in "pdflatex", "xelatex":
        call(program, "-interaction=nonstopmode", "signs.tex", folder=tmp_path)
        assert "Missing character" not in (tmp_path / "signs.log").read_text(errors="replace")


def test_tex_refuses_what_it_could_not_place():
    with pytest.raises(tv.OutputError, match="TeX cannot place"):
        tv.draw(noise()[0], max_leaves=None).to_tikz()


def laid_out(source):
    done = subprocess.run(["dot", "-Tjson0"], input=source, capture_output=True, encoding="utf-8")
    return json.loads(done.stdout)


def test_the_digraph_is_the_dot_file_and_yields_to_changes():
    graph = picture("special").to_graphviz()
    assert laid_out(graph.source) == laid_out(picture("special").to_dot())
    graph.graph_attr["rankdir"], graph.node_attr["shape"] = "LR", "ellipse"
    graph.node("1", fillcolor="gold")
    changed = laid_out(graph.source)
    assert changed["rankdir"] == "LR"
    assert [changed["objects"][1][key] for key in ("shape", "fillcolor")] == ["ellipse", "gold"]
