from hypothesis import given

from tests.pictures import names
from treeviz.drawing.fonts import bundled
from treeviz.drawing.typesetting import printable, typesetter

SETTER = typesetter(None, False)


def glyphs(text):
    return [info.codepoint for run in SETTER.runs(text) for info in run.shaped().glyph_infos]


def test_the_bundled_fonts_cover_the_main_scripts():
    text = "纹理 繁體 ひらがな 한국어 Привет Ελλάδα مرحبا שלום ≤≥≠→…▼"
    assert {run.face for run in SETTER.runs(text)} <= set(bundled(False))
    assert 0 not in glyphs(text)


def test_arabic_is_joined_and_runs_from_the_right():
    assert set(glyphs("ببب")).isdisjoint(glyphs("ب"))
    assert glyphs("אב") == glyphs("ב") + glyphs("א")
    assert [run.text for run in SETTER.runs("a אב 12")] == ["a 12 ", "אב"]


@given(names)
def test_wrapping_fits_and_loses_nothing(text):
    lines = SETTER.wrap(text, 8, most=100)
    assert all(SETTER.width(line) <= 8 for line in lines)
    assert "".join("".join(lines).split()) == "".join(text.split())


def test_lines_break_where_readers_expect():
    assert SETTER.wrap("petal_length_cm", 6) == ["petal_length_", "cm"]
    assert SETTER.wrap("纹理清晰，密度", 4) == ["纹理清", "晰，密度"]


def test_endless_text_ends_in_an_ellipsis():
    lines = SETTER.wrap("word " * 100_000, 10)
    assert len(lines) == 12 and lines[-1].endswith("…")


def test_control_characters_are_made_harmless():
    assert printable("a\0\x1b[0m\ud800\tb\nc") == "a\ufffd\ufffd[0m\ufffd b\nc"


def test_a_character_that_no_font_has_is_no_box():
    assert glyphs("a\U0010fffd") == glyphs("a\ufffd")
    assert 0 not in glyphs("a\u20d7")  # a mark that the letter's own font lacks
