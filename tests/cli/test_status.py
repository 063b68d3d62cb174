"""What a terminal sees while a command works, and when its output cannot be written."""

import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

IRIS = Path(__file__).parents[2] / "gallery/trees/iris.json"
TREEVIZ = sys.executable, "-m", "treeviz"


def on_screen(written):
    """The lines that are left, once each carriage return has had its effect."""
    lines = []
    for line in written.decode().split("\r\n"):
        cells = ""
        for piece in line.split("\r"):
            cells = piece + cells[len(piece) :]
        lines.append(cells.rstrip())
    return "\n".join(lines)


@pytest.mark.parametrize("arguments", [["convert"], ["render", "--tree", "5"]])
def test_a_waiting_command_says_so_and_leaves_only_its_result(run, arguments):
    """The model is held back until the line has been painted twice."""
    screen, terminal = pty.openpty()
    streams = {"stdin": subprocess.PIPE, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen([*TREEVIZ, *arguments, "-"], **streams) as command:
        os.close(terminal)
        written = b""
        while written.count(b" s  Working") < 2:
            written += os.read(screen, 4096)
        command.stdin.write(IRIS.read_bytes())
        command.stdin.close()
        with suppress(OSError):  # Linux ends a closed terminal with an error
            while more := os.read(screen, 4096):
                written += more
    os.close(screen)
    assert on_screen(written) == run(*arguments, IRIS).output


def failure(*arguments, **streams):
    done = subprocess.run([*TREEVIZ, *arguments], stderr=subprocess.PIPE, text=True, **streams)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    return line


@pytest.mark.parametrize(
    "arguments",
    [
        ["info", IRIS],
        ["render", IRIS, "--format", "svg"],
        ["convert", IRIS, "-o", "/dev/full"],
        ["-h"],
    ],
)
def test_a_full_disk_gives_one_line(arguments):
    with Path("/dev/full").open("wb") as full:
        line = failure(*arguments, stdout=full)
    assert line.startswith("Error: ") and "No space left on device" in line
    assert "folder" not in line


def test_a_closed_pipe_gives_one_line():
    reader, writer = os.pipe()
    os.close(reader)
    assert "Standard output: cannot be written (Broken pipe)" in failure(
        "info", IRIS, stdout=writer
    )
    os.close(writer)
    assert "is closed" in failure("info", IRIS, preexec_fn=lambda: os.close(1))
