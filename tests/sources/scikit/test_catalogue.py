from dataclasses import replace

import pytest

from tests.models.probes import trees_of
from tests.models.scikit import cases, fitted
from tests.sources.scikit.agreement import assert_exact
from treeviz.model.conditions import Interval


@pytest.mark.parametrize("name", cases())
def test_agrees_with_the_library_before_and_after_saving(name, tmp_path):
    loaded, again = assert_exact(fitted(name), tmp_path)
    for before, after in zip(loaded.schema.features, again.schema.features, strict=True):
        assert set(after.categories or ()) <= {"", *(before.categories or ())}
        assert replace(after, categories=before.categories, has_unlisted=False) == before
    assert replace(again.schema, features=loaded.schema.features) == loaded.schema
    for before, after in zip(trees_of(loaded), trees_of(again), strict=True):
        assert after.about == before.about
        nodes = [n for n in range(1, before.n_nodes) if isinstance(before.condition(n), Interval)]
        assert list(map(after.condition, nodes)) == list(map(before.condition, nodes))
