"""The record: the data, how to repeat the work, and the sign-off."""

from collections.abc import Iterator
from typing import Any

from pointsure.reporting.findings import Findings
from pointsure.reporting.pictures.drawing import Pictures
from pointsure.reporting.sections.section import Entries, Section


def _settings(entries: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in entries.items():
        if key == "class_names":  # The tables show them.
            continue
        if isinstance(value, dict):
            yield from _settings(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, _setting(value)


def _setting(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_setting, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _entries(findings: Findings, pictures: Pictures | None) -> Entries | None:
    return {"settings": _settings}


SECTION = Section("record.html", _entries)
