"""Bringing a file of an earlier format version up to the present one."""

import re
from typing import Any

# Version 1 kept its notes as English sentences. Each pattern's groups are the note's values.
SENTENCES = {
    "category_codes": r"Categories are shown as codes\. Load the whole forest.*",
    "unnamed_categories": r"Categories are shown by their codes.*",
    "category_hashes": r"CatBoost keeps only a hash.*",
    "first_round": r"LightGBM adds any starting score.*",
    "resampled": r"Fitted on a resample.*",
    "stopped_early": r"Fitting stopped early: ([\d,]+) later trees? (?:is|are) not used\.",
    "missing_lower": r"Missing values go with the lower values.*",
    "missing_higher": r"Missing values go with the higher values.*",
    "unencoded_missing_lower": r"Except in encoded columns, missing values go with the lower .*",
    "unencoded_missing_higher": r"Except in encoded columns, missing values go with the higher .*",
    "all_splits_derived": r"All splits are on outputs of (.+), not on the raw columns\.",
    "some_splits_derived": r"Some splits are on outputs of (.+), not on the raw columns\.",
    "derived_features": r"Some features are outputs of (.+)\.",
    "member": r"Tree (\d+) of ([\d,]+) \(counting from 0\) in (.+)",
}


def migrated(document: dict[str, Any]) -> dict[str, Any]:
    """Anything out of shape is left as it is, for the reader to name."""
    if document["version"] > 1:
        return document
    # Only LightGBM rounds integers, and it also writes spaces as underscores.
    if isinstance(schema := document.get("schema"), dict) and schema.get("rounds_integers"):
        document = document | {"schema": schema | {"spaces_lost": _lacks_spaces(schema)}}
    if isinstance(document.get("trees"), list):
        return document | {"trees": list(map(_tree_of_version_1, document["trees"]))}
    return document | {
        name: _tree_of_version_1(document[name]) for name in document.keys() & {"tree"}
    }


def _lacks_spaces(schema: dict[str, Any]) -> bool:
    features = schema["features"] if isinstance(schema.get("features"), list) else []
    names = "".join(str(each.get("name")) for each in features if isinstance(each, dict))
    return "_" in names and " " not in names


def _tree_of_version_1(tree: Any) -> Any:
    if not isinstance(tree, dict) or not isinstance(tree.get("about"), dict):
        return tree
    about = dict(tree["about"])
    if isinstance(about.get("notes"), list):
        about["notes"] = list(map(_note, about["notes"]))
    if isinstance(caption := about.get("caption"), str):
        about["caption"] = [_note(caption)] * bool(caption)
    if about.get("source") in ("ID3", "C4.5", "CART"):  # treeviz's own builder saw every gap
        about["lists_gaps"] = True
    return tree | {"about": about}


def _note(sentence: Any) -> Any:
    """A sentence that has no record is kept word for word."""
    if not isinstance(sentence, str):
        return sentence
    for kind, pattern in SENTENCES.items():
        if found := re.fullmatch(pattern, sentence):
            return {"kind": kind, "values": list(map(_value, found.groups()))}
    return {"kind": "verbatim", "values": [sentence]}


def _value(text: str) -> int | str:
    return int(text.replace(",", "")) if re.fullmatch(r"\d[\d,]{0,11}", text) else text
