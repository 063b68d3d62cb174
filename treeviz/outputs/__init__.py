"""Painters and writers. They decide no wording, colour or position of a tree's picture."""
