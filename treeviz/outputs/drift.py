"""What ``drift`` returns."""

from typing import TYPE_CHECKING, Any

import numpy as np

from treeviz.drawing.subject import Subject
from treeviz.outputs.exports.rules.records import tree_rules
from treeviz.outputs.picture import Picture

if TYPE_CHECKING:
    import pandas


class Drift(Picture):
    """A picture of two tables in one tree, with its figures.

    Attributes:
        psi: The population stability index of the leaves' shares.
        flagged: The ids of the leaves that changed by more than chance explains.
    """

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        assert subject.shift
        self._shift = subject.shift
        self.psi = float(subject.shift.psi.sum())
        self.flagged: list[int] = subject.tree.ids[subject.shift.flagged].tolist()

    def __repr__(self) -> str:
        return f"<Drift: psi {self.psi:.3f}, flagged {self.flagged}>"

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each leaf. Its p-value is corrected for the number of leaves."""
        import pandas

        shift, tree = self._shift, self.subject.tree
        rules, _ = tree_rules(self.subject, self.subject.say, of_data=True)
        nodes = np.flatnonzero(tree.shape.is_leaf)
        columns: dict[str, Any] = {"node": tree.ids}
        name = "accuracy" if shift.measure == "right" else shift.measure
        for when, own in ("before", shift.before), ("after", shift.after):
            columns[f"rows_{when}"] = own.rows.astype(np.int64)
            columns |= {f"share_{when}": own.share, f"{name}_{when}": own.value}
        columns |= {"psi": shift.psi, "p_value": shift.p_value, "flagged": shift.flagged}
        frame = pandas.DataFrame({name: own[nodes] for name, own in columns.items()})
        return frame.assign(rule=[rule.text for rule in rules[: len(nodes)]])
