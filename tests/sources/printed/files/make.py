"""Writes the printouts and tables here, each with its own program's answers for held-out rows.

Needs Weka, pyspark, and R with rpart and partykit. C5_RSCRIPT may name another R that has C50.
"""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

os.chdir(Path(__file__).parent)
random, N, HELD = np.random.default_rng(0), 460, 60
rows = pd.DataFrame(
    {
        "age": random.integers(18, 70, N),
        "time in job": random.integers(0, 40, N) / 4,
        "city": random.choice(["New York", "Zone 1", "北京", "O'Hare"], N),
        "band": random.choice(["<=30", ">30", "NA"], N),
    }
)
score = rows.age / 10 + 3 * rows.city.isin(["Zone 1", "北京"]) - 2 * (rows.band == ">30")
rows["amount"] = (score + rows["time in job"] / 3 + random.normal(0, 0.7, N)).round(2)
rows["risk"] = pd.cut(rows.amount, [-9, 5, 8, 99], labels=["very low", "2 stars", "高"])
rows[:-HELD].to_csv("train.csv", index=False)
rows[-HELD:].to_csv("held.csv", index=False)
answers = {}


def weka(*words):
    command = ["java", "-Dfile.encoding=UTF-8", "-cp", "/usr/share/java/weka.jar", *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def arff(name, part, target):
    kept = rows[[*rows.columns[:4], target]]
    quoted = lambda v: "'" + v.replace("'", "\\'") + "'" if isinstance(v, str) else str(v)  # noqa: E731
    kinds = {c: "{" + ",".join(map(quoted, kept[c].unique())) + "}" for c in kept}
    kinds |= dict.fromkeys(kept.select_dtypes("number"), "numeric")
    lines = ["@relation r", *(f"@attribute '{c}' {kinds[c]}" for c in kept), "@data"]
    Path(name).write_text("\n".join(lines + [",".join(map(quoted, r)) for r in kept[part].values]))


for target, runs in {
    "amount": {"reptree-numbers": "REPTree -L 3"},
    "risk": {
        "j48": "J48 -M 8",
        "j48-binary": "J48 -B -M 12",
        "j48-leaf": "J48 -M 300",
        "reptree": "REPTree -L 4",
        "randomtree": "RandomTree -depth 4",
    },
}.items():
    arff("a.arff", slice(-HELD), target)
    arff("b.arff", slice(-HELD, None), target)
    for name, options in runs.items():
        command = f"weka.classifiers.trees.{options} -t a.arff -T b.arff".split()
        Path(f"{name}.txt").write_text(weka(*command, "-v"))
        lines = re.findall(r"(?m)^ +\d+ .*", weka(*command, "-p", "0"))
        if target == "risk":
            classes = rows.risk.unique()
            answers[name] = [classes[int(re.findall(r"(\d):", line)[1]) - 1] for line in lines]
            answers[f"{name} share"] = [float(line.split()[-1]) for line in lines]
        else:
            answers[name] = [float(line.split()[2]) for line in lines]
boost = "weka.classifiers.meta.AdaBoostM1 -I 2 -t a.arff -no-cv -v -W weka.classifiers.trees.J48"
Path("refused-adaboost.txt").write_text(weka(*boost.split(), "--", "-M", "25"))
for name, kind in {
    "dense": "AllFilter",
    "sparse": "unsupervised.instance.NonSparseToSparse",
}.items():
    weka(f"weka.filters.{kind}", "-i", "b.arff", "-o", f"{name}.arff")
weka("weka.core.converters.C45Saver", "-i", "b.arff", "-o", "held.names", "-c", "last")

START = """
read <- function(f) read.csv(f, stringsAsFactors = TRUE, na.strings = "", check.names = FALSE)
d <- read("train.csv"); h <- read("held.csv"); out <- list()
keep <- function(name, fit, answer, show = print) {
  capture.output(show(fit), file = paste0(name, ".txt")); out[[name]] <<- answer
}
"""
TREES = """
library(rpart); library(partykit)
fit <- rpart(risk ~ ., d[-5]); keep("rpart", fit, predict(fit, h, type = "class"))
out[["rpart share"]] <- apply(predict(fit, h), 1, max)
costs <- list(loss = matrix(c(0, 1, 6, 1, 0, 1, 1, 1, 0), 3))
fit <- rpart(risk ~ ., d[-5], parms = costs)
keep("rpart-costs", fit, predict(fit, h, type = "class"))
fit <- rpart(amount ~ ., d[-6]); keep("rpart-numbers", fit, predict(fit, h))
keep("party-numbers", as.party(fit), predict(fit, h))
fit <- ctree(risk ~ ., d[-5]); keep("ctree", fit, predict(fit, h))
out[["ctree share"]] <- apply(predict(fit, h, type = "prob"), 1, max)
keep("refused-lmtree", lmtree(amount ~ age | city, data = d), NULL)
"""
C5 = """
library(C50)  # it takes ASCII only
for (column in c("city", "risk")) levels(d[[column]]) <- levels(h[[column]]) <-
  sub("北京", "Beijing", sub("高", "high", levels(d[[column]])))
names(d)[2] <- names(h)[2] <- "time in job, a name so long that subtrees are printed apart"
fit <- C5.0(d[1:4], d$risk); keep("c5", summary(fit), predict(fit, h))
keep("refused-c5", summary(C5.0(d[1:4], d$risk, 3, control = C5.0Control(minCases = 40))), NULL)
"""
for program, script in ("Rscript", TREES), (os.environ.get("C5_RSCRIPT", "Rscript"), C5):
    script = START + script + 'write.csv(data.frame(out, check.names = FALSE), "r.csv")'
    subprocess.run([program, "-"], input=script, text=True, check=True)
    answers |= pd.read_csv("r.csv", index_col=0).to_dict("list")


def from_spark():
    from pyspark.ml import classification, feature, regression
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.master("local[1]").getOrCreate()
    coded = rows.assign(
        **{c: pd.factorize(rows[c], sort=True)[0] for c in ("city", "band", "risk")}
    )
    parts = [spark.createDataFrame(coded[part]) for part in (slice(-HELD), slice(-HELD, None))]
    parts = [
        feature.VectorAssembler(inputCols=[*rows][:4], outputCol="v").transform(p) for p in parts
    ]
    indexer = feature.VectorIndexer(maxCategories=4, inputCol="v", outputCol="features").fit(
        parts[0]
    )
    train, held = map(indexer.transform, parts)
    for name, learner in {
        "spark": classification.DecisionTreeClassifier(labelCol="risk", maxDepth=4),
        "spark-numbers": regression.DecisionTreeRegressor(labelCol="amount", maxDepth=3),
        "refused-spark": regression.GBTRegressor(labelCol="amount", maxDepth=1, maxIter=2),
    }.items():
        Path(f"{name}.txt").write_text((model := learner.fit(train)).toDebugString)
        if "refused" not in name:
            answers[name] = [row.prediction for row in model.transform(held).collect()]


from_spark()
pd.DataFrame(answers).round(6).to_csv("answers.csv", index=False)
for name in "a.arff", "b.arff", "r.csv", "train.csv":
    Path(name).unlink()
