"""A textbook dict, in the textbook's style

The nested dict from Peter Harrington's *Machine Learning in Action*, drawn with matplotlib
annotations that you can restyle.
"""

import treeviz as tv

tree = {"no surfacing": {0: "no", 1: {"flippers": {0: "no", 1: "yes"}}}}

ax = tv.plot_tree(tree, style="classic", title="Is it a fish?")
ax.texts[0].get_bbox_patch().set_facecolor("lemonchiffon")
ax.figure.savefig("fish.png", dpi=144)
