"""One column of a table, and what its values are, whichever library held it."""

import datetime
import numbers
import re
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._types import Floats
from .arrays import as_floats, is_missing
from .text import all_distinct, misread

_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
#: A duration as pandas writes it into a CSV file.
_DURATION = re.compile(r"(-?\d{1,6}) days(?: \+?(\d\d):(\d\d):(\d\d(?:\.\d+)?))?")
#: Python's parser takes any separator, and so would take a code such as 20240101-07 for a time.
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ].+)?")


class Column(NamedTuple):
    values: NDArray[Any]
    #: The column's name, or else its number.
    name: Hashable
    #: Whether its type says that the values are levels, even if they are numbers.
    categorical: bool = False
    #: Its levels from the lowest up, if they have an order.
    order: tuple[Hashable, ...] = ()

    def contents(self) -> str:
        """One of "numbers", "times" and "levels". A column with nothing but gaps holds numbers."""
        kind = self.values.dtype.kind
        if kind not in "OUST":
            return "times" if kind in "Mm" else "numbers"
        cells = self.values.tolist()
        examples = dict(zip(map(type, cells), cells, strict=True))
        for cell in examples.values():
            if not isinstance(cell, Hashable):
                raise TypeError(
                    f"column {self.name!r} has a {type(cell).__name__} in a cell. Drop it, or if "
                    "it is a column of vectors such as embeddings, pass that column alone"
                )
        for gap in [cell for cell in examples.values() if is_missing(cell)]:
            # NaN is a float, but stands for a gap in any column. Look for a real value.
            values = (cell for cell in cells if type(cell) is type(gap) and not is_missing(cell))
            examples[type(gap)] = next(values, None)
        found = {_contents(cell) for cell in examples.values() if cell is not None}
        is_mixed = len(found) > 1
        # Text that spells numbers may be codes, and stays text. Text that spells dates is times.
        if (is_mixed or found == {"levels"}) and self._spelled_contents(cells, is_mixed) == "times":
            return "times"
        return found.pop() if found else "numbers"

    def _spelled_contents(self, cells: list[Any], mixed: bool) -> str:
        """Refuses a cell such as `#DIV/0!`, for which a CSV reader keeps a whole column as text."""
        kinds = {cell: _contents(spelled(cell)) for cell in set(cells) if not is_missing(cell)}
        if not mixed and "times" in kinds.values():
            kinds.pop("", None)
        if not mixed and len(set(kinds.values())) == 1:
            return next(iter(kinds.values()))
        present = [kinds[cell] for cell in cells if cell in kinds]
        usual = max(("levels", "numbers", "times"), key=present.count)
        if mixed or usual != "levels":
            judge = kinds.get if len(set(present)) > 1 else _contents
            row = next(
                row for row, cell in enumerate(cells) if cell in kinds and judge(cell) != usual
            )
            raise StrayCellError(
                f"column {self.name!r} mixes {usual} with {cells[row]!r} at row {row}; mend that "
                "cell or make it None, or make the column categorical if these are levels"
            )
        return usual

    def numbers(self, table: str) -> Floats:
        if (contents := self.contents()) != "numbers":
            if contents == "levels" and (fault := misread(self.values.tolist())):
                raise MisreadTextError(f"column {self.name!r} of {table} holds {fault}")
            row, cell = next(pair for pair in enumerate(self.values) if not is_missing(pair[1]))
            raise NotNumericError(
                f"column {self.name!r} of {table} is not numeric but holds "
                f"{'text or other levels' if contents == 'levels' else contents}, such as "
                f"{str(cell)!r} at row {row}"
            )
        return as_floats(self.values, f"column {self.name!r} of {table}")

    def check_levels(self) -> None:
        """Refuses text that would be compared as categories by mistake."""
        cells = [] if self.categorical else self.values.tolist()
        if fault := misread(cells) or all_distinct(cells):
            raise MisreadTextError(
                f"column {self.name!r} holds {fault}. If these are levels, make it a categorical "
                "column of a data frame"
            )

    def times(self) -> tuple[NDArray[Any], str]:
        """As NumPy's dates or durations, or as counts of periods; and what they are."""
        values = self.values
        if values.dtype.kind not in "Mm":
            cells = [self._time(row, cell) for row, cell in enumerate(values.tolist())]
            kinds = {kind for _, kind in cells if kind}
            if len(kinds) > 1:
                raise ValueError(f"column {self.name!r} mixes {' with '.join(sorted(kinds))}")
            kind = kinds.pop() if kinds else ""
            dtype = {"dates": "M8", "durations": "m8"}.get(kind, "f8")
            return _in_even_steps(np.array([value for value, _ in cells], dtype)), kind
        return _in_even_steps(values), "dates" if values.dtype.kind == "M" else "durations"

    def _time(self, row: int, cell: Any) -> tuple[Any, str]:
        if is_missing(cell) or (isinstance(cell, str) and not cell):
            return None, ""
        if _is_period(cell):
            return cell.ordinal, f"periods of {cell.freqstr}"
        time = spelled(cell)
        if isinstance(time, datetime.time):
            time = datetime.datetime.combine(datetime.date.min, time, None) - datetime.datetime.min
        # pandas' own times have nanoseconds, which NumPy would not look for.
        time = without_zone(time.to_numpy() if hasattr(time, "to_numpy") else time)
        if isinstance(time, datetime.timedelta | np.timedelta64):
            return np.timedelta64(time), "durations"
        if isinstance(time, datetime.date | np.datetime64):
            return np.datetime64(time), "dates"
        raise ValueError(f"column {self.name!r} must hold times, but has {cell!r} at row {row}")


