"""Zone maps, and the paths of zones over load steps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from .._input.arrays import as_floats
from .._input.options import as_count, as_number
from .._input.tables import as_table, check_finite
from .._results import RelabelledResult, Result
from .._types import Count, Data, Floats, Integers
from .._zone import ZoneResult
from .._zone.mesh import Mesh
from ._scene import Camera, Scene, mesh_scene, node_scene
from ._style import as_axes, column_title, expect, label_axis, legend_above, plain_text
from ._zone_key import ZoneKey, as_map


def zones(
    result: ZoneResult | RelabelledResult | ArrayLike,
    *,
    labels: ArrayLike | None = None,
    coordinates: Data = None,
    elements: Any = None,
    on: Literal["nodes", "elements"] | None = None,
    axis: Count | None = None,
    index: Count | None = None,
    at: float | None = None,
    view: tuple[float, float] | None = None,
    ax: Axes | Sequence[Axes] | None = None,
) -> tuple[Axes, ...]:
    """The zone map beside the silhouette map, and after `history=True` the zones' paths.

    Parameters
    ----------
    result
        What `zone` gave, or only a map of zones. An image is drawn with its first row at the top.
    labels
        What the result's `predict` gave. This map alone is drawn, in the result's colours.
    coordinates
        For a mesh or a node list: nodes by x, y and perhaps z.
    elements, on
        As for `zone`, and by default those of the result. The mesh is drawn as it is, and a solid
        as its surface. Without elements, each node is a dot.
    axis
        Draws a slice across this axis. A volume is always sliced, by default across its first axis.
    index, at
        Where the slice is, by default in the middle: an `index` of a volume, or `at` a coordinate.
    view
        The elevation and azimuth in degrees from which a solid is seen.
    ax
        Axes to draw on: one for a map alone, else two, and perhaps a third for the paths.

    Examples
    --------
    >>> xy = np.random.default_rng(0).random((200, 2))
    >>> [panel.get_title() for panel in zones(cf.zone(xy**2, 3), coordinates=xy)]
    ['zone', 'silhouette']
    """
    fit, key, maps = _maps_of(result, labels)
    grid = maps["zone"].shape
    if coordinates is None:
        if elements is not None or at is not None or view is not None:
            raise ValueError("elements, at and view need the coordinates of the nodes")
        maps = {title: _image(values, axis, index) for title, values in maps.items()}
        maps["zone"] = key.places(maps["zone"])
    else:
        if len(grid) == 3 and np.shape(coordinates)[0] != np.prod(grid):
            maps = {title: _image(values, axis, index) for title, values in maps.items()}
            axis = None
        elif index is not None:
            raise ValueError("index is for volumes; place a slice through a mesh with at=")
        maps = {title: np.asarray(values).ravel() for title, values in maps.items()}
        maps["zone"] = key.places(maps["zone"])
        mesh = _mesh_of(fit, elements, on, len(maps["zone"]))
        scene = _scene(coordinates, mesh, maps["zone"], axis, at, view)

    count = len(key.labels)
    has_paths = len(maps) == 2 and fit is not None and fit._has_history
    has_paths = has_paths and (ax is None or np.size(np.array(ax, dtype=object)) != 2)
    axes = as_axes(ax, len(maps) + has_paths)
    styles: dict[str, dict[str, Any]] = {
        "zone": {"cmap": ListedColormap(key.colors), "norm": Normalize(-0.5, count - 0.5)},
        # Its middle is grey, which the white outside is not mistaken for.
        "silhouette": {"cmap": "coolwarm_r", "norm": Normalize(-1, 1)},
    }
    for panel, (title, values) in zip(axes, maps.items(), strict=False):
        if coordinates is None:
            visible = np.ma.masked_where(maps["zone"] < 0, values)
            panel.imshow(visible, interpolation="nearest", **styles[title])
        else:
            scene.draw(panel, values, styles[title])
        panel.set(title=title, aspect="equal")
        bar = panel.figure.colorbar(ScalarMappable(**styles[title]), ax=panel, shrink=0.8)
        if title == "zone":
            label_axis(bar.ax.yaxis, np.arange(count), key.labels)
        else:
            bar.locator = MaxNLocator(4)
    if has_paths:
        zone_paths(cast(ZoneResult, result), ax=axes[2])
    return axes


def zone_paths(
    result: ZoneResult | RelabelledResult,
    steps: ArrayLike | None = None,
    *,
    component: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Each zone's medoid against the load step, after `zone(..., history=True)`.

    Parameters
    ----------
    result
        What `zone` gave. Zones that `relabel` has merged keep a path each, in one colour.
    steps
        The load or the time at each step. By default, its number.
    component
        The name or the number of the component to draw. By default, the norm of several.
    ax
        The axes to draw on.

    Examples
    --------
    >>> field = np.multiply.outer([0, 1, 2], [[1.0], [1.0], [-4.0]])
    >>> [line.get_ydata().tolist() for line in zone_paths(cf.zone(field, 2, history=True)).lines]
    [[0.0, 1.0, 2.0], [-0.0, -4.0, -8.0]]
    """
    fit = expect(result, ZoneResult)
    if not fit._has_history:
        raise ValueError("only a result of zone(..., history=True) has paths")
    heights, title = _heights(fit, component)
    places = np.arange(heights.shape[1]) if steps is None else as_floats(steps, "steps")
    if places.shape != heights.shape[1:]:
        raise ValueError(f"steps has the shape {places.shape}, but there are {heights.shape[1]}")
    (ax,) = as_axes(ax, 1)
    key = ZoneKey.of(result)
    merged = result._parts if isinstance(result, RelabelledResult) else np.c_[: fit.n_zones]
    for label, color, parts in zip(key.labels, key.colors, merged, strict=True):
        lines = ax.plot(places, heights[parts].T, marker=".", color=color)
        lines[0].set_label(plain_text(label))
    if steps is None:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(title="paths of the medoids", xlabel="step" if steps is None else "", ylabel=title)
    legend_above(ax, "zone")
    return ax


