"""What a tree's records say in English."""

from treeviz.words.notes import caption_text, note_text


def notes_of(tree):
    return tuple(map(note_text, tree.about.notes))


def caption_of(tree):
    return caption_text(tree.about.caption)
