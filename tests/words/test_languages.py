"""Every word comes from the catalogue, and Chinese has them all."""

import base64
import json
import re
import tomllib
import zlib
from html import unescape
from string import Formatter

import catboost
import numpy as np
import pandas as pd
import pytest
import xgboost
from matplotlib.text import Text
from sklearn import ensemble
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from tests.pictures import iris, words
from treeviz.outputs.mpl.figures import figure_bytes
from treeviz.outputs.plots.panel import blank_axes
from treeviz.words.language import FOLDER, codes, language_named

CATALOGUES = {code: tomllib.loads((FOLDER / f"{code}.toml").read_text("utf-8")) for code in codes()}
RANDOM = np.random.default_rng(0)
# Greek labels, so that any Latin word is treeviz's.
X = pd.DataFrame(
    {
        "αα": RANDOM.normal(size=300),
        "ββ": RANDOM.integers(0, 9, 300),
        "γγ": RANDOM.normal(size=300) * 1e7,
    }
)
AMOUNT = X["αα"] + X["ββ"] / 4 + RANDOM.normal(size=300)
LABEL = pd.Series(np.where(AMOUNT > 1, "ναι", "όχι"), name="ω")
GAPS = X.mask(RANDOM.random(X.shape) < 0.1)
MIXED = GAPS.assign(δδ=[f"κατηγορία{n}" for n in RANDOM.integers(0, 40, 300)])
SMALL = {"max_depth": 3, "random_state": 0}
MODELS = {
    "classifier": lambda: (DecisionTreeClassifier(random_state=0), GAPS, LABEL),
    "weighted": lambda: (DecisionTreeClassifier(class_weight="balanced", **SMALL), X, LABEL),
    "clipped": lambda: (DecisionTreeClassifier(monotonic_cst=[-1, 0, 1], **SMALL), X, LABEL),
    "median": lambda: (DecisionTreeRegressor(criterion="absolute_error", **SMALL), X, AMOUNT),
    "two outputs": lambda: (DecisionTreeRegressor(**SMALL), X, np.c_[AMOUNT, -AMOUNT]),
    "forest": lambda: (ensemble.RandomForestRegressor(12, **SMALL), GAPS, AMOUNT),
    "vote": lambda: (ensemble.AdaBoostClassifier(n_estimators=3), X, LABEL),
    "isolation": lambda: (ensemble.IsolationForest(n_estimators=2, random_state=0), X, None),
    "booster": lambda: (xgboost.XGBClassifier(n_estimators=2, max_depth=2), GAPS, X["ββ"] % 3),
    "id3": lambda: (tv.TreeClassifier("id3", max_depth=2), MIXED, LABEL),
    "cart": lambda: (tv.TreeRegressor(max_depth=3), MIXED, AMOUNT),
}
# The names of classes, functions and formats, which no language translates.
NAMES = r"\w+(Classifier|Regressor|Forest)|ID3|CART|PCA|softmax|sigmoid|SVG|PNG|\de"
NAMES += "|#[0-9a-f]{12}|#[0-9a-f]{6,8}"  # colours; the viewer's hold both themes


def entries(code):
    tables = CATALOGUES[code]
    return {(table, name): own for table in tables for name, own in tables[table].items()}


def places(entry):
    return {part[1] for part in Formatter().parse("".join(entry))} - {None}


@pytest.mark.parametrize("code", codes())
def test_each_language_has_every_entry_with_its_values(code):
    english, own = entries("en"), entries(code)
    assert list(own) == list(english)
    assert {key for key in own if places(own[key]) != places(english[key])} <= {
        ("large", power) for power in ("e6", "e8", "e9")
    }


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """English, with each of its letters turned into a Cyrillic one."""

    def turned(entry):
        if isinstance(entry, list):
            return list(map(turned, entry))
        return re.sub(r"\{\w+\}|[A-Za-z]", lambda found: found[0] if found[0][1:] else "ж", entry)

    lines = [
        f"{table}.{name} = {json.dumps(turned(own))}"
        for (table, name), own in entries("en").items()
        if table != "language"
    ]
    path = tmp_path_factory.mktemp("language") / "marked.toml"
    path.write_text("\n".join(lines), "utf-8")
    return path


