"""One node's working, and its arithmetic in words, in the order that the books write it."""

from typing import NamedTuple

from treeviz.words.language import Language
from treeviz.words.numbers import count_text, number_text, signed
from treeviz.words.terminal import aligned

MOST_BRANCHES = 8  # to list for one feature
MOST_CLASSES = 6  # to count apart


class WorkedBranch(NamedTuple):
    answer: str
    weight: float  # its rows, unless they were weighted or shared out
    amounts: tuple[float, ...]  # the weight of each class, or else the mean
    impurity: float


class Offer(NamedTuple):
    """A feature's best split at one node."""

    feature: str
    split: str  # empty if the feature cannot split these rows
    figures: dict[str, float]  # by the table's English headings
    verdict: str
    branches: tuple[WorkedBranch, ...] = ()  # those that get any rows
    known: WorkedBranch | None = None  # the rows with a value, if the split is judged on them alone
    cuts: tuple[tuple[float, float], ...] = ()  # a number's candidate cuts, each with its gain
    cut: float | None = None  # the best of them

    @property
    def score(self) -> float:
        """What features are compared by."""
        return self.figures.get("gain ratio", self.figures["gain"])


class Calculation(NamedTuple):
    label: str
    sum: str  # ends in "=", or is empty
    result: str


class NodeSums(NamedTuple):
    """All that was weighed at one node."""

    node: int
    rule: str  # that leads here; empty at the root
    rows: float
    whole: WorkedBranch
    classes: dict[int, str]  # their positions and names, in the order that wins ties
    measure: str
    lines: tuple[Offer, ...]
    winner: str | None  # None at a leaf
    say: Language

    def title(self) -> str:
        key, value = "leaf" if self.winner is None else "node", figure(self.whole.impurity)
        return self.word(key, id=self.node, n=self.rows, value=value)

    def word(self, key: str, /, **values: object) -> str:
        """An entry of the catalogue's table, or the label of one of an offer's figures."""
        gain = "information_gain" if self.measure == "entropy" else "gain"
        key = {f"{self.measure} after": "after", "gain": gain}.get(key, key).replace(" ", "_")
        return self.say(f"working.{key}", measure=self.say.measure(self.measure), **values)  # type: ignore[arg-type]

    def notes(self) -> list[str]:
        """Where the node is, how its impurity is reckoned, and what decides."""
        say, whole = self.say, self.whole
        notes = [self.word("where", rule=self.rule)] * bool(self.rule)
        counts = {at: whole.amounts[at] for at in self.classes if whole.amounts[at] > 0}
        if 0 < len(counts) <= MOST_CLASSES:
            shares = [_share(count, whole.weight) for count in counts.values()]
            formula = "1 − " + " − ".join(f"({share})²" for share in shares)
            if self.measure == "entropy":
                formula = "−" + " − ".join(
                    self.word("entropy_term", share=share) for share in shares
                )
            named = (self.word("count", name=self.classes[at], n=n) for at, n in counts.items())
            listed, value = say.joined("parts", named), figure(whole.impurity)
            notes.append(self.word("formula", counts=listed, formula=formula, value=value))
        if unable := [line.feature for line in self.lines if not line.split]:
            notes.append(self.word("unable", names=say.some(unable, MOST_BRANCHES)))
        return notes

    def table(self, offer: Offer) -> list[list[str]]:
        """A heading, and a row for each branch."""
        classes = self.classes if len(self.classes) <= MOST_CLASSES else {}
        middle = classes.values() if self.classes else [self.word("mean")]
        rows = [["", *middle, self.word("share"), self.say.measure(self.measure)]]
        total = (offer.known or self.whole).weight
        for answer, weight, amounts, impurity in offer.branches[:MOST_BRANCHES]:
            cells = [count_text(amounts[at]) for at in classes]
            cells = cells if self.classes else [number_text(amounts[0])]
            rows.append([answer, *cells, _share(weight, total), figure(impurity)])
        if (rest := len(offer.branches) - MOST_BRANCHES) > 0:
            rows.append([self.say("list.more", n=rest), *[""] * (len(rows[0]) - 1)])
        return rows

    def steps(self, offer: Offer) -> list[Calculation]:
        """From the branches' impurities to the figure that decides."""
        judged, own = offer.known or self.whole, {k: figure(v) for k, v in offer.figures.items()}
        after = figure(sum(each.weight * each.impurity for each in offer.branches) / judged.weight)
        steps, fall = (
            [Calculation("weighted_sum", "", after)],
            f"{figure(judged.impurity)} − {after}",
        )
        if offer.known:
            steps.append(Calculation("known", "", figure(judged.impurity)))
            fall = f"{_share(judged.weight, self.whole.weight)} × ({fall})"
        steps.append(Calculation("gain", f"{fall} =", gain := own["gain"]))
        if offer.figures.get("cut charge"):
            steps.append(Calculation("cut charge", "", own["cut charge"]))
            steps.append(
                Calculation("net gain", f"{gain} − {own['cut charge']} =", own["net gain"])
            )
            gain = own["net gain"]
        if "gain ratio" in own:
            steps.append(Calculation("split info", "", own["split info"]))
            steps.append(
                Calculation("gain ratio", f"{gain} / {own['split info']} =", own["gain ratio"])
            )
        return [step._replace(label=self.word(step.label)) for step in steps]

    def text(self) -> str:
        """A line for each feature."""
        names = dict.fromkeys(name for line in self.lines for name in line.figures)
        rows = [[*map(self.word, ["feature", "split", *names]), ""]]
        for line in self.lines:
            cells = [figure(line.figures[name]) if line.figures else "" for name in names]
            rows.append([line.feature, line.split, *cells, line.verdict])
        table = aligned(list(zip(*rows, strict=True)), range(2, len(names) + 2))
        return "\n".join([self.title(), *(f"  {line}" for line in table)])


def figure(number: float) -> str:
    """Four decimals, as the books print them, unless that would hide a small number."""
    if abs(number) >= 1e4:
        return number_text(number)
    text = f"{number + 0.0:.4f}" if abs(number) >= 1e-3 or not number else f"{number:.2e}"
    return signed(text)


def _share(part: float, whole: float) -> str:
    return f"{count_text(part)}/{count_text(whole)}"
