"""ID3 on categories coded as numbers

The loan applications from Li Hang's *Statistical Learning Methods*, with each split's entropy and
information gain.
"""

import pandas as pd

import treeviz as tv

X = pd.read_csv("data/loans.csv")
y = X.pop(X.columns[-1])
model = tv.TreeClassifier("id3", categorical_features="all").fit(X, y)

tv.draw(model, show=["impurity", "gain"], title="Grant the loan?").save("loans.png", dpi=144)