def test_a_comparison_takes_every_word_from_the_catalogue(marked):
    names = "classifier", "id3", "vote"
    models = [model.fit(rows, y) for model, rows, y in (MODELS[name]() for name in names)]
    for other in models:
        found = tv.compare(
            models[0], other, X.assign(δδ="δ"), LABEL, names=["α", "β"], language=marked
        )
        said = " ".join([str(found), *words(found.scene)])
        assert re.findall("[A-Za-z]+", re.sub(NAMES, "", said)) == []


def strings_in(value):
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in strings_in(item)]
    return [value] if isinstance(value, str) else []


def page_words(page):
    """What a page shows, reads aloud, or holds for its script to show."""
    texts = []
    for name, held in re.findall(r'(?s)data-part="(contents|words)">(.*?)</script>', page):
        held = json.loads(held)
        for member in held["members"] if name == "contents" else ():
            for packed in member["outline"], *member["chunks"]:
                texts += strings_in(json.loads(zlib.decompress(base64.b64decode(packed))))
        texts += (
            [re.sub(r"\{\w+\}", "", own) for own in strings_in(held)] if name == "words" else []
        )
    for plot in re.findall(r'class="plot light"[^>]*base64,([^"]*)', page):
        texts += re.findall(r"<!-- (.*?) -->", base64.b64decode(plot).decode())
    body = re.sub(r"(?s)<(script|style)\b.*?</\1>", "", page)
    texts += re.findall(r'(?:title|alt|placeholder|aria-label|aria-description)="([^"]*)"', body)
    return [unescape(re.sub(r"<[^>]*>", " ", text)) for text in (body, *texts)]


def plot_words(ax):
    figure_bytes(ax.figure, "png", 20)
    return [text.get_text() for text in ax.figure.findobj(Text) if text.get_visible()]


def latin(texts):
    return set(re.findall("[A-Za-z]+", re.sub(NAMES, "", "\n".join(map(str, texts)))))


@pytest.mark.parametrize("name", MODELS)
def test_no_word_comes_from_outside_the_catalogue(name, marked):
    estimator, rows, y = MODELS[name]()
    model, said = estimator.fit(rows[:200], None if y is None else y[:200]), {"language": marked}
    rows, y = rows[200:], None if y is None else y[200:]
    texts = [
        *words(tv.draw(model, show="all", max_leaves=3, **said).scene),
        *words(tv.draw(model, rows, y, row=0, sample_weight=np.arange(100), **said).scene),
        *words(tv.draw(model, style="flow", **said).scene),
        tv.draw(model, rows, y, row=[0, 1], root=1, show="all", **said).to_text(),
        tv.rules(model, **said),
        repr(tv.rules(model, rows, y, exact=True, **said)),
        (why := tv.explain(model, rows.iloc[3], **said)),
        *(m.text for _, _, part in why.scene.parts for m in part.marks if hasattr(m, "text")),
        tv.contributions(model, rows, tree=0 if name == "median" else None, **said),
        *page_words(tv.report(model, rows, y, **said).to_html()),
        *plot_words(tv.plot_boundary(model, rows, y, max_points=50, **said)),
        *plot_words(tv.plot_importance(model, top=1, **said)),
        *plot_words(tv.plot_leaf_sizes(model, rows, **said)),
    ]
    if name not in ("two outputs", "booster"):
        change = tv.drift(model, (rows, y), (rows[:50], None if y is None else y[:50]), **said)
        texts += change, *words(change.scene)
    if getattr(y, "name", None) == LABEL.name:
        rated = {"event": "ναι", "threshold": 0.3, **said}
        texts += tv.draw(model, **rated), tv.rules(model, rows, y, **rated).sort("rate")
        texts += words(tv.draw(model, rows, y, style="table", **rated).scene)
    if hasattr(model, "working"):
        fitted_on = [own[:200] for own in MODELS[name]()[1:]]
        working = model.working(*fitted_on, **said)
        texts += [working, *words(working.scene)]
        texts += words(clone(model).fit(*fitted_on).prune(rows, y).pruning(**said).scene)
        texts += plot_words(tv.plot_leaf_quality(model, **said))
        texts += plot_words(tv.plot_pruning_path(model, **said))
    if name in ("classifier", "cart"):
        texts += plot_words(tv.plot_effect(model, rows, **said))
        texts += words(tv.draw(tv.surrogate(model, rows, 3), **said).scene)
    if name in ("median", "forest"):
        texts += plot_words(tv.plot_steps([model, model], rows, y, **said))
        texts += plot_words(tv.plot_surface(model, rows, **said))
    assert "ж" in "".join(map(str, texts))
    assert not latin(texts)


