"""Bringing a stored summary to the present form, as plain JSON.

Version 1 has only ever gained entries, so a migration adds what a summary lacks, and changes
nothing that it holds. What does not fit is left as it is, for the loader to refuse by its name.
"""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

Entries = dict[str, Any]

SUMMARY_VERSION = 1

_CLOUD: Entries = {"withheld": 0, "repeated": 0}
_REGION: Entries = {"file": None}
_SURVEYED: Entries = {"why_unused": None}
_LABELS: Entries = {"applicable_share": None}

_ADDED_TO_ALL: dict[str, Entries] = {
    "run": {"files": [], "fingerprint": None, "checksums": {}},
    "scan": _CLOUD,
    "reference": _CLOUD,
    "design.elements.*": {"cause": None},
    "reference.check": {"copied": False, "unregistered": False},
    "overlap.unseen_regions.*": _REGION,
    "passes": {"may_be_faces": False},
    "check_points.asprs": {"figures": [], "classes": []},
    "check_points.points.*": _SURVEYED,
    "control_points.points.*": _SURVEYED,
    "training": {
        "reference_gap_mm": None,
        "error_weight": 1.0,
        "bound_weight": 1.0,
        "drift_mm": 0.0,
    },
    "applicability": {"density_ratio": 1.0, "least_factor": 1.0, "most_factor": 1.0},
    "verdict": {
        "accuracy": None,
        "results": {},
        "share": None,
        "controlled_share": None,
        "unchecked": [],
        "failing_parts": [],
        "class_tolerances_mm": {},
    },
}
"""The entries that were added to each record, by its path. A star is each item of a collection."""

_JUDGED: dict[str, Entries] = {"": {"class_names": {}, "parts": []}, "regions.*": _REGION}
_ADDED_TO_JOB: dict[str, dict[str, Entries]] = {
    "assess": _JUDGED,
    "distance": _JUDGED,
    "filter": {"": {"kept_uncontrolled": 0}},
    "segment predict": {
        "": {"written": [], "classified": None},
        "overall": _LABELS,
        "classes.*": _LABELS,
        "regions.*": _REGION,
    },
}


def migrate_summary(summary: Entries, job: str) -> Entries:
    """Return a summary of that job in the present form."""
    summary = deepcopy(summary)
    for path, added in (_ADDED_TO_ALL | _ADDED_TO_JOB.get(job, {})).items():
        for record in _records_at(summary, path):
            for name, value in added.items():
                record.setdefault(name, deepcopy(value))
    for verdict in _records_at(summary, "verdict"):
        if "findings" not in verdict:
            verdict["findings"] = _findings_of_words_alone(summary, verdict)
    return summary


def _findings_of_words_alone(summary: Entries, verdict: Entries) -> list[Entries]:
    """Before the error budget, a verdict was stored with its words, and had no findings."""
    findings: list[Entries] = [{"code": "stored_reason", "names": [verdict.get("reason", "")]}]
    if summary.get("registration"):
        findings.append({"code": "registered"})
    if any("not scanned" in counts for counts in _records_at(summary, "design.counts")):
        findings.append({"code": "not_scanned"})
    if "caveat" in summary and verdict.get("basis") not in ("measured", "design"):
        findings.append({"code": "stored_caveat", "names": [summary["caveat"]]})
    return [*findings, {"code": "before_budget"}]


def _records_at(value: Any, path: str) -> Iterator[Entries]:
    step, _, rest = path.partition(".")
    if step == "*" and isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _records_at(item, rest)
    elif step and isinstance(value, dict):
        yield from _records_at(value.get(step), rest)
    elif isinstance(value, dict):
        yield value
