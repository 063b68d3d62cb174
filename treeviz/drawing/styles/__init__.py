"""The styles. Each turns a subject and a view of it into a scene."""

from importlib import import_module

from treeviz.analysis.view import View
from treeviz.drawing.scene import Scene
from treeviz.drawing.subject import Subject
from treeviz.memory import collector_paused


@collector_paused()
def compose(subject: Subject, view: View) -> Scene:
    scene: Scene = import_module(f"{__name__}.{subject.options.drawn_style}").compose(subject, view)
    return scene
