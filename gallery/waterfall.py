"""Why this score

`explain` on a booster: the answer, the few reasons that matter, and a small change that would
cross the threshold without touching the applicant's age. The loans are invented.
"""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import treeviz as tv

random, n = np.random.default_rng(0), 8000
X = pd.DataFrame(
    {
        "age": random.integers(20, 70, n),
        "income": random.lognormal(10.6, 0.4, n).round(-2),
        "debt ratio": random.beta(2, 5, n).round(2),
        "late payments": random.poisson(0.5, n),
        "years employed": random.integers(0, 25, n),
        "home": pd.Categorical(random.choice(["owned", "rented", "mortgaged"], n)),
        "credit cards": random.poisson(2, n),
        "dependants": random.poisson(1, n),
    }
)
risk = 4 * X["debt ratio"] + 0.7 * X["late payments"] - X.income / 40_000 - X.age / 50
risk += 0.6 * (X.home == "rented") - X["years employed"] / 20
y = np.where(random.logistic(size=n) < risk - 2.6, "default", "repaid")
model = LGBMClassifier(n_estimators=80, num_leaves=6, verbose=-1).fit(X, y)

applicant = int(abs(model.predict_proba(X)[:, 0] - 0.38).argmin())
model = tv.load(model, feature_names=X.columns)
why = tv.explain(model, applicant, X=X, event="default", threshold=0.1, fixed=["age"])
print(why)
why.save("waterfall.png", dpi=144)
