"""C4.5 on text columns

Quinlan's weather table. Text needs no encoding, and each category gets its own branch.
"""

import pandas as pd

import treeviz as tv

X = pd.read_csv("data/tennis.csv")
y = X.pop(X.columns[-1])
model = tv.TreeClassifier("c4.5").fit(X, y)

tv.draw(model, title="Play tennis?").save("tennis.png", dpi=144)
