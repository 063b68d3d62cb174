"""Running Graphviz's ``dot`` program."""

import os
import shutil
import subprocess
import sys
import tempfile
from html import escape
from pathlib import Path

from treeviz.drawing.text.fonts import bundled, warn_of_missing
from treeviz.drawing.text.typesetting import typesetter
from treeviz.errors import OutputError

_INSTALL = {"darwin": "brew install graphviz", "win32": "winget install graphviz"}
_SMALLER = "Save it as SVG or PDF, fold the tree with max_leaves, or leave engine out."


def run_dot(source: str, kind: str, dpi: float, font: str | None) -> bytes:
    program = shutil.which("dot")
    if program is None:
        command = _INSTALL.get(sys.platform, "sudo apt install graphviz")
        raise OutputError(
            f"engine='graphviz' needs the dot program, which is not on PATH. Install it with "
            f"'{command}', or leave engine out: treeviz draws without it."
        )
    warn_of_missing(typesetter(font, False).missing(source))
    arguments = [program, f"-T{kind}", *[f"-Gdpi={dpi}"] * (kind == "png")]
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "fonts.conf")
        settings.write_text(_font_settings(), encoding="utf-8")
        # A fixed date keeps a PDF's bytes the same.
        environment = os.environ | {"FONTCONFIG_FILE": str(settings), "SOURCE_DATE_EPOCH": "0"}
        done = subprocess.run(
            arguments, input=source.encode(), capture_output=True, env=environment
        )
    complaint = " ".join(done.stderr.decode(errors="replace").split())
    if "too large" in complaint:  # dot shrinks such a bitmap, and still reports success
        raise OutputError(f"The picture is past dot's limit of 32,767 pixels a side. {_SMALLER}")
    if done.returncode:
        raise OutputError(f"dot failed ({complaint[:300]}). {_SMALLER}")
    return done.stdout


def _font_settings() -> str:
    """The machine's fonts and the bundled ones, so that Chinese needs no system font."""
    system = escape(os.environ.get("FONTCONFIG_FILE", "/etc/fonts/fonts.conf"))
    folders = "".join(f"<dir>{escape(str(face.path.parent))}</dir>" for face in bundled(False))
    return (
        f'<fontconfig><include ignore_missing="yes">{system}</include>{folders}'
        '<cachedir prefix="xdg">fontconfig</cachedir></fontconfig>'
    )
