"""A tree that fits the slide

With `size="slide"`, treeviz picks the style and folding that show the most at 10 points or more.
Here that is `style="table"`, in which each leaf is one row.
"""

from sklearn.datasets import load_diabetes
from sklearn.tree import DecisionTreeRegressor

import treeviz as tv

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
X = X.rename(columns={"bmi": "BMI", "bp": "blood pressure", "s3": "HDL", "s5": "log triglycerides"})
X = X[["age", "BMI", "blood pressure", "HDL", "log triglycerides"]]
model = DecisionTreeRegressor(max_depth=4, min_samples_leaf=10, random_state=0).fit(X, y)

picture = tv.draw(model, X, y, size="slide", title="How far diabetes progresses in a year")
picture.save("slide.png", dpi=120)