class NotNumericError(TypeError):
    """A whole column is of another kind."""


class MisreadTextError(ValueError, TypeError):
    """A column of text holds something other than categories."""


class StrayCellError(ValueError, TypeError):
    """A cell is of another kind than the rest of its column."""


def _in_even_steps(times: NDArray[Any]) -> NDArray[Any]:
    """Months and years differ in length, so NumPy does not compare them with other units."""
    if times.dtype.kind in "Mm" and np.datetime_data(times.dtype)[0] in ("Y", "M", "generic"):
        return times.astype(f"{times.dtype.kind}8[s]")
    return times


def seconds_between(origin: Any, times: NDArray[Any]) -> Floats:
    """From one of NumPy's times to others. Their own difference wraps around beyond 292 years."""
    (seconds, fractions), (first, fraction) = _split(times), _split(np.asarray(origin))
    return np.where(np.isnat(times), np.nan, (seconds - first) + (fractions - fraction))


def _split(times: NDArray[Any]) -> tuple[Floats, Floats]:
    """The whole seconds of each time, and the fraction of a second that is left."""
    unit, count = np.datetime_data(times.dtype)
    tick, second = np.timedelta64(count, unit), np.timedelta64(1, "s")  # type: ignore[call-overload]
    ticks = times.astype(np.int64)
    if tick >= second:
        return ticks * (tick / second), np.zeros(ticks.shape)
    whole, rest = np.divmod(ticks, second // tick)
    return whole.astype(np.float64), rest * (tick / second)


def spelled(value: Any) -> Any:
    """The flag, number or time that a text spells, as a CSV file holds them; else `value`."""
    if not isinstance(value, str):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if parts := _DURATION.fullmatch(value):
        days, hours, minutes, seconds = map(float, parts.groups("0"))
        return datetime.timedelta(days, seconds + 60 * (minutes + 60 * hours))
    for parse in (datetime.datetime.fromisoformat,) if _DATE.fullmatch(value) else (int, float):
        try:
            parsed = parse(value)
        except ValueError:
            continue
        return value if is_missing(parsed) else parsed
    return value


def without_zone(value: Any) -> Any:
    """A moment in a time zone as NumPy holds it, in UTC; else `value`."""
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return value.astimezone(datetime.UTC).replace(tzinfo=None)
    return value


def _contents(cell: Any) -> str:
    if isinstance(cell, _TIMES) or _is_period(cell):
        return "times"
    return "numbers" if isinstance(cell, numbers.Number | np.bool_) else "levels"


def _is_period(cell: Any) -> bool:
    return hasattr(cell, "ordinal") and hasattr(cell, "freqstr")
