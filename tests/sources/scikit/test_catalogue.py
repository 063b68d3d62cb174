import pytest

from tests.models.probes import trees_of
from tests.models.scikit import cases, fitted
from tests.sources.scikit.agreement import assert_exact


@pytest.mark.parametrize("name", cases())
def test_agrees_with_the_library_before_and_after_saving(name, tmp_path):
    loaded, again = assert_exact(fitted(name), tmp_path)
    assert again.schema == loaded.schema
    for before, after in zip(trees_of(loaded), trees_of(again), strict=True):
        assert after.about == before.about
        nodes = range(1, before.n_nodes)
        assert list(map(after.condition, nodes)) == list(map(before.condition, nodes))
