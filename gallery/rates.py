"""Default rate by segment

One slide of 20,000 invented loans. Every leaf predicts "good", so each shows its rate instead.
"""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

random = np.random.default_rng(0)


def invented_loans(n_rows):
    score = random.normal(690, 60, n_rows).round(-1)
    used = (random.beta(2, 3, n_rows) * 20).round() / 20
    late = random.poisson(0.35, n_rows)
    odds = np.exp(-4.2 - (score - 690) / 70 + 2 * used + 0.65 * late)
    X = pd.DataFrame({"bureau score": score, "utilisation": used, "late payments": late})
    return X, np.where(random.random(n_rows) < odds / (1 + odds), "default", "good")


X, y = invented_loans(20_000)
model = DecisionTreeClassifier(max_depth=4, max_leaf_nodes=14, min_samples_leaf=180, random_state=0)
model.fit(X, y)

slide = tv.draw(model, X, y, event="default", size="slide", formats={"utilisation": "{:.1%}"})
slide.save("rates.png", dpi=120)
