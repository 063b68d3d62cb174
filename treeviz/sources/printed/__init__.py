"""Trees as programs print them, pasted into a file with whatever stood around them.

Every model's file is held against the marks here, so the reader is apart, in ``reading``.
"""

_ONE_TREE = "Keep the lines of one tree to see it alone, or export the model as PMML."
_PLAIN = "Print a tree of J48, REPTree, rpart or ctree instead."
# What is known by its banner and cannot be read: "This is a printout of …"
REFUSED = {
    r"(?:RandomForest|GBT)[CR]\w{8,15}Model\b.{0,99} (?:numTrees=|with )\d"
    r"|TreeEnsembleModel [cr]": (
        "a Spark ensemble, which leaves out how its trees are combined. "
        "Pass the fitted model to treeviz, or keep the lines of one tree."
    ),
    r"Base classifiers and their weights|All the base classifiers|Random forest of \d+ trees"
    r"|Bagging with \d+ iterations|Vote combines the|Meta classifier\r?$|Threshold Selector\."
    r"|CostSensitiveClassifier using minimized": f"a Weka ensemble or wrapper. {_ONE_TREE}",
    r"--  Trial \d+:  --": f"a boosted C5.0 model. {_ONE_TREE}",
    r"M5 (?:un)?pruned \w+ tree:|Logistic model tree \r?$|NBTree\r?$|CART Decision Tree\r?$"
    r"|Best-First Decision Tree|Alternating decision tree:": (
        f"Weka's M5P, LMT, NBTree, SimpleCart, BFTree or ADTree, which is not read. {_PLAIN}"
    ),
    r"\[\d+\] .{1,300}: (?:n = \d+|\*)\r?$": (
        f"a partykit tree whose leaves hold no single class or number. {_PLAIN}"
    ),
    r"digraph (?!Tree )[\w\"]* ?\{": (
        "a graph that export_graphviz did not write. Give the model's own file or text."
    ),
}
_SIGNS = (
    r"digraph Tree \{|\|-++ (?:class: |value: \[|weights: \[|\S.{0,300} <= )"
    r"|1\) root \d|\[1\] root\b"
    r"|Predict: -?\d|J48 (?:un)?pruned tree|C[45]\.[05] \[[Rr]elease|^Id3\b"
    r"| (?:[<>!]?=|[<>]|in) .{1,300}: .{1,99} \([\d./]++\)(?: \[[\d./]++\])?[ \t\r]*+(?:$|\\n)"
)
# A dict or XML may hold anything in its comments and labels.
_OTHER = r"(?:\s*+#.*+)*+\s*+(?:(?:\w+ *= *)?\{|<[?!\w])"
PRINTOUT = rf"\A(?!{_OTHER})(?s:.*?)(?:{'|'.join([_SIGNS, *REFUSED])})"
