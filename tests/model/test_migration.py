"""Files that earlier releases wrote, with what those releases predicted and said of them."""

import json
from pathlib import Path

import pytest

import treeviz as tv
from tests.said import ENGLISH, caption_of
from treeviz.model.ensemble import member
from treeviz.words.language import Language

FILES = Path(__file__).parent / "files"
ANSWERS = json.loads((FILES / "version-1-answers.json").read_bytes())
REWORDED = {
    "note.category_hashes": ENGLISH.entries["note.category_hashes"].replace(
        "give the live model with rows, or ", ""
    ),
    "note.base_score": "Leaves add to a base score of {0}.",
    "note.probability_formula": "Probability = {0}.",
}
AS_BEFORE = Language(ENGLISH.entries | REWORDED)


def assert_as_before(model, before):
    tree = member(model, None)
    said = " ".join([caption_of(tree), *map(AS_BEFORE.note, tree.about.notes)]).strip()
    assert said == before["said"]
    assert "<svg" in tv.draw(model).to_svg()
    if before["predicted"] is None:
        with pytest.raises(tv.TreevizError):
            model.predict(before["rows"])
    else:
        assert model.predict(before["rows"]).tolist() == before["predicted"]


@pytest.mark.parametrize("name", ANSWERS)
def test_version_1_opens_whole_and_can_be_saved_again(name, tmp_path):
    model = tv.load(FILES / "version-1" / f"{name}.json")
    assert_as_before(model, ANSWERS[name])
    model.save(tmp_path / "again.json")
    assert_as_before(tv.load(tmp_path / "again.json"), ANSWERS[name])


def test_version_2_opens_for_ever():
    model = tv.load(FILES / "ensemble-v2.json")
    rows = [[3, "Oslo"], [3, "Lima"], [8, "Paris"], [None, "Lima"]]
    xgboost_said = [4.4226646, 6.851819, 5.9024758, 8.1312733]
    assert model.predict(rows).tolist() == pytest.approx(xgboost_said)
    assert model[0].notes[-1].kind == "unencoded_missing_higher"


def test_a_version_1_tree_of_our_own_knows_all_its_gaps():
    assert tv.load(FILES / "version-1" / "c45.json").about.lists_gaps
    assert not tv.load(FILES / "version-1" / "pca.json").about.lists_gaps
