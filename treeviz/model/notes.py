"""What a reader must be told about a model, as records that any language can word."""

from typing import NamedTuple

from treeviz.model.labels import Label


class Note(NamedTuple):
    kind: str  # an entry of the catalogues' ``note`` table
    values: tuple[Label, ...] = ()  # for the entry's places; a tuple among them is a list
