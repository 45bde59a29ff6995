"""Makes functions and classes appear under their public module."""

import dataclasses
import inspect
from typing import Any


def publish(module: str, *objects: Any) -> None:
    """Makes pickles and `help` name `module`, and not the private module that defines each."""
    for public in objects:
        public.__module__ = module
        if inspect.isfunction(public) or dataclasses.is_dataclass(public):
            public.__signature__ = _plain_signature(public)  # type: ignore[union-attr]


def _plain_signature(public: Any) -> inspect.Signature:
    """For `help`: the docstring says what the types are, and private fields are of no use."""
    parameters = inspect.signature(public).parameters.values()
    return inspect.Signature(
        [part.replace(annotation=part.empty) for part in parameters if part.name[0] != "_"]
    )
