"""A whole booster

Two hundred trees as one small tree that says how closely it follows them, and the effects of two
features on the probability of default. The loans are invented.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from xgboost import XGBClassifier

import treeviz as tv

random, n = np.random.default_rng(0), 6000
income = pd.Series(random.lognormal(3.7, 0.45, n).round()).mask(random.random(n) < 0.08)
purpose = pd.Categorical(random.choice(["car", "home", "study", "business"], n))
X = pd.DataFrame({"income": income, "late payments": random.poisson(0.6, n), "purpose": purpose})
risk = X["late payments"] + (income < 30) + income.isna() / 2 + (purpose == "business") - 4
y = random.random(n) < 1 / (1 + np.exp(-risk))
model = XGBClassifier(n_estimators=200, max_depth=2, learning_rate=0.05, enable_categorical=True)
model = tv.load(model.fit(X, y), class_names=["repaid", "default"])

figure, axes = plt.subplot_mosaic("tt;ab", figsize=(10, 8), layout="constrained")
tv.plot_tree(tv.surrogate(model, X, max_leaves=8), axes["t"], style="table")
tv.plot_effect(model, X, "income", axes["a"])
tv.plot_effect(model, X, "purpose", axes["b"])
figure.savefig("whole_model.png", dpi=100)
