"""The state that a result has in a pickle."""

from typing import Any

from .migrations import VERSION, upgrade
from .schema import build, record_of, schema_of
from .tree import Record, decode, encode


def state_of(result: Any) -> dict[str, Any]:
    record = schema_of(type(result)).record(result)
    return {"version": VERSION, "fields": encode(record, _encode_leaf)[record.tag]}


def restore(result: Any, state: dict[str, Any]) -> None:
    """Fills the empty `result` that pickle has made."""
    schema, version = schema_of(type(result)), state["version"]
    # Version 2 used the names of classes as tags.
    tag = schema.kind.__name__ if version == 2 else schema.tag
    fill(result, decode({tag: state["fields"]}, lambda _, value: value), version)


def fill(result: Any, record: Record, version: int) -> None:
    """Gives `result` the attributes that a record of this format version stands for."""
    vars(result).update(vars(build(upgrade(record, version, "this pickle"))))


def _encode_leaf(value: Any, path: str) -> Any:
    """What has no schema, such as an array or a user's function, is left to pickle."""
    record = record_of(value)
    return {"object": value} if record is None else encode(record, _encode_leaf)
