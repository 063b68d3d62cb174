"""Whether a model's trees give the answers of the live model that they were read from."""

from typing import Any

from treeviz.errors import ModelError
from treeviz.model.encoding import Rows
from treeviz.model.notes import Note
from treeviz.model.schema import Schema

CAUSES = {
    "disagrees": "The {0}'s own {1} gives other answers than treeviz finds in its trees",
    "unchecked": "The {0} has code of its own, and its {1} fails on the rows that would test it",
}


class InexactError(ModelError):
    """The trees can be drawn, but they do not speak for their model."""


class Verdict:
    """A settled verdict, as a file or a pickle holds it. A live model's is still open."""

    def __init__(self, fault: Note | None = None) -> None:
        self.fault = fault  # a kind among CAUSES, with the model's name and its method's

    def __reduce__(self) -> tuple[Any, ...]:
        self.probe()
        return Verdict, (self.fault,)

    def probe(self, if_in_doubt: bool = False) -> None:
        """Compare the answers for rows that are made from the splits, once."""

    def compare(self, X: Any, rows: Rows, schema: Schema) -> None:
        """Compare the answers for some of a user's rows, which ``schema`` has encoded."""

    def require(self) -> None:
        self.probe()
        if self.fault:
            raise InexactError(
                f"{CAUSES[self.fault.kind].format(*self.fault.values)}, so treeviz only draws "
                "them. Use the model itself to predict, or pass the plain tree model inside it."
            )

    def passed(self, X: Any, rows: Rows, schema: Schema) -> Rows:
        self.require()
        if rows is not X:
            self.compare(X, rows, schema)
            self.require()
        return rows


TRUSTED = Verdict()  # of a model that has no live one to differ from
