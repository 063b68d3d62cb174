import numpy as np
import pandas as pd
import pytest

from treeviz.errors import OptionError
from treeviz.model import Feature, Schema, Target
from treeviz.model.encoding import encode
from treeviz.model.schema import renamed_targets


def names(schema):
    return [feature.name for feature in schema.features]


@pytest.mark.parametrize("given", [[1, 2], np.array([1.0, 2.0]), pd.Index(["1", "2"]), range(1, 3)])
def test_any_sequence_names_the_features(given):
    assert names(Schema.of_columns(2).renamed(given)) == ["1", "2"]


def test_a_mapping_renames_by_name_or_position_and_may_swap():
    schema = Schema.of_columns(3, ["a", "b", "c"])
    assert names(schema.renamed({"a": "b", "b": "a", 2: "z"})) == ["b", "a", "z"]


def test_a_mapping_renames_both_features_that_read_a_column():
    schema = Schema((Feature("a", "a"), Feature("a", "a", categories=(1,)), Feature("b", "b")))
    assert names(schema.renamed({"a": "z"})) == ["z", "z", "b"]


def test_a_renamed_feature_reads_its_old_column_or_its_new_one():
    schema = Schema.of_columns(1, ["old"]).renamed(["new"])
    for record in {"old": 1}, {"new": 1}, {"new": 2, "old": 1}:
        assert encode(schema, [record], [0]).column(0).tolist() == [1]


def test_names_give_a_named_tree_its_column_order():
    schema = Schema((Feature("b", "b"),)).renamed(["a", "b"])
    assert encode(schema, [[1, 2]], [0]).column(0).tolist() == [2]


@pytest.mark.parametrize(
    ("schema", "given", "message"),
    [
        (Schema.of_columns(2), ["a"], "has 1 names, but the model reads 2"),
        (Schema.of_columns(2), ["a", "b", "c"], "has 3 names"),
        (Schema.of_columns(2), "ab", "must come as a list"),
        (Schema.of_columns(2), {"z": "a"}, "no feature 'z'"),
        (Schema((Feature("b", "b"),)), ["a"], "lacks 'b'"),
    ],
)
def test_wrong_feature_names(schema, given, message):
    with pytest.raises(OptionError, match=message):
        schema.renamed(given)


def test_class_names_change_what_is_shown_and_not_what_is_predicted():
    target = Target(classes=(0, 1))
    assert target.renamed(["no", "yes"]) == Target(None, (0, 1), ("no", "yes"))
    assert target.renamed({"1": "yes", 7: "absent"}).class_names == ("0", "yes")
    assert renamed_targets((target, target), [["a", "b"], ["c", "d"]])[1].class_names == ("c", "d")


def test_wrong_class_names():
    with pytest.raises(OptionError, match="has 1 names, but the model has 2"):
        Target(classes=(0, 1)).renamed(["a"])
    with pytest.raises(OptionError, match="predicts numbers"):
        Target().renamed(["a"])
