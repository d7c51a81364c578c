"""Holding each surface's gap against the tolerance."""

from collections import Counter
from collections.abc import Sequence

from pointsure.surfaces.record import Cause, FlatnessVerdict, Missing, State, Surface
from pointsure.surfaces.settings import FlatnessSettings
from pointsure.surfaces.straightedge import WIDEST_PATCH, Gap
from pointsure.verdict.decision import Result, Share, decide

_STATES: dict[Result, State] = {"pass": "within", "fail": "outside", "undecided": "undecided"}
_SHARES = {"within": Share(1, 1), "outside": Share(0, 0), "undecided": Share(0, 1)}


def judge(
    gap: Gap | None, ledge_m: float, clashes: bool, is_hidden: bool, settings: FlatnessSettings
) -> tuple[State, Cause | None]:
    """One gap that is surely too large fails a surface. What was not measured counts against it."""
    if settings.tolerance_mm is None:
        return "measured", None if gap else "too_sparse"
    if gap is None:
        return "undecided", "too_sparse"
    limit_m = settings.tolerance_mm / 1000
    may_exceed = gap.size_m + gap.u95_m > limit_m
    doubts: dict[Cause, bool] = {
        "passes_clash": clashes,
        "too_sparse": gap.patch_m > WIDEST_PATCH * settings.straightedge_m,
        # A ledge is measured from the surface round it, which may have risen too.
        "ledge": (ledge_m > 0 and ledge_m + gap.size_m > limit_m)
        or (may_exceed and gap.step_m > limit_m),
        "curl": may_exceed and gap.curl_m > 0,
        "too_noisy": may_exceed and gap.finest_m > limit_m,
        "near_tolerance": may_exceed,
        "hidden": is_hidden,
    }
    cause = next((cause for cause, holds in doubts.items() if holds), None)
    may_be_flat = clashes or gap.size_m - gap.u95_m <= limit_m
    result = decide([Share(0 if cause else gap.measured_share, float(may_be_flat))])
    return _STATES[result], (cause or "too_sparse") if result == "undecided" else None


def verdict_on(
    surfaces: Sequence[Surface], missing: list[Missing], tolerance_mm: float
) -> FlatnessVerdict:
    counts = Counter[str](each.state for each in surfaces)
    return FlatnessVerdict(
        result=decide(
            [_SHARES[each.state] for each in surfaces] + [_SHARES["undecided"]] * len(missing)
        ),
        tolerance_mm=tolerance_mm,
        counts={state: counts[state] for state in _SHARES},
        missing=missing,
    )
