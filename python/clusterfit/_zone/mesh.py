"""The elements of a mesh, and which of its nodes or elements are neighbours."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core as core
from .._input.arrays import as_array
from .._input.containers import is_masked
from .._input.options import as_choice
from .._results import saved_as
from .._types import Booleans, Integers
from .elements import ELEMENT_TYPES, ElementType

NodeNumbers = NDArray[np.uint32]
#: So many elements are looked at to tell solids from plane elements with as many nodes.
_PROBED_ELEMENTS = 32
_MOST_NODES = 2**32 - 1


@saved_as("element_block", "type_name nodes start")
@dataclass(frozen=True, eq=False)
class Block:
    """Elements of one type."""

    type_name: str
    #: Elements by their nodes.
    nodes: NodeNumbers
    #: The row of the first of them in a field on elements.
    start: int

    @property
    def type(self) -> ElementType:
        return ELEMENT_TYPES[self.type_name]

    @property
    def rows(self) -> Integers:
        return np.arange(self.start, self.start + len(self.nodes))


@saved_as("mesh", "blocks on n_cells")
@dataclass(frozen=True, eq=False)
class Mesh:
    blocks: tuple[Block, ...]
    #: Where the field is: "nodes" or "elements". These are its cells.
    on: str
    n_cells: int

    @classmethod
    def read(cls, elements: Any, on: str | None, grid: tuple[int, ...]) -> Mesh:
        """For a field whose cells have the shape `grid`."""
        if len(grid) != 1:
            raise ValueError(
                f"with elements, the field needs one row for each node or element, but its cells "
                f"have the shape {grid}; if the first axis is the load step, pass history=True"
            )
        given = [(name, nodes) for name, nodes in _named_arrays(elements) if len(nodes)]
        n_given = sum(len(nodes) for _, nodes in given)
        blocks = _main_blocks(given, counts_all=grid[0] == n_given)
        n_nodes = max(int(block.nodes.max()) for block in blocks) + 1
        n_elements = sum(len(block.nodes) for block in blocks)
        fits = {"nodes": grid[0] >= n_nodes, "elements": grid[0] in (n_elements, n_given)}
        if on is None:
            if fits["elements"] and grid[0] == n_nodes:
                raise ValueError(
                    f"the mesh has {n_nodes} nodes and as many elements; say where the field is, "
                    'with on="nodes" or on="elements"'
                )
            on = "elements" if fits["elements"] else "nodes"
        if not fits[as_choice(on, "on", fits)]:
            raise ValueError(
                f"the field has {grid[0]} rows, but the mesh has {n_elements} elements and the "
                f"node number {n_nodes - 1}"
                + "; nodes are numbered from 0"
                * (grid[0] == n_nodes - 1)
            )
        return cls(blocks, on, grid[0])

    @property
    def is_solid(self) -> bool:
        return self.blocks[0].type.is_solid

    @property
    def n_nodes(self) -> int:
        return max(int(block.nodes.max()) for block in self.blocks) + 1

    def used(self) -> Booleans:
        """Which cells are part of the mesh. Files also hold reference points, and lines."""
        used = np.zeros(self.n_cells, bool)
        for block in self.blocks:
            used[block.nodes if self.on == "nodes" else block.rows] = True
        return used

    def adjacency(self) -> core.Adjacency:
        """Nodes are neighbours along an edge; elements if they share a face, or in 2-D an edge."""
        if self.on == "nodes":
            links = [block.nodes.take(block.type.links(), axis=1).ravel() for block in self.blocks]
            return core.Adjacency.of_pairs(self.n_cells, np.concatenate(links))
        owners = np.concatenate(
            [block.rows.astype(np.uint32).repeat(len(block.type.sides)) for block in self.blocks]
        )
        others = owners[matching_sides([(block.type, block.nodes) for block in self.blocks])]
        return core.Adjacency.of_pairs(self.n_cells, np.column_stack([owners, others]).ravel())


def matching_sides(blocks: list[tuple[ElementType, NodeNumbers]]) -> Integers:
    """For each side of each element in turn, the number of an equal one. Outer sides have none,
    and get their own number."""
    corners = np.concatenate(
        [
            nodes.take([(*side, *side)[:4] for side in kind.sides], axis=1).ravel()
            for kind, nodes in blocks
        ]
    )
    n_nodes = int(corners.max(initial=0)) + 1
    if n_nodes > len(corners):
        # The core needs memory for each node number, and solvers leave wide gaps between them.
        corners, n_nodes = (
            np.unique(corners, return_inverse=True)[1].astype(np.uint32),
            len(corners),
        )
    return core.match_faces(corners, n_nodes)


def _named_arrays(elements: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """The type and the nodes of each block."""
    elements = getattr(elements, "cells", elements)
    if isinstance(elements, Mapping):
        elements = list(elements.items())
    elif not (isinstance(elements, list | tuple) and elements and _is_block(elements[0])):
        elements = [elements]
    for block in elements:
        if hasattr(block, "type") and hasattr(block, "data"):
            name, nodes = block.type, block.data
        else:
            name, nodes = block if _is_named_pair(block) else (None, block)
        array = as_array(nodes, "elements")
        if array.ndim != 2 or array.dtype.kind not in "iu" or is_masked(array):
            raise ValueError(
                "elements must be integers, with a row of node numbers for each element; "
                f"got {array.dtype} in the shape {array.shape}"
            )
        if array.size and not 0 <= array.min() <= array.max() < _MOST_NODES:
            wrong = array.min() if array.min() < 0 else array.max()
            raise ValueError(f"elements has the node number {wrong}")
        array = array.astype(np.uint32, order="C")
        yield _type_of(array) if name is None else str(name), array


def _is_block(item: Any) -> bool:
    """Whether the first item of a list holds many elements, and not the nodes of one."""
    is_table = isinstance(item, np.ndarray) and item.ndim == 2
    return is_table or hasattr(item, "type") or _is_named_pair(item)


def _is_named_pair(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str)


def _type_of(nodes: NodeNumbers) -> str:
    """Elements of 4, 6 or 8 nodes are solids if they share whole faces, as plane ones cannot."""
    names = [name for name, kind in ELEMENT_TYPES.items() if kind.n_nodes == nodes.shape[1]]
    if not names:
        raise ValueError(
            f"no type of element has {nodes.shape[1]} nodes; elements takes a row of node "
            "numbers for each element, without a count or a number of its own"
        )
    if len(names) == 1 or not len(nodes):
        return names[0]
    # Each probed element is among its neighbours.
    near = nodes[np.isin(nodes, nodes[:: -(-len(nodes) // _PROBED_ELEMENTS)]).any(axis=1)]
    matches = matching_sides([(ELEMENT_TYPES[names[1]], near)]).reshape(len(near), -1)
    has_neighbour = (matches // matches.shape[1] != np.arange(len(near))[:, None]).any(axis=1)
    return names[int(has_neighbour.mean() > 0.5)]


def _main_blocks(given: list[tuple[str, NodeNumbers]], counts_all: bool) -> tuple[Block, ...]:
    """The solids, or else the plane elements. Mesh generators add the borders as further blocks.

    `counts_all` says whether those also have rows in a field on elements.
    """
    for name, nodes in given:
        if name in ELEMENT_TYPES and nodes.shape[1] != ELEMENT_TYPES[name].n_nodes:
            count = ELEMENT_TYPES[name].n_nodes
            raise ValueError(f"a {name} has {count} nodes, but elements gives {nodes.shape[1]}")
        if name not in ELEMENT_TYPES and not name.startswith(("vertex", "line")):
            as_choice(name, "type of element", ELEMENT_TYPES)
    known = [ELEMENT_TYPES[name] for name, _ in given if name in ELEMENT_TYPES]
    if not known:
        raise ValueError("elements holds no plane or solid elements")
    is_solid = any(kind.is_solid for kind in known)
    blocks, start = [], 0
    for name, nodes in given:
        if is_main := name in ELEMENT_TYPES and ELEMENT_TYPES[name].is_solid == is_solid:
            blocks.append(Block(name, nodes, start))
        start += len(nodes) * (is_main or counts_all)
    return tuple(blocks)


def adjacency_of(grid: tuple[int, ...], mesh: Mesh | None) -> core.Adjacency:
    return core.Adjacency.of_grid(grid) if mesh is None else mesh.adjacency()
