"""A wrong option is the same mistake in every public function."""

import inspect

import pytest
from sklearn.ensemble import RandomForestClassifier

import treeviz as tv
from tests.pictures import iris

NOT_CALLED = ("Tree", "Ensemble", "Picture")


@pytest.mark.parametrize(
    "name", [name for name in tv.__all__ if name not in NOT_CALLED and not name.endswith("Error")]
)
def test_an_unknown_option_is_named(name):
    function = getattr(tv, name)
    taken = inspect.signature(function).parameters.values()
    needed = [iris()[0] for p in taken if p.default is p.empty and p.kind is not p.VAR_KEYWORD]
    with pytest.raises(tv.OptionError, match=r"There is no option 'colour'\. Use \w"):
        function(*needed, colour=1)


@pytest.mark.parametrize("function", [tv.draw, tv.rules, tv.to_sql, tv.to_python, tv.to_c])
@pytest.mark.parametrize("tree", ["first", 0.5, (0, 1, 2), [0, 1], 2])
def test_a_tree_that_is_not_one_of_the_ensembles(function, tree):
    forest = RandomForestClassifier(2, max_depth=1).fit(*iris()[1:])
    with pytest.raises(tv.OptionError, match="tree"):
        function(forest, tree=tree)
