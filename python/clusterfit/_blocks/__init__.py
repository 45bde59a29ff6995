"""Fits and indices for rows that come in blocks, and may not fit in memory.

`rows.py` is the interface: a pass reduces each block to a small summary, and merges the summaries
in a fixed order. `dask_rows.py` runs such passes on Dask, and `route.py` chooses between the two.
The other files each hold one algorithm on that interface.
"""

import functools
import importlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from .._input.containers import comes_in_blocks, unwrapped
from .._types import Data

_Function = TypeVar("_Function", bound=Callable[..., Any])


def takes_blocks(handler: str, *leading: Any) -> Callable[[_Function], _Function]:
    """Decorates a function whose first argument is the table `X`.

    A large table in blocks goes to `handler(*leading, rows, call)` instead. That is named as
    "module.function" in this package, and imported only then, so `import clusterfit` stays quick.
    """

    def decorate(function: _Function) -> _Function:
        @functools.wraps(function)
        def routed(X: Data, *arguments: Any, **keywords: Any) -> Any:
            if type(X) is np.ndarray or not comes_in_blocks(X):
                return function(X, *arguments, **keywords)
            from .route import bind, route

            module, name = handler.split(".")
            in_blocks = getattr(importlib.import_module(f".{module}", __name__), name)
            call = bind(function, X, arguments, keywords)
            return route(functools.partial(in_blocks, *leading), unwrapped(X), call)

        return cast(_Function, routed)

    return decorate
