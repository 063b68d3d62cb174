"""Your own node class

The fields are found by their usual names. They do not say which way a tie goes, so `left_when`
does.
"""

from dataclasses import dataclass

import treeviz as tv


@dataclass
class Node:
    feature: str | None = None
    threshold: float | None = None
    left: "Node | None" = None
    right: "Node | None" = None
    label: str | None = None


short_trip = Node("rain (mm)", 0.5, Node(label="walk"), Node(label="bus"))
long_trip = Node("distance (km)", 12, Node(label="bike"), Node(label="train"))
root = Node("distance (km)", 2.5, short_trip, long_trip)

tv.draw(root, left_when="<", title="How to get there").save("node_class.png", dpi=144)
