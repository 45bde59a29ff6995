"""A result in a `.npz` file, which holds nothing but arrays, so that reading it runs no code.

The array `format` marks the file, `version` numbers its layout, and `state` is the result's tree as
JSON in UTF-8. The tree's arrays are stored beside those, under the names of their fields.
"""

import io
import json
import math
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from .migrations import VERSION, NewerFormatError, check_version, upgrade
from .replace import replace_file
from .scalars import CODINGS, tag_of
from .schema import build, record_of, schema_of
from .tree import decode, encode

_FORMAT = "clusterfit"


def write(result: Any, path: str | os.PathLike[str]) -> None:
    arrays: dict[str, Any] = dict.fromkeys(("format", "version", "state"))
    #: The name of each array by its identity, so that one that two parts share is stored once.
    names: dict[int, str] = {}

    def encode_leaf(value: Any, field: str) -> Any:
        if (record := record_of(value)) is not None:
            return encode(record, encode_leaf, field)
        if isinstance(value, np.ndarray) and value.dtype.kind in "OT":
            cells = encode(value.ravel().tolist(), encode_leaf, field)
            return {"objects": [list(value.shape), cells]}
        if isinstance(value, np.ndarray):
            if id(value) not in names:
                names[id(value)] = f"{field}.{len(arrays)}" if field in arrays else field
                arrays[names[id(value)]] = value
            return {"array": names[id(value)]}
        if isinstance(value, str):
            return str(value)
        if (tag := tag_of(value)) is not None:
            return {tag: encode(CODINGS[tag].encode(value), encode_leaf, field)}
        raise TypeError(_refusal(value, field))

    encoded = encode(schema_of(type(result)).record(result), encode_leaf)
    state = np.frombuffer(json.dumps(encoded, allow_nan=False).encode(), np.uint8)
    arrays |= {"format": np.array(_FORMAT), "version": np.array(VERSION), "state": state}
    replace_file(Path(path), lambda file: np.savez(file, **arrays))


def _refusal(value: Any, field: str) -> str:
    if hasattr(value, "get_params"):
        what = f"the scikit-learn estimator {type(value).__name__}"
    elif callable(value):
        what = "a callable metric" if "metric" in field else "a callable"
    else:
        what = f"{value!r}, of the type {type(value).__name__}"
    return (
        f"cannot save a result that needs {what}: a file holds data and no code. Pickle it instead"
    )


def read(path: str | os.PathLike[str]) -> Any:
    with Path(path).open("rb") as file:
        if file.read(2) != b"PK":
            raise ValueError(f"{path} is not a clusterfit file: it is no .npz archive")
        try:
            with zipfile.ZipFile(file) as archive:
                if "format.npy" in archive.namelist() and str(_array(archive, "format")) == _FORMAT:
                    return _result(archive, str(path))
        except (NewerFormatError, MemoryError, ImportError):
            raise
        except Exception as error:
            # Broken bytes surface as almost any kind of error, in zipfile, NumPy or json.
            raise ValueError(f"{path} is damaged: {error!r}") from error
    raise ValueError(f"{path} is not a clusterfit file: it was not written by a result's save()")


def _result(archive: zipfile.ZipFile, path: str) -> Any:
    version = int(_array(archive, "version"))
    check_version(version, path)
    arrays: dict[str, NDArray[Any]] = {}

    def decode_leaf(tag: str, contents: Any) -> Any:
        if tag == "array":
            if contents not in arrays:
                arrays[contents] = _array(archive, contents)
            return arrays[contents]
        if tag == "objects":
            return np.fromiter(decode(contents[1], decode_leaf), object).reshape(contents[0])
        return CODINGS[tag].decode(decode(contents, decode_leaf))

    tree = decode(json.loads(_array(archive, "state").tobytes()), decode_leaf)
    return build(upgrade(tree, version, path))


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    """`numpy.load` would allocate whatever a header claims, and may not reach the checksum."""
    contents = archive.read(f"{name}.npy")
    member = io.BytesIO(contents)
    is_short = npy.read_magic(member) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0)(member)
    if math.prod(shape) * dtype.itemsize != len(contents) - member.tell():
        raise ValueError(f"the array {name} does not have the size that its header claims")
    member.seek(0)
    array: NDArray[Any] = npy.read_array(member, allow_pickle=False)
    return array
