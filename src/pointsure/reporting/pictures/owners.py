"""The fields that say what a point belongs to: an element, a region of change or a scanner pass."""

from collections.abc import Mapping
from typing import NamedTuple

from pointsure.core.cloud import STATION, Cloud
from pointsure.reporting.results import Results


class Owners(NamedTuple):
    title: str
    names: Mapping[int, str]
    """By the value of the field."""


def owners_of(results: Results, template: Cloud) -> dict[str, Owners]:
    """By field. One that the output lacks is left out."""
    found = {}
    if results.accuracy and (design := results.accuracy.design):
        names = {each.element: f"{each.element}, {each.title}" for each in design.elements}
        found["element"] = Owners("Element", names)
    if results.changed:
        regions = enumerate(results.changed.regions, 1)
        found["change_region"] = Owners("Region", {n: f"C{n}, {r.what}" for n, r in regions})
    found |= _failing_passes(results, template)
    return {name: owners for name, owners in found.items() if name in template.fields}


def _failing_passes(results: Results, template: Cloud) -> dict[str, Owners]:
    """Passes that were cut from time, or that are the files, have no field."""
    parts = [p for p in results.accuracy.parts if p.kind == "pass"] if results.accuracy else []
    if not any(part.result == "fail" for part in parts):
        return {}
    record = results.assessed.passes if results.assessed else None
    source = record.source if record and record.count else "stations"
    if source in ("time", "file"):
        return {}
    codes = {part.name: int(part.name) for part in parts if part.name.isdecimal()}
    if source == "stations":
        codes |= {each.name: each.number for each in template.stations if each.name}
    names = {code: name for name, code in codes.items()}
    return {STATION if source == "stations" else source: Owners("Scanner pass", names)}
