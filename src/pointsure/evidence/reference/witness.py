"""What a reference shows: each point's distance across its surface, and the motion of the scan.

A distance cannot see a slip along a surface. The surfaces that face that way can, and what they
show counts for every point.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Singles
from pointsure.core.cloud import Fields
from pointsure.evidence.motion import (
    BLUR,
    EVERY,
    MOTIONS,
    RIGID,
    SCALE,
    plan_and_height,
    shrunk,
    ways_of,
)
from pointsure.evidence.reference.motion import ReferenceMotion, group_keys
from pointsure.geometry.vectors import length
from pointsure.registration.solve import Solution
from pointsure.stats.metrics import ONE_SIDED
from pointsure.verdict.accuracies import INCLUDED, ErrorPart
from pointsure.verdict.findings import (
    ALL_WAYS,
    ErrorFinding,
    Offset,
    Readings,
    Scatter,
    Suspicion,
)
from pointsure.verdict.tails import Exact

SOURCE = "measured"


@dataclass(frozen=True, eq=False)
class ReferenceWitness:
    found: ReferenceMotion
    bounded: frozenset[ErrorPart]
    """The parts of the error that this reference is fit to bound."""
    own_error_mm: float = 0.0
    """The standard error of the reference."""
    sees_frame: bool = True
    copied: bool = False
    """It shares the scan's points, so it can show only that some are wrong."""
    registered: Solution | None = None
    """The pose by which the reference was brought to the scan."""

    def findings(self, xyz_m: Floats, fields: Fields, tolerance_mm: Any) -> list[ErrorFinding]:
        found, cells = self.found, self.found.lattice.cells(xyz_m)
        as_it_is = Readings(*fields["gauged_mm"].T)
        if self.copied:
            as_it_is = as_it_is._replace(
                best=np.where(as_it_is.least > tolerance_mm, as_it_is.best, np.nan)
            )
        unmoved = Readings(*fields["unmoved_mm"].T) if "unmoved_mm" in fields else as_it_is
        if "unmoved_mm" in fields:
            blur_mm = np.float32(1000 * BLUR * found.largest_m(RIGID))
            unmoved = unmoved._replace(least=(unmoved.least - blur_mm).clip(0))
        # A bend is in the distances too, but it is no local error.
        bend_mm = 1000 * (found.largest_m(SCALE) + np.quantile(length(found.bending_m), 0.99))
        unbent = unmoved._replace(least=(unmoved.least - np.float32(2 * bend_mm)).clip(0))
        if found.confounded:
            unmoved, unbent = (each._replace(least=0 * each.least) for each in (unmoved, unbent))
        levels = dict(zip(MOTIONS, (as_it_is, unmoved, unbent), strict=True))
        if not self.sees_frame:
            del levels["absolute"]
        keys = group_keys(fields, len(xyz_m))
        groups = np.searchsorted(found.groups, keys).clip(max=len(found.groups) - 1)
        groups[found.groups[groups] != keys] = -1
        inside = found.hull.holds(xyz_m)
        continues = fields["continues"] & inside

        doubts_mm = self._doubts_mm(xyz_m)
        listed: list[ErrorFinding] = []
        for accuracy, sizes_mm in levels.items():
            parts, motions = INCLUDED[accuracy], MOTIONS[accuracy]
            matched = ~np.isnan(sizes_mm.best)
            fixed = (found.firm | ~found.seen) & found.group_firm[groups]
            fixed &= matched[:, None] | (continues[:, None] & found.reached[cells])
            sight = ways_of(fixed)
            listed += [
                self._scatter(parts, sizes_mm, fields["reference_normal"], doubts_mm),
                self._offset(
                    parts - {"local"}, motions, xyz_m, cells, groups, inside, sight, doubts_mm[0]
                ),
                _suspicion(parts, np.where(matched, 0, np.nan_to_num(fields["suspect_mm"]))),
            ]
            if found.slipped.any():
                listed += _slips(parts, found.slipped[cells] * inside[:, None])
        return listed

    def _doubts_mm(self, xyz_m: Floats) -> tuple[Singles, Singles]:
        """How much less and how much more than its distance each point's error may be.

        The drift that a pose has followed counts only against a pass. It is an error that the pose
        hides, and undoing it would not close the gaps.
        """
        less_mm, more_mm = np.full((2, len(xyz_m)), self.own_error_mm)
        if pose := self.registered:
            less_mm = np.hypot(less_mm, 1000 * pose.fit_error.sigma_m(xyz_m))
            more_mm = np.hypot(more_mm, 1000 * pose.error.sigma_m(xyz_m))
        return (ONE_SIDED * less_mm).astype(np.float32), (ONE_SIDED * more_mm).astype(np.float32)

    def _scatter(
        self,
        parts: frozenset[ErrorPart],
        sizes_mm: Readings,
        normals: Any,
        doubts_mm: tuple[Singles, Singles],
    ) -> Scatter:
        least_mm, most_mm = (sizes_mm.least - doubts_mm[0]).clip(0), sizes_mm.most + doubts_mm[1]
        return Scatter(
            source=SOURCE,
            parts=parts,
            tail=Exact(),
            sizes_mm=Readings(least_mm, sizes_mm.best, most_mm),
            bounds={"local": ALL_WAYS} if "local" in self.bounded else {},
            normals=normals,
            replaces_estimates="local" in self.bounded,
        )

    def _offset(
        self,
        parts: frozenset[ErrorPart],
        motions: list[int],
        xyz_m: Floats,
        cells: NDArray[np.intp],
        groups: NDArray[np.intp],
        inside: NDArray[np.bool_],
        sight: NDArray[np.uint8],
        own_mm: Singles,
    ) -> Offset:
        found, motion = self.found, self.found.motion
        moves_m = motion.moves_m(xyz_m, motions) * found.shown
        doubt_m = ONE_SIDED * motion.sigma_m(found.lattice.centres_m, motions) * found.shown
        if motions != EVERY:
            doubt_m += BLUR * found.largest_m(RIGID) * found.shown
        rest_m = found.group_shifts_m[groups] + (found.bending_m[cells] if motions else 0)
        # Half of what is left over is sure: a median that near may belong to a neighbour.
        least_m = shrunk(
            moves_m + rest_m,
            doubt_m[cells] + abs(rest_m) / 2 + own_mm[:, None] / 1000,
        )
        least_m *= motions == EVERY or not found.confounded
        least_m *= found.certain & inside[:, None]
        plan_mm, height_mm = plan_and_height((1000 * doubt_m).astype(np.float32))
        return Offset(
            source=SOURCE,
            parts=parts,
            least_mm=(1000 * least_m @ motion.site.axes).astype(np.float32),
            best_mm=(1000 * (moves_m + rest_m) @ motion.site.axes).astype(np.float32),
            doubt_mm=(plan_mm[cells], height_mm[cells]),
            bounds=dict.fromkeys(parts & self.bounded, sight),
        )


def _slips(parts: frozenset[ErrorPart], shares: Floats) -> list[Suspicion]:
    """One for the plan and one for the height, from the share that slipped along each axis."""
    plan, height = (each.astype(np.float32) for each in (shares[:, :2].max(1), shares[:, 2]))
    plan_mm, height_mm = (Readings(0.0, 0.0, np.where(s > 0, np.inf, 0)) for s in (plan, height))
    each_way = (plan, plan_mm, Readings(0.0, 0.0, 0.0)), (height, height_mm, height_mm)
    return [
        Suspicion(
            source=SOURCE,
            parts=parts,
            sizes_mm=sizes_mm,
            heights_mm=heights_mm,
            chances=Readings(0.0, 0.0, chance),
        )
        for chance, sizes_mm, heights_mm in each_way
    ]


def _suspicion(parts: frozenset[ErrorPart], distance_mm: NDArray[np.float32]) -> Suspicion:
    """Either the reference did not see such a point, or else its distance is its error."""
    sizes_mm = Readings(distance_mm, distance_mm, distance_mm)
    chances = Readings(0.0, 0.5, 1.0)
    return Suspicion(
        source=SOURCE, parts=parts, sizes_mm=sizes_mm, heights_mm=sizes_mm, chances=chances
    )
