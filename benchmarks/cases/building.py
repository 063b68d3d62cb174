"""Growing trees, beside scikit-learn."""

import tempfile
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_iris, make_classification, make_regression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz as tv
from benchmarks.harness import Case, Process

SCRIPT = (
    "import sys, pandas; from sklearn.tree import DecisionTreeClassifier, export_text;"
    "rows = pandas.read_csv(sys.argv[1]); X, y = rows.iloc[:, :-1], rows.iloc[:, -1];"
    "print(export_text(DecisionTreeClassifier(max_depth=8).fit(X, y)))"
)


def race(job, X, y, target=None, regress=False, **options):
    ours = (tv.TreeRegressor if regress else tv.TreeClassifier)(**options)
    peer = (DecisionTreeRegressor if regress else DecisionTreeClassifier)(**options)
    return Case(job, lambda: ours.fit(X, y), "scikit-learn", lambda: peer.fit(X, y), target)


def cases():
    X, y = make_classification(100_000, 20, n_informative=10, random_state=0)
    iris = load_iris(return_X_y=True)
    yield race("CART, iris", *iris)
    yield race("CART, 10,000 × 20, depth 8", X[:10_000], y[:10_000], max_depth=8)
    yield race("CART, 100,000 × 20, depth 8", X, y, 3, max_depth=8)
    yield race("CART, 100,000 × 20, unlimited", X, y, 1)
    amounts = make_regression(100_000, 20, noise=10, random_state=0)
    yield race("Regression, 100,000 × 20, depth 8", *amounts, 3, regress=True, max_depth=8)
    yield race("Regression, 100,000 × 20, unlimited", *amounts, 1, regress=True)
    many = make_classification(100_000, 20, n_informative=10, n_classes=10, random_state=0)
    yield race("CART, 100,000 × 20, 10 classes, depth 8", *many, max_depth=8)
    yield Case("C4.5, 100,000 × 20", lambda: tv.TreeClassifier("c4.5").fit(X, y))
    text = pd.DataFrame(X.round().astype(int).astype(str))
    yield Case("ID3, 100,000 × 20 text columns", lambda: tv.TreeClassifier("id3").fit(text, y))
    by_hand = tv.TreeClassifier("c4.5", textbook=True).fit(*iris)
    yield Case("The working of iris, as SVG", lambda: by_hand.working(*iris).to_svg())
    yield Case("A lesson on iris", lambda: by_hand.lesson(*iris).to_html())

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.csv"
        for name, (rows, answers) in {"iris": iris, "100,000 × 20": (X, y)}.items():
            pd.DataFrame(rows.round(4)).add_prefix("x").assign(y=answers).to_csv(path, index=False)
            ours = Process("-m", "treeviz", "build", path, "--algorithm", "cart", "--max-depth", 8)
            peer = Process("-c", SCRIPT, path)
            yield Case(f"treeviz build, {name}", ours, "pandas and scikit-learn", peer)
