"""Combining trees in SQL: sums, medians, links and the choice of a class."""

from collections.abc import Sequence

from treeviz.model import Ensemble
from treeviz.outputs.exports.sql.dialects import Dialect
from treeviz.outputs.exports.sql.trees import Cases

GROUP = 50

# Several engines raise an error where EXP would overflow or underflow.
EXP = "EXP(CASE WHEN {0} > 700 THEN 700 WHEN {0} < -700 THEN -700 ELSE {0} END)"
LINKS = {
    "sigmoid": f"1 / (1 + {EXP.format('-{0}')})",
    "exp": "EXP({0})",
    "softplus": f"CASE WHEN {{0}} > 36 THEN {{0}} WHEN {{0}} < -18 THEN {EXP}"
    " ELSE LN(1 + EXP({0})) END",
    "signed square": "{0} * ABS({0})",
    "step": "CASE WHEN {0} > 0 THEN 1 WHEN {0} <= 0 THEN 0 END",
    "isolation": "-POWER(2, -{0})",
}


class Scores:
    """Writes the columns of an ensemble's raw score, and what follows from them."""

    def __init__(self, model: Ensemble, dialect: Dialect) -> None:
        self._dialect, self._cases = dialect, Cases(model, dialect)
        self._model, self._rule = model, model.combining

    def raw(self, column: int) -> str:
        if self._rule.method == "median":
            return self._median()
        base = float(self._rule.base[column])
        terms = [self._dialect.double(base)] if base else []
        for at, tree in enumerate(self._model):
            columns, added = self._model.contribution(at)
            if columns.start <= column < columns.stop:
                own = added[:, column - columns.start]
                terms.append(self._cases.of(tree, self._dialect.doubles(own)))
        return self._chain("\n+ ", terms or [self._dialect.double(0.0)])

    def linked(self, column: int, *, complement: bool = False) -> str:
        """One column of the output, or one minus it."""
        link, dialect = self._rule.link, self._dialect
        if link == "identity":
            value = self._scaled(self.raw(column))
        elif link in LINKS:
            body = LINKS[link].format(dialect.variable(0))
            value = dialect.let([self._scaled(self.raw(column))], body)
        else:
            every = [self._scaled(self.raw(each)) for each in range(len(self._rule.base))]
            value = {"softmax": self._softmax, "sort": self._sorted}[link](every, column)
        return f"1 - ({value})" if complement else value

    def chosen(self, columns: range, labels: Sequence[str]) -> str:
        """The label of the class that these columns choose. The first class wins a tie."""
        names = [self._dialect.variable(at) for at in range(len(columns))]
        scores = [self.raw(column) for column in columns]
        if self._model.is_binary:
            threshold = self._dialect.double(float(self._rule.threshold))
            wins = [f"{names[0]} {'<' if self._rule.tie_to_second else '<='} {threshold}"]
        else:
            scores = list(map(self._divided, scores))
            wins = [
                self._chain(" AND ", [f"{own} >= {later}" for later in names[at + 1 :]])
                for at, own in enumerate(names[:-1])
            ]
        lines = ["CASE", f"  WHEN {self._chain(' + ', names)} IS NULL THEN NULL"]
        lines += (f"  WHEN {test} THEN {label}" for test, label in zip(wins, labels, strict=False))
        lines += f"  ELSE {labels[-1]}", "END"
        return self._dialect.let(scores, "\n".join(lines))

    def _median(self) -> str:
        dialect, weights = self._dialect, [float(weight) for weight in self._rule.weights]
        leaves = [self._cases.of(tree, dialect.doubles(tree.value[:, 0])) for tree in self._model]
        half = dialect.double(sum(weights) / 2)
        return dialect.quantile(leaves, [dialect.double(weight) for weight in weights], half)

    def _softmax(self, scores: list[str], column: int) -> str:
        own, name = self._dialect.variable(column), self._dialect.variable
        powers = [EXP.format(f"{name(at)} - {own}") for at in range(len(scores))]
        return self._dialect.let(scores, "1 / (" + self._chain("\n+ ", powers) + ")")

    def _sorted(self, scores: list[str], column: int) -> str:
        return self._dialect.quantile(scores, ["1"] * len(scores), str(column + 1))

    def _divided(self, raw: str) -> str:
        return raw if self._rule.divisor == 1 else f"({raw}) / {self._rule.divisor}"

    def _scaled(self, raw: str) -> str:
        raw, scale = self._divided(raw), float(self._rule.scale)
        return raw if scale == 1 else f"{self._dialect.double(scale)} * ({raw})"

    def _chain(self, operator: str, terms: Sequence[str]) -> str:
        """Each operator in a row nests one level deeper, so long rows get brackets."""
        while len(terms) > self._dialect.longest:
            starts = range(0, len(terms), GROUP)
            terms = [f"({operator.join(terms[start : start + GROUP])})" for start in starts]
        return operator.join(terms)
