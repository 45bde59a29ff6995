"""Connected zones beside scikit-learn's Ward; with `history`, a million elements over 20 steps."""

import sys
from functools import partial

import clusterfit as cf
import numpy as np
from harness import timing
from harness.datasets import outside
from scipy import ndimage
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.image import grid_to_graph

CORNERS = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]


def smooth_field(shape: tuple[int, ...], n_components: int, width: float) -> np.ndarray:
    """With noise of a tenth of its spread."""
    random = np.random.default_rng(0)
    field = random.standard_normal((*shape, n_components), np.float32)
    field = ndimage.gaussian_filter(field, (*[width] * len(shape), 0))
    return field / field.std() + random.standard_normal(field.shape, np.float32) / 10


def measured_gradients() -> np.ndarray:
    shifts = np.loadtxt(outside("dic_displacement.txt"))[:, 2:].reshape(200, 300, 2)
    return np.stack(np.gradient(shifts, 12, axis=(1, 0)), axis=-1).reshape(200, 300, 4)


def sum_of_squares(rows: np.ndarray, labels: np.ndarray) -> float:
    parts = (rows[labels == zone].astype(float) for zone in np.unique(labels))
    return sum(((part - part.mean(axis=0)) ** 2).sum() for part in parts)


def beside_ward(n_zones: int = 8) -> None:
    timing.print_header("Field", "Cells", "Time", "Ward's time", "Sum of squares, over Ward's")
    fields = {
        "Image correlation": measured_gradients(),
        "Smooth image": smooth_field((50, 50), 3, 5),
        "Smooth volume": smooth_field((30, 30, 30), 6, 4),
    }
    for title, field in fields.items():
        rows = field.reshape(-1, field.shape[-1])
        ward = AgglomerativeClustering(n_zones, connectivity=grid_to_graph(*field.shape[:-1]))
        ours, seconds = timing.best_time(partial(cf.zone, field, n_zones, connected=True))
        theirs, their_seconds = timing.best_time(partial(ward.fit_predict, rows))
        ratio = sum_of_squares(rows, ours.labels.ravel()) / sum_of_squares(rows, theirs)
        times = map(timing.duration, (seconds, their_seconds))
        timing.print_row(title, f"{len(rows):,}", *times, f"{ratio:.3f}")


def over_steps(size: int = 100, n_steps: int = 20) -> None:
    """Hexahedra with six components in float32, which grow faster once they pass a limit."""
    nodes = np.arange((size + 1) ** 3).reshape((size + 1,) * 3)
    parts = [nodes[x : x + size, y : y + size, z : z + size].ravel() for x, y, z in CORNERS]
    full = smooth_field((size,) * 3, 6, 10).reshape(-1, 6)
    loads = np.linspace(0, 1, n_steps, dtype=np.float32)
    steps = np.stack([full * load + 3 * np.maximum(full * load - 1, 0) for load in loads])
    call = partial(cf.zone, n_zones=6, tensor="voigt", elements=np.column_stack(parts))
    timing.print_header("Call", "Time")
    for title, run in {
        "`history=True`": partial(call, steps, history=True),
        "with `min_region=50`": partial(call, steps, history=True, min_region=50),
        "with `connected=True`": partial(call, steps, history=True, connected=True),
        "One step, `connected=True`": partial(call, full, connected=True),
    }.items():
        timing.print_row(title, timing.duration(timing.best_time(run)[1]))


if __name__ == "__main__":
    print(timing.hardware())
    over_steps() if sys.argv[1:] == ["history"] else beside_ward()
