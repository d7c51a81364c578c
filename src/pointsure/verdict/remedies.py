"""What stays unbounded, and the cheapest evidence that would settle it. Both are derived."""

from pointsure.core.arrays import Floats
from pointsure.stats.metrics import LEVEL
from pointsure.verdict.accuracies import ERROR_PARTS, ErrorPart
from pointsure.verdict.counts import ShareCounts
from pointsure.verdict.record import Finding

_NOTABLE = 1 - LEVEL
"""A part that is open for more of the points than this stops a pass by itself."""
_PLACES = 4


def unchecked(counts: ShareCounts) -> tuple[ErrorPart, ...]:
    return tuple(part for part in ERROR_PARTS if counts.open_shares(part)[0] > _NOTABLE)


def open_findings(counts: ShareCounts) -> list[Finding]:
    """Parts that are open for the same points are named together."""
    alike: dict[tuple[float, ...], list[str]] = {}
    for part in unchecked(counts):
        alike.setdefault(tuple(round(each, 3) for each in counts.open_shares(part)), []).append(
            part
        )
    names = "share", "plan_share", "height_share"
    found = [
        Finding("unbounded", dict(zip(names, shares, strict=True)), parts)
        for shares, parts in sorted(alike.items(), reverse=True)
    ]
    if counts.suspect_share > _NOTABLE / 5:
        found.append(Finding("suspect", {"share": counts.suspect_share}))
    return found


def remedy(counts: ShareCounts, metres_per_unit: Floats) -> Finding:
    """For a share that is undecided. Check points are cheaper than a reference."""

    def at(code: str, steep: bool | None = None) -> Finding:
        places = counts.doubtful_m(_PLACES, steep) / metres_per_unit
        return Finding(code, places=places.round(3).tolist())

    shares = {part: counts.open_shares(part) for part in ERROR_PARTS}
    placing = [max(each) for each in zip(shares["shape"], shares["frame"], strict=True)]
    lacking = max(placing[0], shares["drift"][0], shares["local"][0])
    if counts.suspect_share > max(lacking / 2, _NOTABLE / 2):
        return at("look_at_suspects")
    if lacking <= _NOTABLE / 2:
        return at("measure_closer")
    if placing[0] >= lacking / 2:
        in_plan, in_height = (share >= placing[0] / 4 for share in placing[1:])
        if in_plan and in_height:
            return at("survey_walls_and_floors")
        return at("survey_walls", steep=True) if in_plan else at("survey_floors", steep=False)
    if shares["drift"][0] >= shares["local"][0]:
        return at("show_drift")
    return at("show_local")
