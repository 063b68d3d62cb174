import numpy as np
import pytest
from sklearn.datasets import load_diabetes
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv
from tests.drawing.test_layout import check_tidy
from tests.pictures import iris, noise
from treeviz.drawing.scene import Bars, Box, Path, Text
from treeviz.drawing.styles.columns import BarColumn, TextColumn
from treeviz.drawing.styles.contents import Contents
from treeviz.drawing.styles.table import lay_out


def table_of(scene):
    return max((part for _, _, part in scene.parts[1:]), key=lambda part: part.height)


def column(scene, label):
    texts = [mark for mark in table_of(scene).marks if isinstance(mark, Text)]
    head = next(text for text in texts if text.text == label)
    return [text.text for text in texts if text.x == head.x and text.y > head.y]


def test_rows_are_the_leaves_of_scikit_learn():
    model, X, _ = iris()
    scene = tv.draw(model, style="table").scene
    leaves, counts = np.unique(model.apply(X), return_counts=True)
    shares = model.tree_.value[leaves, 0]
    assert column(scene, "Rows") == list(map(str, counts))
    assert column(scene, "Prediction") == list(map(str, model.classes_[shares.argmax(axis=1)]))
    assert column(scene, "Confidence") == [f"{share:.0%}" for share in shares.max(axis=1)]


def test_means_and_spreads_share_one_scale():
    X, y = load_diabetes(return_X_y=True)
    model = DecisionTreeRegressor(max_depth=3, min_samples_leaf=9, random_state=0).fit(X, y)
    scene = tv.draw(model, X[:200], y[:200], style="table").scene
    check_tidy(scene)
    leaves, marks = model.apply(X), table_of(scene).marks
    groups = [y[leaves == leaf] for leaf in np.unique(leaves)]
    dots = [mark.x + mark.width / 2 for mark in marks if isinstance(mark, Box)]
    lines = [m.points[2] - m.points[0] for m in marks if isinstance(m, Path) and not m.dashed]
    scale = np.polynomial.Polynomial.fit([own.mean() for own in groups], dots, 1).convert()
    assert dots == pytest.approx([scale(own.mean()) for own in groups])
    assert lines == pytest.approx([2 * own.std() * scale.coef[1] for own in groups])
    tick = next(mark for mark in marks if isinstance(mark, Text) and mark.text == "200")
    assert tick.x == pytest.approx(scale(200))
    given = [y[:200][leaves[:200] == leaf].mean() for leaf in np.unique(leaves)]
    assert [*map(float, column(scene, "data"))][:8] == pytest.approx(given, rel=1e-3)


def test_a_folded_row_is_scored_by_the_leaves_that_it_hides():
    model, X, y = noise(500, 3)
    X = X + np.random.default_rng(1).normal(0, 0.1, X.shape)
    picture = tv.draw(model, X, y, style="table", max_leaves=6)
    view, reached = picture.subject.picture_view, model.decision_path(X).toarray() > 0
    right = model.predict(X) == y
    expected = [right[reached[:, view.nodes[card]]].mean() for card in view.ends]
    assert column(picture.scene, "Right in the")[1:] == [f"{share:.0%}" for share in expected]


def test_other_columns_beside_the_same_tree():
    subject = tv.draw(iris()[0], style="table", max_depth=1).subject
    bars = BarColumn(
        [0.1, 0.4], ["#8b1a1a"] * 2, [(0.05, 0.2), (0.3, 0.5)], (0.25, "all"), [0.2, np.nan]
    )
    columns = [TextColumn("Rate", ["10%", "40%"], strong=True, marked={1}), bars]
    scene = lay_out(subject, subject.picture_view, Contents(columns, str, lambda _: []))
    check_tidy(scene)
    assert column(scene, "Rate") == ["10%", "40%"]
    marks = [mark for mark in table_of(scene).marks if isinstance(mark, Bars)]
    widths = [mark.numbers[2] for mark in marks if mark.numbers[3] == 9]
    assert np.divide(widths, widths[0]) == pytest.approx([1, 0.5, 2])
