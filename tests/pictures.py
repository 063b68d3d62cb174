"""Trees to draw, and ways to read a picture back."""

import xml.etree.ElementTree as ET
from functools import cache

import numpy as np
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

from treeviz.drawing.scene import Text

AWKWARD = [
    "R&D", "a<b", '"q"', "]", "$5 to $10", "</script>", "纹理清晰", "مرحبا بالعالم",
    "back\\N", "&amp;", "한국어 テスト", "say \"hi\" to {x}",
]  # fmt: skip


def awkward_tree():
    """Every awkward name as a feature, as a category and as a class."""
    return {"root": {name: {name: {"u": name, "v": "plain"}} for name in AWKWARD}}


@cache
def iris(max_depth=2, **settings):
    data = load_iris(as_frame=True)
    X, y = data.data.iloc[:, 2:], data.target.map(dict(enumerate(data.target_names.tolist())))
    return DecisionTreeClassifier(max_depth=max_depth, random_state=42, **settings).fit(X, y), X, y


@cache
def noise(rows=3000, classes=2):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(rows, 5)), random.integers(classes, size=rows)
    return DecisionTreeClassifier(random_state=0).fit(X, y), X, y


names = st.one_of(
    st.sampled_from(AWKWARD),
    st.text("abcWM _-/\n\t纹理，é\u0301", min_size=1, max_size=70),
).map(lambda name: "n" + name)  # so that none reads as a comparison
dict_trees = st.recursive(
    names,
    lambda below: st.builds(
        lambda feature, branches: {feature: branches},
        names.filter(lambda name: "<" not in name),
        st.dictionaries(names, below, min_size=2, max_size=5),
    ),
    max_leaves=25,
).filter(lambda tree: isinstance(tree, dict))


def words(scene):
    return [mark.text for *_, part in scene.parts for mark in part.marks if isinstance(mark, Text)]


def svg_words(svg):
    return [text.text for text in ET.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]
