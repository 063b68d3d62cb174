"""Records fitted models of scikit-survival and econml, with their own answers, in models.json.gz.

Those libraries pin scikit-learn, so the tests use stand-ins that are rebuilt from this record.
Run it where both are installed. It also checks treeviz against the live models.
"""

import gzip
import json
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from econml.cate_interpreter import SingleTreeCateInterpreter, SingleTreePolicyInterpreter
from econml.dml import CausalForestDML
from econml.grf import CausalForest, RegressionForest
from econml.policy import DRPolicyTree, PolicyForest, PolicyTree
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.tree import SurvivalTree
from sksurv.util import Surv

import treeviz as tv

KEPT = """tree_ children_left children_right feature threshold value impurity n_node_samples
weighted_n_node_samples missing_go_to_left jac n_features_in_ n_features_ n_outputs_ low_memory
feature_names_in_ unique_times_ is_event_time_ honest_ bootstrap estimators_ tree_model_ criterion
policy_model_ model_cate drlearner_ _input_names learning_rate loss _loss init_ _scale score_"""


def described(part, seen=()):
    if isinstance(part, np.ndarray):
        items = [described(each, seen) for each in part.ravel().tolist()]
        return {"array": items, "shape": part.shape, "dtype": part.dtype.name}
    if isinstance(part, list):
        return [described(each, seen) for each in part]
    if isinstance(part, dict):
        return {"dict": {"feature_names": part["feature_names"]}}
    if isinstance(part, str | int | float | np.generic | None):
        return np.asarray(part).item()
    seen, held, methods = (*seen, part), {}, {}
    for name in KEPT.split():
        with suppress(AttributeError, ValueError):
            held[name] = getattr(part, name)
    if hasattr(part, "_support_missing_values"):
        methods["_support_missing_values"] = part._support_missing_values(None)
    if hasattr(part, "_raw_predict_init"):
        methods["_raw_predict_init"] = described(part._raw_predict_init(np.zeros((1, 3), "f4")))
    if hasattr(part, "predict"):
        methods["predict"] = None
    held = {k: described(v, seen) for k, v in held.items() if not any(v is s for s in seen)}
    kinds = [(kind.__module__, kind.__name__) for kind in type(part).__mro__[:-1]]
    return {"kinds": kinds, "held": held, "methods": methods}


def rows_for(model, table):
    """New rows, and some that lie on either side of each of the first tree's cuts."""
    rows, splits = [table.to_numpy()[:20]], tv.load(model).trees[0].splits
    for node in np.flatnonzero(splits.feature >= 0):
        for value in splits.threshold[node], np.nextafter(splits.threshold[node], np.inf):
            rows.append(table.to_numpy()[20:24].copy())
            rows[-1][:, splits.feature[node]] = value if np.isfinite(value) else 0
    return pd.DataFrame(np.vstack(rows), columns=table.columns)


random = np.random.default_rng(0)
X, new = (pd.DataFrame(random.normal(size=(160, 3)), columns=["age", "dose", "size"]) for _ in "ab")
gappy, new_gappy = (table.mask(random.random(table.shape) < 0.1) for table in (X, new))
treated = random.integers(0, 2, len(X))
y = (X.age * treated + X.dose + random.normal(0, 0.3, len(X))).to_numpy()
times = np.ceil(5 * np.exp(y))
lives = Surv.from_arrays((times < 8) & (random.random(len(X)) < 0.8), times.clip(max=12))
rewards = np.c_[0 * y, y, -y, X["size"]]
small = {"max_depth": 2, "random_state": 0}
dml = CausalForestDML(n_estimators=4, discrete_treatment=True, **small).fit(y, treated, X=X)
causal = CausalForest(4, **small).fit(X, treated, y)
boosting = {"n_estimators": 3, **small}
MODELS = {
    "survival tree": SurvivalTree(**small).fit(gappy, lives),
    "survival tree without curves": SurvivalTree(low_memory=True, **small).fit(X, lives),
    "survival forest": RandomSurvivalForest(3, **small).fit(gappy, lives),
    "survival boosting": GradientBoostingSurvivalAnalysis(dropout_rate=0.3, **boosting).fit(
        X, lives
    ),
    "boosted times": GradientBoostingSurvivalAnalysis(loss="squared", **boosting).fit(X, lives),
    "causal tree": causal[0],
    "two treatments": CausalForest(4, fit_intercept=False, **small).fit(
        X, np.c_[treated, X.dose], y
    )[0],
    "causal forest": causal,
    "double machine learning": dml,
    "regression forest": RegressionForest(4, **small).fit(X, y),
    "policy tree": PolicyTree(**small).fit(X, rewards),
    "policy forest": PolicyForest(6, max_features=1, **small).fit(X, rewards),
    "doubly robust policy": DRPolicyTree(**small).fit(y, treated, X=X),
    "effect interpreter": SingleTreeCateInterpreter(**small).interpret(dml, X),
    "policy interpreter": SingleTreePolicyInterpreter(**small).interpret(dml, X),
}

record = {"versions": {name: version(name) for name in ("scikit-survival", "econml")}}
for name, model in MODELS.items():
    tv.load(model).require_exact()
    rows = rows_for(model, new_gappy if name in ("survival tree", "survival forest") else new)
    asked = model.tree_model_ if "interpreter" in name else model
    answers = {"predict": getattr(asked, "effect" if model is dml else "predict")(rows)}
    if name == "survival tree":
        answers["curves"] = model.predict_survival_function(rows, return_array=True)
    if name == "policy forest":
        answers["votes"] = model.predict_proba(rows)
    answers = {key: own.tolist() for key, own in answers.items()}
    record[name] = {"model": described(model), "rows": rows.to_numpy().tolist(), **answers}
content = gzip.compress(json.dumps(record).encode(), mtime=0)
Path(__file__).with_name("models.json.gz").write_bytes(content)
