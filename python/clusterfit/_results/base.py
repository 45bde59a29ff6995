"""The base of all results."""

from __future__ import annotations

import os
from typing import Any, ClassVar

from . import pickles


class Result:
    """What every result can do: be saved, loaded and pickled. Results are frozen dataclasses."""

    #: The fields with a value for each row, which are lazy if the data was on Dask.
    _per_row: ClassVar[tuple[str, ...]] = ()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this result to the `.npz` file `path`, for `clusterfit.load`.

        The file holds arrays and no code, so a result that needs a callable metric or a foreign
        estimator is refused. An existing file is replaced at once or, after a failure, not at all.
        Lazy labels are not computed, and are empty once loaded: `predict` gives them again.
        """
        from . import archive

        archive.write(self, path)

    def __getstate__(self) -> dict[str, Any]:
        return pickles.state_of(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        pickles.restore(self, state)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a result that its `save` method wrote. This runs no code from the file.

    Parameters
    ----------
    path
        The file. One that is damaged, foreign or from a newer clusterfit raises a `ValueError`.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     cf.kmeans([[0], [1], [10], [11]], 2, init=[0, 3]).save(f"{folder}/model.npz")
    ...     cf.load(f"{folder}/model.npz").predict([[2], [8]])
    array([0, 1])
    """
    from . import archive

    result = archive.read(path)
    if not isinstance(result, Result):
        raise ValueError(f"{path} is damaged: it holds no result")
    return result
