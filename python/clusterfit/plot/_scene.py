"""A mesh or a node list as seen from one side, ready to be coloured."""

from __future__ import annotations

from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection, EllipseCollection, PolyCollection

from .._cluster.neighbors import neighbors
from .._input.options import as_number
from .._types import Floats, Integers
from .._zone.mesh import Mesh
from ._mesh import patches, section, surface

#: The elevation and azimuth from which the top and two sides of a solid show.
_OBLIQUE = (40.0, -65.0)
#: A part that is this many times as wide as it is thick is a sheet, and is seen from its face.
_SHEET = 10
#: The brightness of a face that is seen edge on. Shading shows a solid's form.
_DARKEST = 0.6


class Camera(NamedTuple):
    #: Its columns are the directions to the right, upward and toward the viewer.
    basis: Floats
    #: The two coordinates that run along the picture's axes. None for an oblique view.
    axes: tuple[int, int] | None

    @classmethod
    def along(cls, axis: int) -> Camera:
        right, up = (other for other in range(3) if other != axis)
        return cls(np.eye(3)[:, [right, up, axis]], (right, up))

    @classmethod
    def at(cls, view: Any) -> Camera:
        if np.shape(view) != (2,):
            raise ValueError(f"view must be an elevation and an azimuth in degrees, got {view!r}")
        up, around = np.radians([as_number(angle, "view", -360, 360) for angle in view])
        toward = [np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)]
        right = [-np.sin(around), np.cos(around), 0]
        return cls(np.column_stack([right, np.cross(toward, right), toward]), None)

    @classmethod
    def facing(cls, positions: Floats, is_solid: bool) -> Camera:
        extents = np.ptp(positions, axis=0)
        thinnest = 2 - int(extents[::-1].argmin())
        is_sheet = not is_solid and _SHEET * extents[thinnest] <= np.median(extents)
        return cls.along(thinnest) if is_sheet else cls.at(_OBLIQUE)


class Scene(NamedTuple):
    """Shapes in the order of drawing, from the back to the front."""

    camera: Camera
    #: Shapes by corners by the picture's x and y. A dot has one corner.
    outlines: Floats
    #: For each shape, the cells whose mean it shows.
    cells: Integers
    #: Only of dots.
    diameters: Floats | None = None
    #: Only of faces that are seen obliquely.
    brightness: Floats | None = None

    def draw(self, ax: Axes, values: Any, style: dict[str, Any]) -> Collection:
        shown = values[self.cells].mean(axis=1)
        drawn: Collection
        # So many shapes would bloat a PDF.
        if self.diameters is None:
            # Smoothed edges would show as seams.
            style = style | {"linewidths": 0, "antialiased": False}
            drawn = PolyCollection(cast(Any, self.outlines), rasterized=True, **style)
        else:
            # The rim keeps the smallest dots visible.
            style = style | {"linewidths": 0.5, "edgecolors": "face", "rasterized": True}
            where: Any = {"offsets": self.outlines[:, 0], "offset_transform": ax.transData}
            drawn = EllipseCollection(
                self.diameters, self.diameters, 0, units="xy", **where, **style
            )
        if self.brightness is None:
            drawn.set_array(shown)
        else:
            drawn.set_facecolor(cast(Any, drawn.to_rgba(shown)[:, :3] * self.brightness[:, None]))
        ax.add_collection(drawn, autolim=False)
        ax.update_datalim(self.outlines.reshape(-1, 2))
        ax.margins(0 if self.diameters is None else 0.02)
        ax.autoscale()
        if self.camera.axes is None:
            ax.set_axis_off()
        else:
            ax.set(xlabel="xyz"[self.camera.axes[0]], ylabel="xyz"[self.camera.axes[1]])
        return drawn


def mesh_scene(
    mesh: Mesh, positions: Floats, zones: Integers, camera: Camera, cut: tuple[int, float] | None
) -> Scene:
    """`cut` is the axis across a slice, and the slice's coordinate on it."""
    parts = surface(mesh, positions, zones >= 0) if cut is None else section(mesh, positions, *cut)
    if not parts:
        raise ValueError("the slice meets no element")
    corners, cells = patches(parts, zones)
    seen = corners @ camera.basis
    order = np.argsort(seen[..., 2].mean(axis=1), kind="stable")
    seen, brightness = seen[order], None
    if camera.axes is None:
        spokes = (seen - seen[:, :1]) / np.ptp(positions, axis=0).max()
        normals = np.cross(spokes, np.roll(spokes, -1, axis=1)).sum(axis=1)
        lengths = np.linalg.norm(normals, axis=1)
        brightness = _DARKEST + (1 - _DARKEST) * abs(normals[:, 2]) / np.where(lengths, lengths, 1)
    return Scene(camera, seen[..., :2], cells[order], brightness=brightness)


def node_scene(
    positions: Floats, zones: Integers, camera: Camera, cut: tuple[int, float] | None
) -> Scene:
    """Without elements, a gap between nodes may be a notch. So each node is a dot, which reaches
    just far enough toward the nearest other node that a regular grid is covered."""
    distinct, places = np.unique(positions, axis=0, return_inverse=True)
    if len(distinct) < 2:
        raise ValueError("the coordinates are all the same")
    diameters = np.sqrt(2) * neighbors(distinct, 1).distances[places.ravel(), 0]
    shown = zones >= 0
    if cut is not None:
        shown &= abs(positions[:, cut[0]] - cut[1]) <= diameters / 2
        if not shown.any():
            raise ValueError("the slice passes near no node; pass the elements, or another `at`")
    seen, cells = positions @ camera.basis, np.flatnonzero(shown)
    # At the same depth, small dots go on top of large ones.
    cells = cells[np.lexsort((-diameters[cells], seen[cells, 2] * (cut is None)))]
    return Scene(camera, seen[cells, None, :2], cells[:, None], diameters[cells])
