"""What a tree's records say in English."""

from treeviz.words.conditions import Phrases
from treeviz.words.language import language_named

ENGLISH = language_named("en")


def notes_of(tree):
    return tuple(map(ENGLISH.note, tree.about.notes))


def caption_of(tree):
    return ENGLISH.member(tree.about.caption)


def phrases_of(schema, complete=True, **settings):
    return Phrases(schema, ENGLISH, complete, None if complete else frozenset(), **settings)
