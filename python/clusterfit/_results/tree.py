"""Stored objects as trees of plain values, which name no class.

A tree is made of records, lists, tuples and dicts, with any other values as its leaves. Files and
pickles hold it encoded in the types of JSON, where `{tag: contents}` stands for what JSON lacks.
"""

from collections.abc import Callable
from typing import Any


class Record:
    """A stored object: the tag of its schema, and its fields by their saved names."""

    def __init__(self, tag: str, fields: dict[str, Any]) -> None:
        self.tag, self.fields = tag, fields


def map_records(tree: Any, convert: Callable[[Record], Any]) -> Any:
    """Replaces each record by what `convert` gives for it, the innermost first."""
    kind = type(tree)
    if kind is Record:
        return convert(Record(tree.tag, map_records(tree.fields, convert)))
    if kind is dict:
        return {key: map_records(item, convert) for key, item in tree.items()}
    if kind in (list, tuple):
        return kind(map_records(item, convert) for item in tree)
    return tree


def encode(tree: Any, encode_leaf: Callable[[Any, str], Any], path: str = "") -> Any:
    """`encode_leaf(value, path)` encodes what JSON has no form for, such as an array.

    The path, such as "table.total", says where in the tree the value is.
    """
    kind = type(tree)

    def encode_part(name: Any, item: Any) -> Any:
        is_named = isinstance(name, str) and name.isidentifier()
        return encode(item, encode_leaf, f"{path}.{name}".lstrip(".") if is_named else path)

    if tree is None or kind in (bool, int, str):
        return tree
    if kind is float:
        # JSON has neither NaN nor infinity.
        return tree if tree - tree == 0 else {"float": str(tree)}
    if kind in (list, tuple):
        items = [encode(item, encode_leaf, path) for item in tree]
        return items if kind is list else {"tuple": items}
    if kind is dict:
        return {"dict": [[encode_part(None, key), encode_part(key, tree[key])] for key in tree]}
    if kind is Record:
        return {tree.tag: {name: encode_part(name, item) for name, item in tree.fields.items()}}
    return encode_leaf(tree, path)


def decode(encoded: Any, decode_leaf: Callable[[str, Any], Any]) -> Any:
    """The reverse of `encode`. `decode_leaf(tag, contents)` reads what `encode_leaf` wrote."""
    if type(encoded) is list:
        return [decode(item, decode_leaf) for item in encoded]
    if type(encoded) is not dict:
        return encoded
    ((tag, contents),) = encoded.items()
    if type(contents) is dict:
        return Record(tag, {name: decode(item, decode_leaf) for name, item in contents.items()})
    if tag in _BUILT_IN:
        return _BUILT_IN[tag](decode(contents, decode_leaf))
    return decode_leaf(tag, contents)


_BUILT_IN: dict[str, type] = {"float": float, "tuple": tuple, "dict": dict}
