"""Columns that add nothing to the others."""

import numpy as np

from .. import _thresholds as thresholds
from .._data import Dataset
from .._structure.separation import survey
from .._types import Floats, Names
from .subsets import Subsets


def drop_redundant(
    sample: Dataset, row_numbers: list[int], subsets: Subsets, names: Names
) -> tuple[Subsets, dict[int, str]]:
    """The subsets that remain, and why each other column was dropped. No column is dropped if that
    would leave no subset, or from subsets that the user listed."""
    dropped: dict[int, str] = {}

    def drop(reasons: dict[int, str]) -> None:
        nonlocal subsets
        if (remaining := subsets.without(set(reasons))).count():
            subsets = remaining
            dropped.update(reasons)

    if subsets.listed is not None or subsets.count() == 1:
        return subsets, dropped
    drop({column: "a row number" for column in row_numbers if column in subsets.columns})
    values = sample.values
    varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
    drop({column: "constant" for column in subsets.columns if not varies[column]})
    # Categories that agree are how clusters show among categories.
    comparable = varies & ~sample.kind.categorical() & ~np.isnan(values).any(axis=0)
    columns = [column for column in subsets.columns if comparable[column]]
    can_repeat = len(subsets.columns) > 2 and subsets.largest > 1
    if can_repeat and sample.kind.metric.columns in ("quantities", "mixed"):
        for copy, (original, correlation) in _copies(sample, columns).items():
            drop({copy: f"a near copy of {names[original]!r} (r = {correlation:.3f})"})
    return subsets, dict(sorted(dropped.items()))


def _copies(sample: Dataset, columns: list[int]) -> dict[int, tuple[int, float]]:
    """Each column that all but repeats an earlier one."""
    lines, copies = _as_unit_vectors(sample.values.T[columns].astype(np.float64)), {}
    # In blocks, since all correlations of a very wide table would not fit in memory.
    for start in range(0, len(columns), 256):
        correlations = np.tril(lines[start : start + 256] @ lines[: start + 256].T, start - 1)
        for row, earlier in np.argwhere(np.abs(correlations) > thresholds.COPY_CORRELATION):
            column, other, correlation = (
                columns[start + row],
                columns[earlier],
                correlations[row, earlier],
            )
            if column in copies or other in copies:
                continue
            pair = lines[[start + row, earlier]]
            if _ranks_agree(pair) and not _parts_in_groups(
                sample.select([column]),
                pair[0] - correlation * pair[1],
                sample.values[:, [column, other]],
            ):
                copies[column] = other, float(correlation)
    return copies


def _as_unit_vectors(lines: Floats) -> Floats:
    tiny = np.finfo(float).tiny
    lines = lines / np.maximum(np.abs(lines).max(axis=1, keepdims=True), tiny)
    lines -= lines.mean(axis=1, keepdims=True)
    return np.asarray(lines / np.maximum(np.linalg.norm(lines, axis=1, keepdims=True), tiny))


def _ranks_agree(pair: Floats) -> bool:
    ranks = [
        np.searchsorted(ordered, line) + np.searchsorted(ordered, line, "right")
        for line, ordered in zip(pair, np.sort(pair), strict=True)
    ]
    return bool(abs(np.corrcoef(ranks)[0, 1]) > thresholds.COPY_RANK_CORRELATION)


def _parts_in_groups(column: Dataset, residuals: Floats, pair: Floats) -> bool:
    """Whether what tells two columns apart has clusters, as when long groups lie side by side."""
    rounding = 1000 * np.finfo(pair.dtype).eps
    # The steps of a coarse column, and the rounding of an exact copy, would pass for groups.
    if (
        np.linalg.norm(residuals) < rounding
        or min(len(np.unique(line)) for line in pair.T) < len(pair) / 4
    ):
        return False
    landscape, rows = survey(Dataset(column.kind, residuals[:, None]), None, 2)
    halves = (residuals[rows] > residuals[rows].mean()).astype(np.intp)
    return landscape.keeps_clear_valley(halves)
