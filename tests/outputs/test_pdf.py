"""A PDF, as poppler shows it, is the picture that the PNG is."""

import io
import shutil
import subprocess

import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from matplotlib.image import imread
from pypdf import PdfReader
from scipy.ndimage import uniform_filter

import treeviz as tv

LABELS = ["纹理", "清晰", "好瓜", "office AVATAR", "模糊", "Việt q\u0323\u0301", "شجرة"]
TREE = {LABELS[0]: {LABELS[1]: LABELS[2], LABELS[3]: LABELS[4], LABELS[5]: LABELS[6]}}


def output(*command, given=None):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    done = subprocess.run(command, input=given, capture_output=True, check=True)
    assert not done.stderr
    return done.stdout


def greys(png):
    return uniform_filter(imread(io.BytesIO(png))[..., :3].mean(axis=2), 9)


def assert_alike(picture):
    pdf, ours = picture.to_bytes("pdf"), greys(picture.to_bytes("png", dpi=288))
    theirs = greys(output("pdftoppm", "-r", "288", "-png", "-", given=pdf))
    assert theirs.shape == ours.shape
    assert np.abs(theirs - ours).max() < 0.25


def song():
    """A font whose numbers for its glyphs are not their positions."""
    return output("kpsewhich", "FandolSong-Regular.otf").decode().strip()


@pytest.mark.parametrize("style", ["cards", "classic", "table"])
def test_it_looks_as_the_png_does(style):
    assert_alike(tv.draw(TREE, style=style))


def test_charts_and_dashes_look_as_in_the_png():
    X = np.random.default_rng(0).normal(size=(200, 2))
    model = tv.TreeClassifier(max_depth=2).fit(X, y := X.sum(axis=1) > 0)
    assert_alike(tv.draw(model, X, y, row=0, theme="dark"))


def test_a_users_own_font_keeps_its_glyphs():
    assert_alike(tv.draw(TREE, font=song()))


def test_a_font_that_cannot_be_embedded_is_traced(tmp_path):
    pen, font = T2CharStringPen(None, None, CFF2=True), FontBuilder(1000, isTTF=False)
    pen.moveTo((100, 0))
    pen.lineTo((900, 0))
    pen.curveTo((900, 400), (600, 800), (100, 800))
    pen.closePath()
    font.setupGlyphOrder(names := [".notdef", "sail"])
    font.setupCharacterMap(dict.fromkeys(map(ord, "好瓜A"), "sail"))
    font.setupCFF2({name: pen.getCharString() for name in names})
    font.setupHorizontalMetrics(dict.fromkeys(names, (1000, 100)))
    font.setupHorizontalHeader()
    font.save(tmp_path / "variable.otf")
    assert_alike(tv.draw(TREE, font=str(tmp_path / "variable.otf")))


def test_its_text_is_found_once_and_its_fonts_are_real():
    pdf = tv.draw(TREE).to_bytes("pdf")
    text = output("pdftotext", "-", "-", given=pdf).decode()
    assert [text.count(label) for label in (*LABELS[:2], LABELS[3])] == [1] * 3
    fonts = output("pdffonts", "-", given=pdf).decode().splitlines()[2:]
    assert fonts and all("CID" in line and "yes yes yes" in line for line in fonts)


def test_a_page_past_the_formats_limit_has_larger_units():
    picture = tv.draw({"f": {str(at): at for at in range(400)}}, max_leaves=None)
    (page,) = PdfReader(io.BytesIO(picture.to_bytes("pdf")), strict=True).pages
    assert max(page.mediabox) <= 14_400 < 0.75 * max(picture.scene[:2])
    assert page.mediabox.width * page.user_unit == pytest.approx(0.75 * picture.scene.width)
