"""Text that should not be taken for categories: amounts, dates and identifiers."""

import re
from collections import Counter
from typing import Any

_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
_DIGITS = r"(?:\d{1,3}(?:,\d\d)*(?:[.,'\s]\d{3})+|\d+)(?:[.,]\d+)?|[.,]\d+"
_SIGN = r"[-+\u2212]?"
_AMOUNT = re.compile(
    rf"\(?{_SIGN}{_CURRENCY}?\s?{_SIGN}(?:{_DIGITS})(?:[eE][-+]?\d+)?\s?(?:%|{_CURRENCY})?\)?"
)
#: Plain digits may well be codes, and so decide nothing by themselves.
_CODE = re.compile(r"-?\d+")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?:\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?|\d{{4}}[-/.]\d\d?[-/.]\d\d?"
    rf"|\d\d?\.?[- ]{_MONTH}[- ]\d\d(?:\d\d)?|{_MONTH} \d\d?,? \d{{4}})(?:[T ,]+\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
#: With this share of distinct values, nearly all pairs of rows differ alike in a column.
_NEARLY_ALL = 0.9
#: In fewer rows, even a real category may have no two that are equal.
_ENOUGH_ROWS = 20


def misread(cells: list[Any]) -> str | None:
    """What the text among these cells holds in place of numbers or times, and what to do."""
    texts = _count_texts(cells)
    half = texts.total() / 2
    amounts = [text for text in texts if _AMOUNT.fullmatch(text.strip())]
    if sum(map(texts.__getitem__, amounts)) > half:
        for text in amounts:
            if not _CODE.fullmatch(text.strip()):
                return (
                    f"numbers written as text, such as {text!r}; convert them to numbers "
                    "(read_csv has options for the decimal mark and for thousands)"
                )
    dates = [text for text in texts if _DATE.fullmatch(text.strip())]
    if sum(map(texts.__getitem__, dates)) > half:
        return (
            f"dates written as text, such as {dates[0]!r}; convert them to dates "
            "(to_datetime takes their format)"
        )
    return None


def all_distinct(cells: list[Any]) -> str | None:
    """As `misread`, for names, identifiers and free text."""
    texts = _count_texts(cells)
    if texts.total() < _ENOUGH_ROWS or len(texts) < _NEARLY_ALL * texts.total():
        return None
    return (
        f"text that is nearly all distinct ({len(texts):,} values in {texts.total():,} rows, such "
        f"as {next(iter(texts))!r}), which tells no groups apart; drop it, or convert it if it "
        "stands for numbers"
    )


def _count_texts(cells: list[Any]) -> Counter[str]:
    counts = Counter(cells).items()
    return Counter(
        {cell: count for cell, count in counts if isinstance(cell, str) and cell.strip()}
    )
