"""The one way in for rows: ``bind`` joins a model to X, y, weights and rows to follow."""

from treeviz.data.binding import Binding, DataFile, Positions, bind

__all__ = ["Binding", "DataFile", "Positions", "bind"]
