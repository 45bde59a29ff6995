"""What each class saves, and under which names.

Files and pickles hold only these names, so classes and their attributes are free to change.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._input.containers import is_lazy
from .tree import Record, map_records

Class = TypeVar("Class", bound=type)


class Schema(NamedTuple):
    tag: str
    kind: Any
    #: For each saved field, the attribute that holds it.
    attributes: dict[str, str]

    def record(self, value: Any) -> Record:
        pairs = self.attributes.items()
        fields = {name: attrgetter(source)(value) for name, source in pairs}
        for name in getattr(value, "_per_row", ()):
            if is_lazy(fields.get(name)):
                # Storing a model must neither read its data again nor hold on to Dask's graph.
                fields[name] = np.empty(0, fields[name].dtype)
        return Record(self.tag, fields)

    def build(self, fields: dict[str, Any]) -> Any:
        if hasattr(self.kind, "_from_saved"):
            return self.kind._from_saved(**fields)
        return self.kind(**{self.attributes[name]: value for name, value in fields.items()})


SCHEMAS: dict[str, Schema] = {}
_BY_CLASS: dict[type, Schema] = {}


def saved_as(tag: str, fields: str, /, **renamed: str) -> Callable[[Class], Class]:
    """Declares that a class is saved as a record with this tag and these fields.

    `fields` names, with spaces between them, the attributes that are saved under their own names.
    `renamed` maps further saved names to their attributes. Loading passes the attributes to the
    constructor, so a field that an older file lacks takes its default.

    If the class is laid out differently from its record, give properties or dotted paths as the
    attributes, and add a class method `_from_saved`, which gets the fields by their saved names.
    """

    def register(kind: Class) -> Class:
        if tag in SCHEMAS:
            raise ValueError(f"{SCHEMAS[tag].kind.__name__} is already saved as {tag!r}")
        attributes = {name: name for name in fields.split()} | renamed
        SCHEMAS[tag] = _BY_CLASS[kind] = Schema(tag, kind, attributes)
        return kind

    return register


def record_of(value: Any) -> Record | None:
    """The saved fields of `value`, if its own class has a schema."""
    schema = _BY_CLASS.get(type(value))
    return None if schema is None else schema.record(value)


def schema_of(kind: type) -> Schema:
    """That of a result's class. A user's subclass has the schema of the class that it extends."""
    for base in kind.__mro__:
        if base in _BY_CLASS:
            return _BY_CLASS[base]
    raise TypeError(f"{kind.__name__} cannot be stored, since it declares no schema with saved_as")


def build(tree: Any) -> Any:
    """The objects that a tree of today's records stands for."""
    return map_records(tree, lambda record: SCHEMAS[record.tag].build(record.fields))
