"""The manual as a site: ``make docs``. The README is its front page, and lists the rest."""

import re

import treeviz

project, version = "treeviz", treeviz.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/*.rst", "gallery/**.md"]
html_theme, html_title, html_show_copyright = "furo", "treeviz", False
myst_enable_extensions, myst_heading_anchors = ["html_image"], 3
autodoc_typehints, smartquotes = "none", False  # which would make a dash of --
exclude_patterns = [".*", "build", "node_modules"]


def with_contents(app, name, source):
    """Each row of the README's table of pages is a section of the sidebar."""
    if name == root_doc:
        rows = re.findall(r"^\| (\w[\w ]*) \| (\[.*) \|$", source[0], re.M)
        for caption, cell in rows:
            pages = "\n".join(re.findall(r"\]\((.*?)\.(?:md|rst)\)", cell))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n{pages}\n```\n"
    elif name in ("README.zh", "gallery/data/README"):
        source[0] = f"---\norphan: true\n---\n{source[0]}"


def setup(app):
    app.connect("source-read", with_contents)
