"""The types that labels, levels and column names can have, as values that JSON can hold."""

import datetime
import decimal
import importlib
import zoneinfo
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Coding(NamedTuple):
    #: Gives plain values, or scalars of the other types here.
    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]


def tag_of(value: Any) -> str | None:
    """The key of `CODINGS` for this value, if there is one."""
    for kind in type(value).__mro__:
        package = kind.__module__.partition(".")[0]
        if (name := f"{package}.{kind.__name__}") in CODINGS:
            return name
        if kind in _TAGS:
            return _TAGS[kind]
    return None


def _pandas() -> Any:
    """Imported only for a file that holds its values, since clusterfit does not depend on it."""
    return importlib.import_module("pandas")


def _encode_timestamp(time: Any) -> list[Any]:
    """The instant in UTC, and the time zone by its name or else by its offset."""
    # The name is `key` in the standard library, and `zone` in pytz.
    name = getattr(time.tz, "key", None) or getattr(time.tz, "zone", None)
    return [time.to_datetime64(), name or time.utcoffset()]


def _decode_timestamp(parts: list[Any]) -> Any:
    time, zone = _pandas().Timestamp(parts[0]), parts[1]
    if zone is None:
        return time
    zone = zoneinfo.ZoneInfo(zone) if isinstance(zone, str) else datetime.timezone(zone)
    return time.tz_localize("UTC").tz_convert(zone)


_TAGS: dict[type, str] = {
    np.generic: "scalar",
    bytes: "bytes",
    decimal.Decimal: "decimal",
    datetime.datetime: "datetime",
    datetime.date: "date",
    datetime.time: "time",
    datetime.timedelta: "timedelta",
}

CODINGS = {
    "scalar": Coding(
        lambda value: [value.dtype.str, value.tobytes().hex()],
        lambda parts: np.frombuffer(bytes.fromhex(parts[1]), parts[0])[0],
    ),
    "bytes": Coding(bytes.hex, bytes.fromhex),
    "decimal": Coding(str, decimal.Decimal),
    "datetime": Coding(datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": Coding(datetime.date.isoformat, datetime.date.fromisoformat),
    "time": Coding(datetime.time.isoformat, datetime.time.fromisoformat),
    "timedelta": Coding(
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda parts: datetime.timedelta(*parts),
    ),
    "pandas.Timestamp": Coding(_encode_timestamp, _decode_timestamp),
    "pandas.Timedelta": Coding(
        lambda span: [span.to_timedelta64()], lambda parts: _pandas().Timedelta(*parts)
    ),
    "pandas.Period": Coding(
        lambda period: [period.ordinal, period.freqstr],
        lambda parts: _pandas().Period(ordinal=parts[0], freq=parts[1]),
    ),
    "pandas.Interval": Coding(
        lambda interval: [interval.left, interval.right, interval.closed],
        lambda parts: _pandas().Interval(*parts),
    ),
    "pandas.NaTType": Coding(lambda _: None, lambda _: _pandas().NaT),
    "pandas.NAType": Coding(lambda _: None, lambda _: _pandas().NA),
}
