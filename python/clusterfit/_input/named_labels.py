"""Labels whose names have an order of their own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class NamedLabels(np.ndarray[Any, Any]):
    """An array of names that remembers their order, also when it is sliced.

    Tables and plots sort other labels, which would put "fibre break" before "matrix cracking".
    """

    #: All names, also those that no row has. A pickle keeps only the array.
    order: tuple[str, ...] = ()

    @classmethod
    def of(cls, names: NDArray[Any], order: tuple[str, ...]) -> "NamedLabels":
        labels = names.view(cls)
        labels.order = order
        return labels

    def __array_finalize__(self, source: Any) -> None:
        self.order = getattr(source, "order", ())

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from labels, such as a comparison, is a plain array."""
        plain = np.asarray(array)
        return plain if plain.ndim else plain[()]

    def __repr__(self) -> str:
        return repr(np.asarray(self))
