"""Files that treeviz knows and cannot read: each one's mark, its name, and what to give instead."""

from typing import Any

ZIP = rb"(?s)PK\x03\x04"
AS_JSON = "Write the tree's nodes as JSON, with the fields feature, threshold, left and right."
XML = r"\A\s*+(?:<\?xml[^>]*+>\s*+)?"
TABLE = "Grow a tree on it with treeviz build, or give it as --data beside a model."
PICTURE = "Give the model itself, or the text that its program prints."
NOT_A_TREE = "Give a decision tree, a forest or a booster."


def _is_notebook(document: Any) -> bool:
    return isinstance(document, dict) and {"cells", "nbformat"} <= document.keys()


# Marks are as for readers, and are tried after theirs.
UNSUPPORTED: list[tuple[Any, str, str]] = [
    (
        rb"(?:RD[AXB][23]\n)?(?:[XB]\n\0|A\r?\n[23]\r?\n\d{6})",
        "an object saved by R",
        'In R, run capture.output(print(fit), file="tree.txt"), or export it as PMML.',
    ),
    (
        rb"\xac\xed\0\x05",
        "a saved Java object, such as a Weka model",
        "Copy the tree from Weka's classifier output into a text file.",
    ),
    (rb"binf", "XGBoost's old binary format", "In XGBoost 2, call save_model('model.json')."),
    (rb"MATLAB \d", "a MATLAB file", AS_JSON),
    (rb"\x89HDF", "an HDF5 file, such as a Keras model", NOT_A_TREE),
    (rb"\x93NUMPY", "a NumPy array", "Save the fitted model itself, with joblib.dump."),
    (rb"PAR1", "a Parquet table", TABLE),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|%PDF-", "a picture or a PDF", PICTURE),
    (ZIP + rb".*model\.ini", "an H2O MOJO", "Convert it to PMML or ONNX."),
    (ZIP + rb".*data\.pkl", "a PyTorch file", NOT_A_TREE),
    (ZIP + rb".*xl/workbook\.", "a workbook", TABLE),
    (ZIP + rb".*workflow\.knime", "a KNIME workflow", "Save the tree with the PMML Writer node."),
    (ZIP + rb".*bundle\.json", "an MLeap bundle", "Save the Spark model's toDebugString as text."),
    (ZIP, "a zip archive", "Unpack it, and name the model in it."),
    (XML + r"<opencv_storage|\A%YAML.*+[-\s]++opencv_ml", "an OpenCV model", AS_JSON),
    (XML + r"<(?i:(?:!DOCTYPE )?(?:svg|html))\b", "a picture or a web page", PICTURE),
    (r"\A\s*<\?xml", "XML that is not PMML", "Export the tree as PMML."),
    (r"(?i)^@attribute\s", "an ARFF table", TABLE),
    (_is_notebook, "a Jupyter notebook", "In it, run treeviz.load(model).save('model.json')."),
]