def _heights(result: ZoneResult, component: Any) -> tuple[Floats, str]:
    """Zones by steps, and what they are."""
    components = result._fitted().components
    paths = result.medoids.reshape(result.n_zones, components.n_steps, -1).astype(np.float64)
    if component is None and paths.shape[2] > 1:
        vectors = components.as_vectors(paths.reshape(result.n_zones, -1)).reshape(paths.shape)
        return np.hypot.reduce(vectors, axis=2), "norm"
    names = list(components.names or ())
    if component in names:
        component = names.index(component)
    elif isinstance(component, str):
        raise ValueError(f"the field has no component {component!r}; its names are {names}")
    number = 0 if component is None else as_count(component, "component", 0, paths.shape[2] - 1)
    return paths[..., number], column_title(names[number]) if names else f"component {number}"


def _maps_of(result: Any, labels: Any) -> tuple[ZoneResult | None, ZoneKey, dict[str, Any]]:
    """The fit, if there is one; its zones; and the maps to draw, by their titles."""
    if not isinstance(result, Result) and not hasattr(result, "result_") and labels is None:
        return None, ZoneKey.of_map(result), {"zone": as_map(result)}
    fit, key = expect(result, ZoneResult), ZoneKey.of(result)
    if labels is None:
        return fit, key, {"zone": cast(ZoneResult, result).labels, "silhouette": fit.silhouette}
    return fit, key, {"zone": as_map(labels)}


def _image(values: Any, axis: Count | None, index: Count | None) -> Any:
    """The map itself, or a slice of a volume."""
    if values.ndim not in (2, 3):
        raise ValueError(f"a grid of the shape {values.shape} needs 2 or 3 axes, or coordinates")
    if values.ndim == 3:
        axis = 0 if axis is None else as_count(axis, "axis", -3, 2)
        size = values.shape[axis]
        index = size // 2 if index is None else as_count(index, "index", -size, size - 1)
        values = np.moveaxis(values, axis, 0)[index]
    return np.asarray(values)


def _mesh_of(fit: ZoneResult | None, elements: Any, on: str | None, n_cells: int) -> Mesh | None:
    kept = None if fit is None or fit._model is None else fit._model.mesh
    if elements is not None:
        return Mesh.read(elements, on or (kept.on if kept else None), (n_cells,))
    return kept if kept is not None and kept.n_cells == n_cells else None


def _scene(
    coordinates: Data, mesh: Mesh | None, zones: Integers, axis: Any, at: Any, view: Any
) -> Scene:
    given, names = as_table(coordinates, "coordinates")
    is_on_elements = mesh is not None and mesh.on == "elements"
    n_nodes = max(mesh.n_nodes, len(given)) if mesh and is_on_elements else len(zones)
    if len(given) != n_nodes or given.shape[1] < 2:
        raise ValueError(f"coordinates must be {n_nodes} nodes by x and y, got {given.shape}")
    check_finite(given, names, "coordinates")
    positions = np.zeros((len(given), 3))
    positions[:, : given.shape[1]] = given[:, :3]
    is_flat = np.ptp(positions, axis=0).min() == 0
    is_solid = mesh is not None and mesh.is_solid
    if is_solid and is_flat:
        raise ValueError("the elements are solids, so the coordinates need x, y and z")
    camera, cut = Camera.facing(positions, is_solid), None
    if axis is None and at is not None:
        raise ValueError("at needs the axis that it is a coordinate on")
    if axis is not None and not is_flat:
        if mesh is not None and not is_solid:
            raise ValueError("only solid elements can be sliced; turn a shell with view=")
        axis = as_count(axis, "axis", -3, 2) % 3
        low, high = positions[:, axis].min(), positions[:, axis].max()
        cut = axis, (low + high) / 2 if at is None else as_number(at, "at", low, high)
        camera = Camera.along(axis)
    camera = camera if view is None else Camera.at(view)
    if mesh is None:
        return node_scene(positions, zones, camera, cut)
    return mesh_scene(mesh, positions, zones, camera, cut)
