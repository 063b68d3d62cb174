"""The model's file within a folder that MLflow saved."""

from pathlib import Path

import yaml

from treeviz.errors import ModelError, listed

MAX_BYTES = 2**20
# Each flavor with the field that names its file. Those that need no trust come first.
FLAVORS = dict.fromkeys(["xgboost", "lightgbm", "catboost", "onnx", "pmml"], "data")
FLAVORS |= {"sklearn": "pickled_model"}


def model_in(folder: Path) -> Path:
    if (index := _inside(folder, "MLmodel")).stat().st_size > MAX_BYTES:
        raise ModelError(
            f"MLmodel is over treeviz's limit of {MAX_BYTES:,} bytes. Name the model's file."
        )
    try:
        flavors = {**yaml.load(index.read_bytes(), yaml.BaseLoader)["flavors"]}
        names = [flavors[name][field] for name, field in FLAVORS.items() if name in flavors]
        if names:
            return _inside(folder, names[0])
    except (LookupError, RecursionError, TypeError, yaml.YAMLError):
        raise ModelError("MLmodel is damaged. Save the model again, or name its file.") from None
    raise ModelError(
        f"This MLflow model has the flavors {listed(flavors)}, and treeviz reads "
        f"{listed(FLAVORS)}. Load it with MLflow, and pass the model that it holds."
    )


def _inside(folder: Path, name: str) -> Path:
    path = (folder / name).resolve()  # links too must stay inside
    if not (path.is_relative_to(folder.resolve()) and path.is_file()):
        raise ModelError(f"{name[:60]!r} is not a file inside the folder. Name the model's file.")
    return path
