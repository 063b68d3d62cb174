"""What every result needs to show in a notebook, whatever its theme and however it is exported."""

import re

from treeviz.drawing.scene import Scene

WIDEST = 900  # pixels. JupyterLab shrinks a picture to its column only if it states no size.
# A picture's media queries are answered by the colour scheme of the page around it.
_SWITCH = "@media screen and (prefers-color-scheme:dark){.treeviz-dark{display:inline}}"


def in_either_theme(light: Scene, dark: Scene | None) -> str:
    """One SVG file. The dark picture has the light one's fonts, and covers it when it is wanted."""
    from treeviz.outputs.svg import to_svg

    svg = to_svg(light)
    if light.width > WIDEST:
        svg = svg.replace(f' width="{light.width}" height="{light.height}"', "", 1)
    if dark is None:
        return svg
    marks = to_svg(dark).partition("</style>")[2].removesuffix("</svg>\n")
    cover = f'<style>{_SWITCH}</style><g class="treeviz-dark" display="none">{marks}</g>'
    return svg.removesuffix("</svg>\n") + cover + "</svg>\n"


def in_either_colors(light: str, dark: str) -> str:
    """One page from two that differ only in their colours."""
    pieces = zip(*(re.split("(#[0-9a-f]{6})", page) for page in (light, dark)), strict=True)
    return "".join(one if one == other else f"light-dark({one},{other})" for one, other in pieces)


def or_text(html: str, text: str) -> str:
    """The HTML, and a text that shows in its place after nbconvert's sanitising."""
    from treeviz.outputs.templating import render

    return render("or-text.html.j2", html=html, text=text)
