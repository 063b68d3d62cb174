"""This year against last

The same tree on two years of invented loans. Scores have fallen, and the safest segment's rate
has tripled.
"""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

random = np.random.default_rng(0)


def invented_loans(n_rows, usual_score=690, shock=1):
    score = random.normal(usual_score, 60, n_rows).round(-1)
    used = (random.beta(2, 3, n_rows) * 20).round() / 20
    late = random.poisson(0.35, n_rows)
    odds = np.exp(-4.2 - (score - 690) / 70 + 2 * used + 0.65 * late)
    odds *= np.where((score > 685) & (late < 2) & (used < 0.475), shock, 1)
    X = pd.DataFrame({"bureau score": score, "utilisation": used, "late payments": late})
    return X, np.where(random.random(n_rows) < odds / (1 + odds), "default", "good")


before, after = invented_loans(20_000), invented_loans(8_000, usual_score=680, shock=3)
model = DecisionTreeClassifier(max_depth=4, max_leaf_nodes=14, min_samples_leaf=180, random_state=0)
model.fit(*before)

look = {"periods": (2025, 2026), "size": "slide", "formats": {"utilisation": "{:.1%}"}}
change = tv.drift(model, before, after, event="default", **look)
change.save("drift.png", dpi=120)
