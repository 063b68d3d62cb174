"""``draw`` and ``plot_tree``."""

from typing import TYPE_CHECKING, Any

from treeviz.api.subjects import subject_of
from treeviz.outputs.picture import Picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["Picture", "draw", "plot_tree"]


def draw(source: Any, X: Any = None, y: Any = None, row: Any = None, **options: Any) -> Picture:
    """Draw a tree. The picture shows itself in a notebook, and ``save`` writes it to a file.

    ``X`` and ``y`` put charts of that data on the nodes. ``row`` highlights the path of a row:
    its values, its position in ``X``, or a small table of rows.

    The options are those of ``load`` (feature_names, class_names, left_when, trust), and tree,
    style, theme, orientation, align_leaves, max_leaves, max_depth, root, path_only, show,
    colors, font and title.
    """
    return Picture(subject_of(source, X, y, row, **options))


def plot_tree(
    source: Any,
    ax: "Axes | None" = None,
    *,
    X: Any = None,
    y: Any = None,
    row: Any = None,
    **options: Any,
) -> "Axes":
    """Draw a tree on a matplotlib Axes, or on a new figure. It takes the options of ``draw``.

    Unless ``max_leaves`` is given, the tree is folded until its text is large enough to read.
    """
    from treeviz.outputs.mpl.axes import plot

    return plot(subject_of(source, X, y, row, **options), ax)
