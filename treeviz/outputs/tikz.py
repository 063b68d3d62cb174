"""Painting a scene as a TikZ picture, whose text is set in the document's own font."""

import re

from treeviz.drawing.scene import DASHES, Bars, Box, Mark, Part, Scene, Text
from treeviz.drawing.typesetting import typesetter
from treeviz.errors import OutputError

PIXEL = 0.75  # in bp
LONGEST = 21_000  # pixels; TeX has no length over 16,383 points
SPARE = 4  # pixels by which any line may outgrow the width that was measured
# Text is set at 10 points, which every font has, and scaled. The file's scope ends with it.
OPENING = r"""% Drawn by treeviz. \input it where tikz is loaded; for Chinese, load ctex too.
\begingroup
% \tvfit{width}{text} narrows a line that this document's font would carry out of its box.
\def\tvfit#1#2{\resizebox{\ifdim\width>#1 #1\else\width\fi}{\height}{#2}}%
\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%
\begin{tikzpicture}[x=0.75bp, y=-0.75bp, every node/.style={inner sep=0pt, outer sep=0pt,
  font=\fontsize{10}{12}\selectfont}]"""
CLOSING = "\\end{tikzpicture}}%\n\\endgroup\n"
_VERBS = {
    "M": " (%.1f,%.1f)", "L": " -- (%.1f,%.1f)", "Z": " -- cycle",
    "C": " .. controls (%.1f,%.1f) and (%.1f,%.1f) .. (%.1f,%.1f)",
}  # fmt: skip
_ANCHORS = {0: "base west", 0.5: "base", 1: "base east"}
_SIGNS = {
    "≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "−": "-", "±": r"\pm",
    "×": r"\times", "·": r"\cdot", "→": r"\rightarrow", "←": r"\leftarrow", "▼": r"\downarrow",
    "▲": r"\uparrow", "∈": r"\in", "√": r"\surd", "✓": r"\surd", "✗": r"\times", "●": r"\bullet",
    "<": "<", ">": ">", "|": "|", "∞": r"\infty",
}  # fmt: skip
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {sign: rf"\ensuremath{{{name}}}" for sign, name in _SIGNS.items()}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {'"': r"\texttt{\char34}", "`": r"\`{}", "\u00a0": "~", "\ufffd": "?"}
    | {sign: rf"\textsubscript{{{digit}}}" for digit, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")}
)
_GREEK_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_GREEK = dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK_NAMES.split(), strict=True))
# One Greek letter by itself is a symbol, which few text fonts have. Greek words stay text.
_SYMBOL = re.compile(f"(?<![\u0370-\u03ff])[{''.join(_GREEK)}](?![\u0370-\u03ff])")
_WOULD_JOIN = re.compile(r"([-', ])(?=\1)")  # into a dash, a quote or one space


def to_tikz(scene: Scene) -> str:
    if max(scene.width, scene.height) > LONGEST:
        raise OutputError(
            f"The picture is {scene.width:,} × {scene.height:,} pixels, and TeX cannot place more "
            f"than {LONGEST:,} a side. Fold the tree with max_leaves, or save it as PDF."
        )
    colors: dict[str, str] = {}
    page = f"(0,0) rectangle ({scene.width},{scene.height});"
    lines = [rf"\useasboundingbox {page}"]
    if scene.background != "#ffffff":
        lines.append(rf"\fill[{_named(scene.background, colors)}] {page}")
    for x, y, part in scene.parts:
        lines.append(rf"\begin{{scope}}[shift={{({x:.1f},{y:.1f})}}]")
        lines += (f"  {_command(mark, part, scene.font, colors)};" for mark in part.marks)
        lines.append(r"\end{scope}")
    defined = (
        rf"\definecolor{{{name}}}{{HTML}}{{{own[1:7].upper()}}}" for own, name in colors.items()
    )
    return "\n".join([OPENING, *defined, *lines, CLOSING])


def escaped(text: str) -> str:
    text = _WOULD_JOIN.sub(r"\1{\\kern0pt}", text.translate(_ESCAPES))
    return _SYMBOL.sub(lambda found: rf"\ensuremath{{\{_GREEK[found[0]]}}}", text)


def _named(color: str, colors: dict[str, str]) -> str:
    return colors.setdefault(color, f"tv{len(colors)}")


def _command(mark: Mark, part: Part, font: str | None, colors: dict[str, str]) -> str:
    if isinstance(mark, Text):
        scale = mark.size * PIXEL / 10
        room = _room(mark, part, font) * PIXEL / scale
        look = (
            f"anchor={_ANCHORS[mark.anchor]}, text={_named(mark.color, colors)}, scale={scale:.3f}"
        )
        text = "\\bfseries " * mark.bold + escaped(mark.text)
        return rf"\node[{look}] at ({mark.x:.1f},{mark.y:.1f}) {{\tvfit{{{room:.1f}bp}}{{{text}}}}}"
    paint = [f"fill={_named(mark.fill, colors)}"] if mark.fill else []
    if isinstance(mark, Bars):
        return rf"\path[{paint[0]}] " + "\n    ".join(_rectangle(*own) for own in mark.each())
    if mark.stroke:
        paint += f"draw={_named(mark.stroke, colors)}", f"line width={mark.line * PIXEL:.2f}bp"
    if isinstance(mark, Box):
        radius = min(mark.radius, mark.width / 2, mark.height / 2)
        paint += [f"rounded corners={radius * PIXEL:.1f}bp"] * bool(radius)
        outline = " " + _rectangle(*mark[:4])
    else:
        on, off = (length * PIXEL for length in DASHES)
        paint += [f"dash pattern=on {on}bp off {off}bp"] * mark.dashed
        outline = "".join(map(_VERBS.__getitem__, mark.verbs)) % tuple(mark.points)
    return rf"\path[{', '.join(paint)}]{outline}"


def _rectangle(x: float, y: float, width: float, height: float) -> str:
    return f"({x:.1f},{y:.1f}) rectangle ({x + width:.1f},{y + height:.1f})"


def _room(line: Text, part: Part, font: str | None) -> float:
    """A line in the middle of a card may fill it. Any other keeps clear of its neighbours."""
    width = typesetter(font, line.bold).width(line.text) * line.size + SPARE
    is_central = line.anchor == 0.5 and abs(line.x - part.width / 2) < 0.01
    beside = (
        own for own in part.marks if isinstance(own, Text) and abs(own.y - line.y) < line.size
    )
    return max(width, part.width - 10) if is_central and len([*beside]) == 1 else width
