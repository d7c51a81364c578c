"""Counting the points' chances, chunk by chunk, into shares of the whole scan."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Fields
from pointsure.core.fields import UNSEEN
from pointsure.core.tally import Tally
from pointsure.geometry.samples import coordinate_hash, far_apart
from pointsure.verdict.accuracies import ACCURACIES, ERROR_PARTS, Accuracy, ErrorPart
from pointsure.verdict.budget import Budget
from pointsure.verdict.decision import Share
from pointsure.verdict.findings import HEIGHT, PLAN
from pointsure.verdict.record import PointGroup

GROUPS = ("measured", "estimated", "unseen", "not_applicable")

_DOUBTFUL_PLACES = 2000
"""About so many points of the scan are kept, if they are in doubt, to say where that is."""
_IN_DOUBT = 0.5


class ShareCounts(Tally):
    """It sums the least and the most chance at every accuracy, and more at the chosen one."""

    summed = (
        *("points", "_ranges", "_groups", "_open", "_suspect", "_controlled"),
        *("blame", "_doubtful"),
    )

    def __init__(self, accuracy: Accuracy, point_count: int) -> None:
        self._accuracy, self._kept_share = accuracy, _DOUBTFUL_PLACES / point_count
        self.points = self._suspect = self._controlled = 0
        self._ranges = {each: np.zeros(2) for each in ACCURACIES}
        self._groups = np.zeros((3, len(GROUPS)))
        self._open = {part: np.zeros(3, np.int64) for part in ERROR_PARTS}
        self.blame: dict[str, float] = {}
        """For each source of findings, how many points it shows to be outside."""
        self._doubtful = [np.empty((0, 4))]

    def add(
        self,
        budgets: Mapping[Accuracy, Budget],
        judged: NDArray[np.bool_],
        fields: Fields,
        xyz_m: Floats,
        normals: NDArray[np.float32],
    ) -> None:
        for accuracy, budget in budgets.items():
            least, _, most = budget.chances
            self._ranges[accuracy] += [
                each.sum(dtype=float, where=judged) for each in (least, most)
            ]
        budget = budgets[self._accuracy]
        least, best, most = budget.chances
        self.points += int(judged.sum())
        self._suspect += int(np.sum(budget.cover.suspect & judged))
        self._controlled += int(np.sum(budget.cover.controlled & judged))
        for part, ways in budget.cover.open_ways.items():
            own = ways[judged]
            self._open[part] += [np.count_nonzero(each) for each in (own, own & PLAN, own & HEIGHT)]
        for source, points in budget.blame.items():
            self.blame[source] = self.blame.get(source, 0) + points

        groups, known = _groups(fields, len(best))[judged], ~np.isnan(best[judged])
        sums = None, known, np.nan_to_num(best[judged])
        self._groups += [np.bincount(groups, each, len(GROUPS)) for each in sums]
        rows = np.flatnonzero(judged & (most - least > _IN_DOUBT))
        rows = rows[coordinate_hash(xyz_m[rows]) < self._kept_share]
        self._doubtful.append(np.c_[xyz_m[rows], abs(normals[rows, 2])])

    def share(self, accuracy: Accuracy) -> Share:
        if not self.points:
            return Share(0.0, 1.0)
        return Share(*(self._ranges[accuracy] / self.points).tolist())

    @property
    def best_share(self) -> float:
        """The mean of ``within_tolerance``, where that is known."""
        _, known, within = self._groups.sum(1)
        return float(within / known) if known else np.nan

    @property
    def groups(self) -> dict[str, PointGroup]:
        """They are all empty unless something was measured or estimated."""
        if not self._groups[0, :-1].any() and self._groups[1].any():
            return dict.fromkeys(GROUPS, PointGroup())
        return {
            name: PointGroup(
                int(points), within / known if known and name != GROUPS[-1] else np.nan
            )
            for name, (points, known, within) in zip(GROUPS, self._groups.T.tolist(), strict=True)
        }

    @property
    def suspect_share(self) -> float:
        return self._suspect / max(self.points, 1)

    @property
    def controlled_share(self) -> float:
        return self._controlled / max(self.points, 1)

    def open_shares(self, part: ErrorPart) -> list[float]:
        """Of the points, those at which nothing bounds this part: at all, in plan, in height."""
        return [count / max(self.points, 1) for count in self._open[part].tolist()]

    def doubtful_m(self, count: int, steep: bool | None = None) -> Floats:
        """A few places that lie round the points in doubt: on walls, on floors, or anywhere."""
        places = np.concatenate(self._doubtful)
        places = places[np.argsort(coordinate_hash(places[:, :3]), kind="stable")]
        fitting = places[:, 3] < 0.3 if steep else places[:, 3] > 0.8
        xyz_m = places[fitting if steep is not None and fitting.any() else slice(None), :3]
        if not len(xyz_m):
            return xyz_m
        gaps_m = np.linalg.norm(xyz_m - np.median(xyz_m, axis=0), axis=1)
        # No one should be sent to a stray.
        return far_apart(xyz_m[gaps_m <= np.quantile(gaps_m, 0.97)], count)


def _groups(fields: Fields, count: int) -> NDArray[np.intp]:
    measured = np.broadcast_to(~np.isnan(fields.get("c2c_mm", np.nan)), count)
    unknown, unseen = fields.get("applicable", 0) == 0, fields.get("unmatched", 0) == UNSEEN
    return np.select([measured, unknown, unseen], [0, 3, 2], 1)
