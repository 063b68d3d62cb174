"""A model across a slice, with the bound rows to show on it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from treeviz.analysis.plane.points import Points, points_of, read_rows
from treeviz.analysis.plane.predictors import Predictor
from treeviz.analysis.plane.regions import Regions, grid_of, regions_of
from treeviz.analysis.plane.slices import Limits, Slice, slice_through
from treeviz.data import Binding
from treeviz.data.batches import InMemory
from treeviz.model import Tree

MOST_ROWS = 200_000  # taken from a file or a Spark frame


class SliceView(NamedTuple):
    plane: Slice
    regions: Regions
    points: Points | None
    output: int
    name: str | None  # of what is predicted
    binned: bool  # whether the points are only to be counted
    sample: tuple[int, int] | None  # how many rows were drawn, and from how many

    @classmethod
    def of(
        cls,
        binding: Binding[Predictor],
        features: list[int],
        output: int = 0,
        at: Any = None,
        limits: Sequence[Limits] = (None, None),
        *,
        most: int | None = 0,  # points; None for all
        cells: int | None = None,  # along each axis, if the regions must form a grid
        sampled: bool = False,  # whether rows in memory are sampled too
        with_answers: bool = True,
    ) -> "SliceView":
        model, data, answers = binding.model, binding.data, binding.answers(output)
        rows = truth = points = sample = None
        if data:
            batch = (
                data.whole if isinstance(data, InMemory) and not sampled else data.sample(MOST_ROWS)
            )
            rows = read_rows(model, batch, features)
            sample = (len(rows), data.count()) if len(rows) < data.count() else None
            # A booster's leaves are not on the scale of y.
            is_part = isinstance(model, Tree) and model.about.leaves != "prediction"
            if answers and with_answers and not is_part:
                truth = answers(batch)
                if answers.target.classes and not (truth >= 0).any():
                    raise answers.refusal(data)
        plane = slice_through(model, features, rows, at, limits)
        regions = regions_of(plane, output) if cells is None else grid_of(plane, output, cells)
        if rows is not None and most != 0:
            points = points_of(plane, regions, rows, truth, output, most)
        return cls(
            plane, regions, points, output, binding.target_name(output), most is None, sample
        )
