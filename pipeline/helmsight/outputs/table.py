"""Records as rows of CSV."""

import csv
from collections.abc import Iterable, Mapping
from typing import IO, Any

COLUMNS = (
    *("recording", "type", "source", "time_s", "status", "kind", "trusted"),
    *(
        "roll_deg",
        "pitch_deg",
        "roll_sd_deg",
        "pitch_sd_deg",
        "roll_rate_deg_s",
        "pitch_rate_deg_s",
    ),
    *("name", "dial", "value", "sd", "spread", "unit", "min", "max", "fraction"),
    *("alarm", "active", "limit", "message"),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def write_heading(file: IO[str]) -> None:
    csv.writer(file).writerow(COLUMNS)


def write_rows(file: IO[str], records: Iterable[Mapping[str, Any]]) -> None:
    csv.writer(file).writerows([_cell(record.get(name)) for name in COLUMNS] for record in records)


def _cell(value: Any) -> Any:
    """A spreadsheet would run a text that starts like a formula, unless an apostrophe leads it."""
    is_risky = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{value}" if is_risky else value
