"""What check points add to the verdict, and what would settle it."""

from collections.abc import Iterable
from itertools import compress

import numpy as np

from pointsure.acceptance.check_points.analysis import Analysis, Mask
from pointsure.acceptance.check_points.record import Direction, MorePoints
from pointsure.acceptance.check_points.standards import DIRECTION_WORDS
from pointsure.acceptance.rounding import counted, mm, percent_range
from pointsure.acceptance.verdict import Evidence, result_of
from pointsure.compare.check_points.surface import REACH_M
from pointsure.spatial.tree import Floats
from pointsure.stats.metrics import LEVEL

VERTICAL_ONLY = "The pass is vertical only."

_MOST_PLACES, _MOST_NAMED = 30, 5
_EXCLUDE = "If the survey is at fault there, say so with --exclude-points."


class Judgement:
    """Each direction is judged by itself, and the worst decides.

    A direction with too few points, and nothing against it, is named as not checked. Otherwise
    one more point on a wall would take away a pass.
    """

    def __init__(self, analysis: Analysis, tolerance_mm: float) -> None:
        self._analysis, self._tolerance_mm = analysis, tolerance_mm
        limits = {name: each.limits(tolerance_mm) for name, each in analysis.shares.items()}
        self._passed = [name for name in limits if result_of(*limits[name]) == "pass"]
        self._doubted = [
            name
            for name, shares in analysis.shares.items()
            if limits[name][1] < LEVEL or shares.seen(tolerance_mm) < LEVEL
        ]
        deciding = self._doubted or self._passed or list(limits)
        worst = min if self._doubted or self._passed else max
        self.direction = worst(deciding, key=lambda name: limits[name][::-1], default=None)
        self.limits = limits[self.direction] if self.direction else (0.0, 1.0)
        if analysis.common_offset_m:
            self.direction, self.limits = None, (0.0, 1.0)
        self.result = result_of(*self.limits)

    def more_points(self, metres_per_unit: Floats) -> MorePoints | None:
        if self.result != "undecided" or not self.direction:
            return None
        if not (count := self._analysis.shares[self.direction].more_needed(self._tolerance_mm)):
            return None
        places_m = self._analysis.gaps_m(self.direction, min(count, _MOST_PLACES))
        return MorePoints(count, self.direction, (places_m / metres_per_unit).round(3).tolist())

    def evidence(self, more: MorePoints | None) -> Evidence:
        analysis = self._analysis
        if analysis.common_offset_m:
            finding = datum_mismatch(analysis.common_offset_m)
            return Evidence("check_points", 0.0, 1.0, finding, doubts=True)
        if not self.direction:
            finding = "No check point could be used."
            remedy = "Survey points on flat, open surfaces, away from edges."
            return Evidence("check_points", 0.0, 1.0, finding, remedy, bool(analysis.far_off.any()))
        finding = " ".join(self._findings(self.direction))
        unchecked = self._unchecked() if self.result == "pass" else ()
        remedy = self._remedy(more)
        return Evidence(
            "check_points", *self.limits, finding, remedy, bool(self._doubted), unchecked
        )

    def _findings(self, direction: Direction) -> Iterable[str]:
        analysis, shares = self._analysis, self._analysis.shares[direction]
        figures, clean = analysis.figures(direction)
        where = f" {DIRECTION_WORDS[direction]}"
        if self.result == "pass" and self._passed == ["vertical"]:
            where = ""
            yield VERTICAL_ONLY
        elif self.result == "pass":
            yield f"The scan passes {' and '.join(DIRECTION_WORDS[name] for name in self._passed)}."
        points = counted(figures.count, "check point")
        if figures.count < (used := int(analysis.used.sum())):
            points = f"the {figures.count:,} of the {used:,} check points that show this direction"
        yield f"At {points}, the RMSE is {mm(figures.rmse_mm)} mm{where}."
        if 1.5 * figures.effective_count < figures.count:
            yield (
                "They are clustered or do not cover the whole site, so they count as "
                f"{counted(round(figures.effective_count), 'well spread point')}."
            )
        if not clean and (shares.enough or self.result == "fail"):
            # An estimate never reaches none or all of the points.
            share = percent_range(*np.clip(self.limits, 1e-9, 1 - 1e-9))
            own = "noise, and any drift that was found"
            if analysis.own and analysis.own.has_shape:
                own = "errors of shape"
            yield (
                f"With the scan's own {own}, {share} of its points are within "
                f"{self._tolerance_mm:g} mm. A pass needs {LEVEL:.0%}."
            )
        elif not shares.enough and self.result != "fail":
            yield "That is too few to pass a scan."
        if self.result == "pass":
            share = f"{shares.missable_share:.0%}"
            yield f"These points could miss a fault that covers up to {share} of the site."
        if (blunders := analysis.blunders & analysis.used).any():
            other = Judgement(analysis.without_blunders(), self._tolerance_mm).result
            yield (
                f"Blunders count ({named(analysis, blunders)}). Without them, the check points "
                f"would {'not decide' if other == 'undecided' else f'{other} the scan'}. {_EXCLUDE}"
            )

    def _unchecked(self) -> tuple[str, ...]:
        if "3d" in self._passed:
            return ()
        kinds = [] if "vertical" in self._passed else ["height"]
        if "horizontal" not in self._passed:
            return (*kinds, "horizontal position")
        facing = self._analysis.found.axes[self._analysis.rows("horizontal"), :2]
        one_way = np.linalg.eigvalsh(facing.T @ facing)[0] < 1.5
        return (*kinds, *["position along the walls"] * bool(one_way))

    def _remedy(self, more: MorePoints | None) -> str:
        if self._analysis.far_off.mean() > 1 - LEVEL:
            return far_off_points(self._analysis)
        if more is None:
            return (
                "The scan is so near the tolerance that more check points are unlikely to settle "
                "it. A reference in the survey's own frame would settle it."
            )
        what = {"vertical": "on open ground or floors", "horizontal": "on walls"}
        places = "; ".join(f"{x:.2f}, {y:.2f}" for x, y, _ in more.places[:3])
        return (
            f"About {more.count} more, {what.get(more.direction, 'as picked pairs')}, would settle "
            f"it if they are like these. Start near {places}."
        )


def datum_mismatch(offset_m: float) -> str:
    return (
        f"The scan is {offset_m:,.2f} m from all the check points alike. That is likely a mismatch "
        "of datum or geoid, such as ellipsoidal against orthometric heights. Bring both into one "
        "system, and run again."
    )


def far_off_points(analysis: Analysis) -> str:
    return (
        f"Some check points are over {REACH_M:g} m from the scan's surface, and could not be "
        f"measured ({named(analysis, analysis.far_off)}). The scan may be grossly wrong. {_EXCLUDE}"
    )


def named(analysis: Analysis, rows: Mask) -> str:
    ids = list(compress(analysis.found.survey.ids, rows))
    return (
        "id "
        + ", ".join(ids[:_MOST_NAMED])
        + f" and {len(ids) - _MOST_NAMED} more" * (len(ids) > _MOST_NAMED)
    )
