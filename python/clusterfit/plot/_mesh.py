"""The polygons that show a mesh: its plane elements, its surface, or a slice through it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._types import Booleans, Floats, Integers
from .._zone.mesh import Block, Mesh, matching_sides


class Polygons(NamedTuple):
    """All have the same number of corners, of which some may be repeats."""

    #: Polygons by corners by x, y and z.
    corners: Floats
    #: For each corner, the cell of the field that it shows.
    cells: Integers


def surface(mesh: Mesh, positions: Floats, inside: Booleans) -> list[Polygons]:
    """Of a solid, the outer faces of the elements that are `inside`. Otherwise all elements."""
    kept = [_counted(block, mesh, inside) for block in mesh.blocks]
    counts = [
        len(part) * len(block.type.faces) for block, part in zip(mesh.blocks, kept, strict=True)
    ]
    is_outer = np.ones(sum(counts), bool)
    if mesh.is_solid:
        pairs = zip(mesh.blocks, kept, strict=True)
        matches = matching_sides([(block.type, block.nodes[part]) for block, part in pairs])
        is_outer = matches == np.arange(len(matches))
    found = []
    for block, part, shown in zip(
        mesh.blocks, kept, np.split(is_outer, np.cumsum(counts)), strict=False
    ):
        for number, face in enumerate(block.type.faces):
            elements = part[shown[number :: len(block.type.faces)]]
            nodes = block.nodes[np.ix_(elements, block.type.outline(face))].astype(np.intp)
            found.append(Polygons(positions[nodes], _cells(mesh, block, elements, nodes)))
    return found


def section(mesh: Mesh, positions: Floats, axis: int, level: float) -> list[Polygons]:
    """Where the plane on which the coordinate `axis` is `level` cuts each solid element."""
    heights = positions[:, axis] - level
    # A plane between two layers of elements cuts the upper one, if there is any.
    is_top = max(heights[block.nodes].max() for block in mesh.blocks) <= 0
    is_above = heights >= 0 if is_top else heights > 0
    found = []
    for block in mesh.blocks:
        sides = is_above[block.nodes]
        elements = np.flatnonzero(sides.any(axis=1) & ~sides.all(axis=1))
        if not len(elements):
            continue
        start, end = (
            block.nodes[np.ix_(elements, ends)] for ends in np.transpose(block.type.edge_links())
        )
        is_cut = is_above[start] != is_above[end]
        shares = heights[start] / np.where(is_cut, heights[start] - heights[end], np.inf)
        points = positions[start] + shares[..., None] * (positions[end] - positions[start])
        order = _around_middle(np.delete(points, axis, axis=2), is_cut)
        nodes = np.take_along_axis(np.where(shares <= 0.5, start, end), order, axis=1)
        corners = np.take_along_axis(points, order[..., None], axis=1)
        found.append(Polygons(corners, _cells(mesh, block, elements, nodes)))
    return found


def patches(parts: list[Polygons], zones: Integers) -> Polygons:
    """Polygons that each lie in one zone, without those that are outside.

    A polygon whose corners are in several zones is shared out between them, so that no zone appears
    between two that merely meet.
    """
    pieces = []
    for corners, cells in parts:
        is_uniform = (zones[cells] == zones[cells[:, :1]]).all(axis=1)
        shared = corners[~is_uniform]
        ahead, behind = ((shared + np.roll(shared, step, axis=1)) / 2 for step in (-1, 1))
        middles = np.broadcast_to(shared.mean(axis=1, keepdims=True), shared.shape)
        kites = np.stack([shared, ahead, middles, behind], axis=2).reshape(-1, 4, 3)
        pieces.append(Polygons(corners[is_uniform], cells[is_uniform]))
        pieces.append(Polygons(kites, cells[~is_uniform].reshape(-1, 1).repeat(4, axis=1)))
    places = np.arange(max(piece.cells.shape[1] for piece in pieces))
    corners, cells = (
        np.concatenate([array.take(places, axis=1, mode="clip") for array in arrays])
        for arrays in zip(*pieces, strict=True)
    )
    inside = zones[cells[:, 0]] >= 0
    return Polygons(corners[inside], cells[inside])


def _counted(block: Block, mesh: Mesh, inside: Booleans) -> Integers:
    """The elements to draw. Masking part of a solid lays bare the faces behind it."""
    if mesh.on == "elements":
        return np.flatnonzero(inside[block.rows])
    if mesh.is_solid:
        return np.flatnonzero(inside[block.nodes[:, : block.type.n_corners]].all(axis=1))
    return np.arange(len(block.nodes))


def _cells(mesh: Mesh, block: Block, elements: Integers, nodes: Integers) -> Integers:
    if mesh.on == "nodes":
        return nodes.astype(np.intp)
    return np.broadcast_to(block.start + elements[:, None], nodes.shape)


def _around_middle(points: Floats, is_corner: Booleans) -> Integers:
    """The places of each polygon's corners in order. The last is repeated to fill the row."""
    counts = is_corner.sum(axis=1, keepdims=True)
    offsets = (
        points - (points * is_corner[..., None]).sum(axis=1, keepdims=True) / counts[..., None]
    )
    angles = np.where(is_corner, np.arctan2(offsets[..., 1], offsets[..., 0]), np.inf)
    places = np.minimum(np.arange(counts.max()), counts - 1)
    return np.take_along_axis(np.argsort(angles, axis=1), places, axis=1)
