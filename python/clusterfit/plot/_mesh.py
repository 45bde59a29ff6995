"""The area around each node of a mesh, for filled maps."""

from __future__ import annotations

import numpy as np
from matplotlib.tri import Triangulation
from numpy.typing import ArrayLike

from .._input.arrays import as_array, as_row_numbers
from .._types import Floats, Integers

#: A triangle this many times as long as the spacing at its nodes spans a hole or a notch.
_LONGEST_EDGE = 4
#: The spacing at a node is its third shortest edge, which in a stretched mesh is a long one.
_SPACING_RANK = 2


def triangles_between(positions: Floats) -> Integers:
    """The Delaunay triangles of the nodes, without those that span a hole."""
    try:
        mesh = Triangulation(*positions.T)
    except (RuntimeError, ValueError):
        raise ValueError("the coordinates span no area; pass two columns that do") from None
    lengths = np.linalg.norm(np.subtract(*positions[mesh.edges.T]), axis=1).repeat(2)
    nodes = mesh.edges.ravel()
    degrees = np.bincount(nodes, minlength=len(positions))
    chosen = np.cumsum(degrees) - degrees + np.minimum(degrees - 1, _SPACING_RANK)
    spacings = lengths[np.lexsort((lengths, nodes))][chosen]
    corners = positions[mesh.triangles]
    longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    kept = longest <= _LONGEST_EDGE * spacings[mesh.triangles].max(axis=1)
    return np.asarray(mesh.triangles[kept], np.intp)


def triangles_of(elements: ArrayLike, n_nodes: int) -> Integers:
    array = as_array(elements, "elements")
    if array.ndim != 2 or array.shape[1] not in (3, 4):
        raise ValueError(f"elements must list 3 or 4 corners each, got the shape {array.shape}")
    nodes = as_row_numbers(array.ravel(), "elements", n_nodes).reshape(array.shape)
    return nodes if array.shape[1] == 3 else np.concatenate([nodes[:, :3], nodes[:, [0, 2, 3]]])


def patches(positions: Floats, triangles: Integers, zones: Integers) -> tuple[Floats, Integers]:
    """Four corners for each patch, and three nodes whose mean it shows.

    A triangle within one zone is a patch. Others are shared out between their nodes, so that no
    zone appears between two that merely meet.
    """
    is_uniform = (zones[triangles] == zones[triangles[:, :1]]).all(axis=1)
    whole, shared = triangles[is_uniform], triangles[~is_uniform]
    corners = positions[shared]
    ahead, behind = ((corners + np.roll(corners, step, axis=1)) / 2 for step in (-1, 1))
    middles = np.broadcast_to(corners.mean(axis=1, keepdims=True), corners.shape)
    thirds = np.stack([corners, ahead, middles, behind], axis=2).reshape(-1, 4, 2)
    outlines = np.concatenate([positions[whole[:, [0, 1, 2, 2]]], thirds])
    nodes = np.concatenate([whole, shared.repeat(3).reshape(-1, 3)])
    inside = zones[nodes[:, 0]] >= 0
    return outlines[inside], nodes[inside]
