"""A tree to explore

One HTML file in which branches fold, features can be searched for, and a click on a card tells its
rule. The loans are invented.
"""

import pandas as pd

import treeviz as tv

loans = pd.read_csv("data/credit.csv")
model = tv.TreeClassifier(max_depth=6, min_samples_leaf=80)
model.fit(loans.drop(columns="status"), loans.status)
tv.draw(model, loans, "status", max_depth=3).save("viewer.html")
