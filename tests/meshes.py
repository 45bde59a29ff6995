"""Small meshes of every type of element, with the nodes in VTK's order."""

import itertools

import numpy as np

CUBE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
#: How a square or a cube is cut into each linear type.
CUTS = {
    "triangle": ["012", "023"],
    "quad": ["0123"],
    "tetra": ["0126", "0236", "0376", "0746", "0456", "0516"],
    "wedge": ["012456", "023467"],
    "hexahedron": ["01234567"],
}
WEDGE_EDGES, CUBE_EDGES = "01 12 20 34 45 53 03 14 25", "01 12 23 30 45 56 67 74 04 15 26 37"
#: The corners between which each further node lies.
MIDDLES = {
    "triangle6": "01 12 20",
    "quad8": "01 12 23 30",
    "quad9": "01 12 23 30 0123",
    "tetra10": "01 12 20 03 13 23",
    "wedge15": WEDGE_EDGES,
    "wedge18": f"{WEDGE_EDGES} 0143 1254 2035",
    "hexahedron20": CUBE_EDGES,
    "hexahedron27": f"{CUBE_EDGES} 0374 1265 0154 3267 0123 4567 01234567",
}
TYPES = [*CUTS, *MIDDLES]


def is_solid(name):
    return not name.startswith(("triangle", "quad"))


def mesh_of(name, filled):
    """The nodes' positions and the elements, in the unit squares or cubes that are `filled`."""
    filled = np.atleast_3d(filled)
    cuts = [list(map(int, cut)) for cut in CUTS[name.rstrip("0123456789")]]
    corners = np.array(
        [place + np.array(CUBE)[cut] for place, cut in itertools.product(np.argwhere(filled), cuts)]
    )
    middles = [
        corners[:, list(map(int, word))].mean(axis=1) for word in MIDDLES.get(name, "").split()
    ]
    nodes = np.concatenate([corners, *(middle[:, None] for middle in middles)], axis=1)
    positions, numbers = np.unique(nodes.reshape(-1, 3), axis=0, return_inverse=True)
    return positions.astype(float), numbers.reshape(len(nodes), -1)


def notched(name, layers=2):
    """A plate of 9 x 6, with a notch from the top down to y = 2 between x = 4 and 5."""
    filled = np.ones((9, 6, layers if is_solid(name) else 1), bool)
    filled[4, 2:] = False
    return mesh_of(name, filled)