def test_nor_in_a_model_that_can_only_be_drawn(marked):
    counted = catboost.CatBoostClassifier(
        9, depth=3, verbose=0, allow_writing_files=False, cat_features=["δδ"]
    )
    counted.fit(MIXED[["δδ"]], (MIXED["δδ"].str[-1] < "5") * 1)
    mixed = make_pipeline(PCA(), DecisionTreeClassifier(**SMALL)).fit(X, LABEL)
    for model in counted, mixed:
        picture = tv.draw(model, language=marked, class_names=["ν", "ο"])
        texts = [*page_words(picture.to_html()), tv.rules(model, tree=0, language=marked)]
        assert latin(texts) <= {"pca"}


@pytest.mark.parametrize(
    ("tree", "kind"),
    [
        ({"纹理": {"清晰": "好", "模糊": "坏"}}, "分类树"),
        ({"texture": {"clear": "好", "blurred": "坏"}}, "分类树"),
        ({"city": {"北京": 1, "上海": 0}}, "分类树"),
        ({"city": {"北京": "yes", "Oslo": "no", "Rome": "no"}}, "Classification tree"),
        ({"天気": {"晴れ": "行く", "雨": "休む"}}, "Classification tree"),
        ({"größe": {"groß": "ja", "klein": "nein"}}, "Classification tree"),
    ],
)
def test_the_language_follows_the_labels(tree, kind):
    assert tv.draw(tree).to_text().startswith(kind)
    assert tv.draw(tree, language="en").to_text().startswith("Classification tree")
    assert tv.draw(tree, language="zh-CN").to_text().startswith("分类树")


def test_chinese_reads_as_the_textbook_and_keeps_the_columns_names():
    model, rows, y = iris()
    assert "基尼指数 0.667" in tv.draw(model, show="impurity", language="zh").to_text()
    assert "150 个样本" in tv.draw(model, language="zh").to_text()
    assert '<html lang="zh-Hans"' in tv.report(model, rows, y, language="zh").to_html()
    english, chinese = (tv.rules(model, language=code) for code in ("en", "zh"))
    assert list(chinese.to_frame()) == list(english.to_frame())
    assert chinese.to_csv().splitlines()[0] == english.to_csv().splitlines()[0]
    assert str(chinese).split()[:3] == ["结点", "预测", "置信度"]


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("plot", [tv.plot_tree, tv.plot_importance, tv.plot_leaf_sizes])
def test_a_title_that_the_user_sets_shows_chinese(plot):
    ax = plot(iris()[0], ax=blank_axes())
    before = figure_bytes(ax.figure, "png", 30)
    ax.set(title="鸢尾花", xlabel="横轴")
    assert figure_bytes(ax.figure, "png", 30) != before


def test_a_third_language_is_one_file(tmp_path, run):
    path = tmp_path / "fr.toml"
    path.write_text('[count]\nleaves = ["{n} feuille", "{n} feuilles"]\n', "utf-8")
    assert (
        "2 feuilles"
        in run("render", "-", "--language", path, input='{"a": {"x": 1, "y": 2}}').stdout
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Choose from 'en', 'zh'"),
        ("[count", "no catalogue"),
        ("count = 3", "no catalogue"),
        ('[count]\nrow = "x"', "'count.row'"),
        ('[count]\nrows = "{n.real}"', "'count.rows'"),
        ('[count]\nrows = "{n:d}"', "'count.rows'"),
        ("[count]\nrows = 3", "no catalogue"),
    ],
)
def test_a_wrong_catalogue_is_refused(content, message, tmp_path):
    if content:
        (tmp_path / "own.toml").write_text(content)
    with pytest.raises(tv.OptionError, match=message):
        language_named(tmp_path / "own.toml")


def test_only_an_isolation_forests_own_names_are_translated():
    rows, names = X.to_numpy()[:, :1], ["outlier", "inlier"]
    forest = ensemble.IsolationForest(n_estimators=2, random_state=0).fit(rows)
    assert "异常" in str(tv.explain(forest, [9.0], language="zh"))
    assert "outlier" not in str(tv.explain(forest, [9.0], language="zh"))
    named = tv.load(DecisionTreeClassifier().fit(rows, rows[:, 0] > 0), class_names=names)
    assert "outlier" in tv.draw(named, language="zh").to_text()
