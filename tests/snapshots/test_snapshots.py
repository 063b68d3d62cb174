"""Scenes and texts, held to stored copies. TREEVIZ_SNAPSHOTS=write stores them anew.

The models are saved files and the loans are invented, so no library's version moves them.
"""

import os
import re
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.text import Text as PlotText

import treeviz as tv
from treeviz.drawing.scene import Box, Text

HERE = Path(__file__).parent
LOANS = pd.read_csv(HERE / "loans.csv")
MODELS = sorted(path.stem for path in (HERE / "models").glob("*.json"))


def held_out(name):
    model, rows = tv.load(HERE / "models" / f"{name}.json"), LOANS[100:]
    y = {"regressor": rows.loss, "booster": (rows.outcome == "default") * 1}.get(name, rows.outcome)
    return model, rows[["age", "income", "city"]], y


def check(name, sections):
    found = "".join(f"== {title}\n{str(text).rstrip()}\n" for title, text in sections.items())
    path = HERE / "expected" / f"{name}.txt"
    if os.environ.get("TREEVIZ_SNAPSHOTS") == "write":
        path.write_text(found, "utf-8")
    assert found == path.read_text("utf-8")


def scene_text(scene):
    """A line for each part: where it is, its words, and its colours."""
    lines = [f"{scene.width} × {scene.height}"]
    for x, y, part in scene.parts:
        words = [mark.text for mark in part.marks if isinstance(mark, Text)]
        colors = {mark.color if isinstance(mark, Text) else mark.fill for mark in part.marks}
        colors |= {mark.stroke for mark in part.marks if isinstance(mark, Box)}
        place = f"{x:.0f},{y:.0f} {part.width:.0f}×{part.height:.0f}"
        lines.append(" ".join([place, " | ".join(words), *sorted(filter(None, colors))]))
    return "\n".join(lines)


def plot_text(ax):
    """Its words. Numbers on the axes are matplotlib's own choice."""
    texts = (" ".join(text.get_text().split()) for text in ax.figure.findobj(PlotText))
    return "\n".join(sorted({text for text in texts if any(map(str.isalpha, text))}))


def page_text(page):
    body = re.sub(r"(?s)<(script|style|noscript)\b.*?</\1>", "", page)
    lines = (" ".join(line.split()) for line in re.sub(r"<[^>]*>", " ", body).splitlines())
    return "\n".join(filter(None, lines))


@pytest.mark.parametrize("name", MODELS)
def test_scenes(name):
    model, X, y = held_out(name)
    pictures = {
        "plain": tv.draw(model),
        "data": tv.draw(model, X, y, row=1),
        "folded": tv.draw(model, max_leaves=3, theme="dark", orientation="left-right"),
        "flow": tv.draw(model, style="flow"),
    }
    check(f"{name}-scenes", {title: scene_text(own.scene) for title, own in pictures.items()})


@pytest.mark.parametrize("name", MODELS)
def test_texts(name, run):
    model, X, y = held_out(name)
    sections = {
        "text": tv.draw(model, X, y, row=1, show="all"),
        "rules": tv.rules(model),
        "csv": tv.rules(model, exact=True).to_csv(),
        "explanation": tv.explain(model, X.iloc[1]),
        "info": run("info", HERE / "models" / f"{name}.json").stdout,
        "report": page_text(tv.report(model, X, y).to_html()),
        "boundary": plot_text(tv.plot_boundary(model, X, y)),
        "importance": plot_text(tv.plot_importance(model)),
        "leaf sizes": plot_text(tv.plot_leaf_sizes(model, X)),
    }
    check(f"{name}-texts", sections)
