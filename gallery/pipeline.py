"""A pipeline, in its own units

The tree was fitted on scaled, imputed and one-hot columns. The picture shows the original ones.
The customers are made up.
"""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

random = np.random.RandomState(0)
X = pd.DataFrame({"age": random.randint(18, 80, 900), "visits": random.poisson(6, 900)})
X["city"] = random.choice(["Oslo", "Bergen", "Tromsø"], 900)
keen = np.where(X.age > 50, X.city == "Oslo", X.visits > 5)
y = np.where(keen ^ (random.rand(900) < 0.1), "renews", "quits")
X["age"] = X.age.mask(random.rand(900) < 0.05)

prepare = make_column_transformer(
    (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["age", "visits"]),
    (OneHotEncoder(), ["city"]),
)
model = make_pipeline(prepare, DecisionTreeClassifier(max_leaf_nodes=6, random_state=0)).fit(X, y)

tv.draw(model, title="Who renews?").save("pipeline.png", dpi=144)
