"""The types of finite elements, with their nodes in the order of VTK and meshio."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

Nodes = tuple[int, ...]


class ElementType(NamedTuple):
    """Corners come first, then a node on each edge, one on each of some faces, and the centre."""

    n_corners: int
    n_nodes: int
    #: The corners at the ends of each edge.
    edges: tuple[Nodes, ...]
    #: The corners around each face. A plane element is its own one face.
    faces: tuple[Nodes, ...]

    @property
    def is_solid(self) -> bool:
        return len(self.faces) > 1

    @property
    def sides(self) -> tuple[Nodes, ...]:
        """Where it can meet a neighbour: the faces of a solid, and otherwise the edges."""
        return self.faces if self.is_solid else self.edges

    def outline(self, corners: Nodes) -> Nodes:
        """All nodes on the way around a face."""
        if self.n_nodes == self.n_corners:
            return corners
        steps = pairwise((*corners, corners[0]))
        return tuple(node for start, end in steps for node in (start, self._middle(start, end)))

    def edge_links(self) -> list[Nodes]:
        """The pairs of nodes that follow each other on an edge."""
        if self.n_nodes == self.n_corners:
            return list(self.edges)
        return [(corner, self._middle(*edge)) for edge in self.edges for corner in edge]

    def links(self) -> list[Nodes]:
        """All pairs of neighbouring nodes. A node in the middle is linked to those around it."""
        middles = range(self.n_corners + len(self.edges), self.n_nodes)
        around = [*(self.outline(face)[1::2] for face in self.faces), tuple(middles[:-1])]
        inner = zip(middles, around, strict=False)
        return self.edge_links() + [(middle, node) for middle, nodes in inner for node in nodes]

    def _middle(self, *ends: int) -> int:
        return self.n_corners + [set(edge) for edge in self.edges].index(set(ends))


def _family(name: str, node_counts: Nodes, edges: str, faces: str) -> dict[str, ElementType]:
    """Each word of `edges` and `faces` has a digit for each corner."""
    parts = [tuple(tuple(map(int, word)) for word in text.split()) for text in (edges, faces)]
    linear = node_counts[0]
    return {
        name if count == linear else f"{name}{count}": ElementType(linear, count, *parts)
        for count in node_counts
    }


#: By meshio's names. Of two types with as many nodes, the plane one is first.
ELEMENT_TYPES = {
    **_family("triangle", (3, 6, 7), "01 12 20", "012"),
    **_family("quad", (4, 8, 9), "01 12 23 30", "0123"),
    **_family("tetra", (4, 10), "01 12 20 03 13 23", "013 123 203 021"),
    **_family("pyramid", (5, 13), "01 12 23 30 04 14 24 34", "0321 014 124 234 304"),
    **_family("wedge", (6, 15, 18), "01 12 20 34 45 53 03 14 25", "0143 1254 2035 021 345"),
    **_family(
        "hexahedron",
        (8, 20, 27),
        "01 12 23 30 45 56 67 74 04 15 26 37",
        "0473 1265 0154 3762 0321 4567",
    ),
}
