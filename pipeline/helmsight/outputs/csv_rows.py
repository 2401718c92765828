"""Records as rows of CSV."""

import csv
from collections.abc import Iterable, Mapping
from typing import IO, Any, get_args, get_origin

from helmsight.outputs.text import json_text, written_fields

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


class CsvRows:
    """A column for each field of these kinds of record. The long ones, such as lists, come last."""

    def __init__(self, kinds: Iterable[type]) -> None:
        is_long = {
            field.name: field.name == "message" or _is_tuple(field.type)
            for kind in kinds
            for field in written_fields(kind)
        }
        self._columns = ["recording", "type", *sorted(is_long, key=is_long.__getitem__)]

    def write_heading(self, file: IO[str]) -> None:
        csv.writer(file).writerow(self._columns)

    def write(self, file: IO[str], rows: Iterable[Mapping[str, Any]]) -> None:
        csv.writer(file).writerows([_cell(row.get(x)) for x in self._columns] for row in rows)


def _is_tuple(annotation: object) -> bool:
    return any(get_origin(part) is tuple for part in (annotation, *get_args(annotation)))


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return json_text(value)
    # A spreadsheet would run a text that starts like a formula, unless an apostrophe leads it.
    is_risky = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{value}" if is_risky else value
