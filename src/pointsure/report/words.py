"""The page's sentences."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pointsure.acceptance.loa import LEVELS
from pointsure.acceptance.rounding import mm, percent
from pointsure.acceptance.settings import LOA_LIMITS_MM
from pointsure.report.findings import EVALUATION_JOB, Findings, Json

METHOD_NAMES = {"nsa": "NSA-MC dropout", "mc": "MC dropout", "softmax": "Softmax"}

_MOST_NAMED = 6


@dataclass(frozen=True)
class Headline:
    sentence: str
    detail: str
    tone: str = "plain"
    """Or the verdict: pass, fail or undecided."""


def count(points: int) -> str:
    return f"{points:,d}"


def place(xyz: Sequence[float]) -> str:
    """Plain enough to paste into other software."""
    return ", ".join(f"{value:.2f}" for value in xyz)


def file_name(path: str) -> str:
    """The summary may come from either kind of system."""
    return re.split(r"[/\\]", path)[-1]


def settings(entries: Json, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in entries.items():
        if isinstance(value, dict):
            yield from settings(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, _setting(value)


def _setting(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_setting, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:g}" if isinstance(value, float) else str(value)


def headline(findings: Findings) -> Headline:
    if validated := findings.of("validate"):
        return _validated(validated)
    if findings.accuracy:
        return _assessed(findings.accuracy, findings.trusted)
    if labels := findings.labels:
        return Headline(
            f"{count(labels['points'])} points are labelled, and "
            f"{percent(labels['overall']['doubtful_share'])} of the labels are doubtful.",
            "The labels come from a model, and nobody has checked them. One is doubtful if its "
            f"confidence is under {labels['doubtful_below']:g}.",
        )
    scored = findings.of(EVALUATION_JOB) or {}
    scores = next(iter(scored["methods"].values()))
    return Headline(
        f"The model labels {percent(scores['oacc'])} of the points rightly.",
        f"Its labels were compared with the given ones at {count(scored['points'])} points. "
        f"The mean IoU over the classes is {percent(scores['miou'])}.",
    )


def _validated(summary: Json) -> Headline:
    model, constant = summary["metrics"], summary["constant"]
    return Headline(
        f"On ground that it never saw, the model estimates a point’s error to "
        f"{mm(model['rmse_mm']['mean'])} mm RMSE.",
        f"A constant guess reaches {mm(constant['rmse_mm']['mean'])} mm. The 95% bound held for "
        f"{percent(model['coverage_95']['mean'])} of the points. This is a test of the model, "
        "and no verdict on the scan.",
    )


def _assessed(summary: Json, trusted: bool) -> Headline:
    if verdict := summary.get("verdict"):
        tolerance = f"the {verdict['tolerance_mm']:g} mm tolerance"
        passes, fails = ("meets", "does not meet")
        if verdict["basis"] == "estimated":
            passes, fails = "is estimated to meet", "is estimated not to meet"
        sentence = {
            "pass": f"The scan {passes} {tolerance}.",
            "fail": f"The scan {fails} {tolerance}.",
            "undecided": f"It cannot be decided whether the scan meets {tolerance}.",
        }[verdict["result"]]
        return Headline(sentence, verdict["reason"], verdict["result"])
    unasked = "No tolerance was set, so there is no pass or fail."
    measured, estimated = (summary["figures"][f"{b}_level"] for b in ("measured", "estimated"))
    if measured:
        within = f"{mm(measured['p95_mm'])} mm of the reference"
        return Headline(
            f"95% of the measured points lie within {within}: LOA{measured['loa']}.", unasked
        )
    if estimated and trusted:
        within = f"{mm(estimated['p95_mm'])} mm: LOA{estimated['loa']}"
        share = percent(summary["applicability"]["share"])
        return Headline(
            f"Where the model applies, an estimated 95% of the points are right to {within}.",
            f"It applies to {share} of the scan. {unasked}",
        )
    return Headline(
        "The accuracy of this scan cannot be stated.",
        "Nothing was measured, and the model does not apply to the scan.",
        "undecided",
    )


def level_reached(level: Json) -> int:
    """Without the model there is no percentile, and the bounds give a cautious level."""
    shares = [level["shares"][str(each)] for each in LEVELS]
    cautious = (each for n, each in enumerate(LEVELS, 1) if sum(shares[:n]) >= 0.95 - 1e-9)
    return int(level["loa"] or next(cautious))


def by_class(findings: Findings, classes: Json) -> list[str]:
    """Which classes meet what: for the measured points, and for the estimated."""
    bases: dict[str, list[str]] = {}
    for basis in ("measured", "estimated"):
        every = classes["figures"].items()
        levels = [(findings.class_name(code), each[f"{basis}_level"]) for code, each in every]
        if known := [(name, level) for name, level in levels if level]:
            claims = _claims(known, findings.tolerance_mm, len(known) == len(levels))
            cautious = not (findings.tolerance_mm or known[0][1]["loa"])
            bases.setdefault(claims, []).append(basis + " cautiously" * cautious)
    return [f"As {' and as '.join(each)}, {claims}." for claims, each in bases.items()]


def _claims(levels: list[tuple[str, Json]], tolerance_mm: float | None, whole: bool) -> str:
    groups: dict[int, list[str]] = {}
    for name, level in levels:
        rank = level["within_share"] >= 0.95 if tolerance_mm else level_reached(level)
        groups.setdefault(rank, []).append(name)
    clauses: list[str] = []
    for rank, names in sorted(groups.items(), reverse=True):
        met = bool(rank) if tolerance_mm else rank in LOA_LIMITS_MM
        aim = f"{tolerance_mm:g} mm" if tolerance_mm else f"LOA{max(rank, min(LOA_LIMITS_MM))}"
        meet, do = ("meets", "does") if len(names) == 1 else ("meet", "do")
        if whole and len(groups) == 1:
            clauses.append(f"{'every' if met else 'no'} class meets {aim}")
        elif met:
            clauses.append(f"{_listed(names)} {meet} {aim}")
        else:
            said = tolerance_mm and clauses
            clauses.append(f"{_listed(names)} {do} not" + ("" if said else f" meet {aim}"))
    return "; ".join(clauses)


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else names[0]
