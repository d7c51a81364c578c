"""What a scan shows of itself: its noise, and the drift between its passes."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Fields
from pointsure.core.threads import run_in_chunks
from pointsure.evidence.motion import plan_and_height, wall_axes
from pointsure.evidence.passes.joins import Joins
from pointsure.evidence.passes.points import PassModel
from pointsure.evidence.passes.record import SIGMA
from pointsure.evidence.probes import XYZ, JudgedClasses, pick
from pointsure.geometry.index import surely_crowded
from pointsure.geometry.patch import Patch
from pointsure.geometry.planes import fit_planes
from pointsure.geometry.vectors import dot, length
from pointsure.stats.metrics import robust_sigma
from pointsure.verdict.findings import (
    ALL_WAYS,
    HEIGHT,
    ErrorFinding,
    Offset,
    Readings,
    Scatter,
    Suspicion,
)
from pointsure.verdict.tails import SIGMAS_95, Normal

SOURCE = "internal"
PROBES = 60_000
PASS = " pass"
"""Each point's row among the passes. No input has a field of this name."""

_APART_NEIGHBOURS, _APART_RATIO, _APART_NOISES = 12, 0.75, 4.0
"""From a point that lies apart, the nearest and the twelfth neighbour are nearly equally far."""
_FAR_CELLS = 2.0
"""So is a point on no surface whose neighbours lie beyond so many of the largest cells."""
_MAJORITY = 0.6
_SQUARELY, _LEAST_FLATS, _LEAST_FLAT_SHARE = 0.85, 50, 0.02
_ALIKE = 1.3
"""Roughness up to this many times that of the smoothest direction is alike in all of them."""
_PAIR_NEIGHBOURS, _LEAST_PAIRS = 8, 30
_SAME_SPOT = 0.7
"""Two points this many noises apart along a surface would share any texture that it has."""


def disagreement_mm(fields: Fields) -> NDArray[np.float32]:
    """Each point's drift along the normal, with what no motion explains. NaN where not shown."""
    return np.hypot(fields["drift_across_mm"], fields["unexplained_mm"])


def measure_patch(model: PassModel, judged: JudgedClasses, patch: Patch) -> Fields:
    used = judged.mask(patch.fields, len(patch.tree))
    return model.measure(patch.xyz_m, patch.fields, patch.size, used)


def find_off_surface(largest_m: float, patch: Patch) -> Fields:
    """Add ``apart`` and ``on_surface`` to what ``measure_patch`` found in cells up to this size.

    A point off the flat spots takes the noise of those near it. That holds only on a surface.
    This doubts far more points than ``cleaning`` removes, since a doubt costs only their bound.
    """
    known, order = patch.known, patch.order
    apart, on_surface = np.zeros(patch.size, bool), known["near_flat"].copy()
    limits_m = _APART_NOISES * known["noise_mm"] / 1000
    close_m, settled = np.zeros(len(order)), np.ones(len(order), bool)
    close_m[: patch.size] = np.nan_to_num(limits_m) * on_surface
    settled[: patch.size] = known["flat"]
    # Near a flat spot, one close neighbour is enough, and spares the search.
    wanted = np.flatnonzero(~settled[order] & ~surely_crowded(patch.tree, 2, close_m[order]))

    def examine(start: int, stop: int) -> None:
        xyz_m, rows = patch.tree.xyz_at(wanted[start:stop]), order[wanted[start:stop]]
        around_m = patch.whole.nearest(xyz_m, _APART_NEIGHBOURS + 1, np.inf)
        first_m, last_m = length(around_m[:, 1]), length(around_m[:, -1])
        limit_m, lone = limits_m[rows], ~on_surface[rows]
        apart[rows] = (first_m > _APART_RATIO * last_m) & (first_m > limit_m)
        own_m = np.nan_to_num(around_m[lone])
        on_surface[rows[lone]] = fit_planes(own_m).scatter_m < limit_m[lone] / 2
        apart[rows] |= ~on_surface[rows] & (last_m > _FAR_CELLS * largest_m)

    run_in_chunks(examine, len(wanted), 2**14, share=1)
    return known | {"apart": apart, "on_surface": on_surface & ~apart}


@dataclass(frozen=True, eq=False)
class PassesWitness:
    model: PassModel | None
    noise_limits_mm: Floats
    """For each pass, and last for the points in none: how much roughness is shown to be noise."""
    joins: Joins | None = None
    majority_mm: Any = 0.0
    """Where most of the scan agrees, its offset from the middle of all the passes."""
    stated_none: bool = False
    """The user says that the scan has no drift."""
    trusted: bool = True
    """False if the passes are copies, or are known to contradict each other somewhere."""
    may_be_faces: bool = False
    """The gap may be the thickness of a wall, and so no error."""

    @classmethod
    def of(cls, model: PassModel, probes: Fields) -> Self:
        count = len(probes[XYZ])
        if not model.passes:
            return cls(model, _noise_limits_mm(probes, np.full(count, -1), 0))
        mended = probes | {XYZ: probes[XYZ] + model.moves_m(probes[XYZ], probes)}
        numbers, pass_of = probes[PASS], model.passes.windows.pass_of
        joins = Joins.of(mended, model.windows(probes, count), model.passes.windows.track_of)
        limits_mm = _noise_limits_mm(mended, numbers, pass_of.max() + 1)
        return cls(model, limits_mm, joins, _majority_mm(1000 * (probes[XYZ] - mended[XYZ])))

    def findings(self, xyz_m: Floats, fields: Fields, tolerance_mm: Any) -> list[ErrorFinding]:
        found: list[ErrorFinding] = [self._noise(fields)] if self.model else []
        if self.model and self.joins:
            return [*found, *self._drift(self.model, self.joins, xyz_m, fields)]
        if self.stated_none:
            found.append(drift_offset(None, xyz_m, fields, ALL_WAYS))
        return found

    def _noise(self, fields: Fields) -> Scatter:
        sigma_mm = np.hypot(fields["noise_mm"], fields["unexplained_mm"])
        best_mm = np.where(fields.get("apart", False), np.nan, np.float32(SIGMAS_95) * sigma_mm)
        # Off flat spots, scatter may be shape. On them, it may be texture.
        limit_mm = self.noise_limits_mm[fields.get(PASS, -1)].astype(np.float32)
        shown_mm = np.hypot(np.minimum(fields["noise_mm"], limit_mm), fields["unexplained_mm"])
        least_mm = np.where(fields["flat"], np.float32(SIGMAS_95) * shown_mm, 0 * best_mm)
        return Scatter(
            source=SOURCE,
            parts=frozenset({"local"}),
            tail=Normal(),
            sizes_mm=Readings(least_mm, best_mm, best_mm),
            trust=fields.get("on_surface", False),
            normals=fields["normal"],
        )

    def _drift(
        self, model: PassModel, joins: Joins, xyz_m: Floats, fields: Fields
    ) -> list[ErrorFinding]:
        windows = model.windows(fields, len(xyz_m))
        sight = joins.sight[windows] * (~np.isnan(fields["drift_mm"]) & self.trusted)
        drift = drift_offset(model, xyz_m, fields, sight, self.majority_mm)
        # An adjusted scan no longer shows the drift that its free directions may still hold.
        whole_mm, height_mm = (np.nan_to_num(1000 * each) for each in model.sigmas_m(xyz_m, fields))
        plan_mm2 = (np.fmax(whole_mm, fields.get(SIGMA, 0)) ** 2 - height_mm**2) / 2
        # The gaps that no move explains are in the noise already.
        plan_mm, height_mm = (
            np.sqrt((each - fields["unexplained_mm"] ** 2).clip(0), dtype=np.float32)
            for each in (plan_mm2, height_mm**2)
        )
        spread_mm = plan_mm, height_mm
        drift = replace(
            drift,
            least_mm=0 * drift.least_mm if self.may_be_faces else drift.least_mm,
            spread_mm=Readings((0.0, 0.0), spread_mm if SIGMA in fields else (0.0, 0.0), spread_mm),
            bounds={"drift": sight, "local": sight * fields.get("confirmed", False)},
        )
        found: list[ErrorFinding] = [drift]
        if model.clash_m.any():
            found.append(_clash(np.append(model.clash_m, 0)[windows]))
        if joins.contradicted.any():
            ways = joins.contradicted[windows]
            sizes_mm, heights_mm = (np.where(each, np.inf, 0) for each in (ways, ways & HEIGHT))
            suspicion = Suspicion(
                source=SOURCE,
                parts=frozenset({"drift"}),
                sizes_mm=Readings(0.0, 0.0, sizes_mm),
                heights_mm=Readings(0.0, 0.0, heights_mm),
                chances=Readings(0.0, 0.0, 1.0),
                spares_measured=True,
            )
            found.append(suspicion)
        return found


def _clash(depths_m: Floats) -> Suspicion:
    """Of two passes that clash, one lies off by half the depth or more. It may be either."""
    sizes_mm, any_mm = 500 * depths_m, np.where(depths_m > 0, np.inf, 0)
    return Suspicion(
        source=SOURCE,
        parts=frozenset({"drift"}),
        sizes_mm=Readings(sizes_mm, sizes_mm, any_mm),
        heights_mm=Readings(0.0, 0.0, any_mm),
        chances=Readings(0.5, 0.5, 1.0),
        spares_measured=True,
    )


def drift_offset(
    model: PassModel | None, xyz_m: Floats, fields: Fields, sight: Any = 0, middle_mm: Any = 0.0
) -> Offset:
    """Each point's offset from the middle of the passes. With no model, it is stated to be none."""
    drift_mm = np.zeros((1, 3), np.float32)
    if model and model.matrices.any():
        shown = ~np.isnan(fields["drift_mm"])
        drift_mm = (shown[:, None] * (-1000 * model.moves_m(xyz_m, fields) - middle_mm)).astype(
            np.float32
        )
    return Offset(
        source=SOURCE,
        parts=frozenset({"drift"}),
        least_mm=drift_mm,
        best_mm=drift_mm,
        # It is measured from the middle. If one of two passes is right, the other is twice as far.
        doubt_mm=plan_and_height(np.abs(drift_mm)),
        bounds={"drift": sight},
        between_passes=True,
    )


def _majority_mm(drift_mm: Floats) -> Any:
    """One pass that lies far off draws the middle with it. That is no error of the others."""
    usual_mm = np.median(drift_mm, axis=0)
    before_mm, after_mm = (
        np.quantile(length(d), _MAJORITY) for d in (drift_mm, drift_mm - usual_mm)
    )
    return usual_mm if after_mm < before_mm / 2 else 0.0


def _noise_limits_mm(probes: Fields, numbers: NDArray[np.integer], count: int) -> Floats:
    """Roughness is noise if it is alike in all directions, or does not repeat between passes."""
    probes, numbers = pick(probes, probes["flat"]), numbers[probes["flat"]]
    faced = abs(probes["normal"] @ wall_axes(probes["normal"]).T) > _SQUARELY
    overall_mm = max(_alike_mm(probes["noise_mm"], faced), _unrepeated_mm(probes, numbers))
    own_mm = [
        _alike_mm(probes["noise_mm"][numbers == n], faced[numbers == n]) for n in range(count)
    ]
    return _ALIKE * np.maximum([*own_mm, 0.0], overall_mm)


def _alike_mm(noise_mm: NDArray[np.float32], faced: NDArray[np.bool_]) -> float:
    """The upper range of the roughness in the smoothest direction. It needs two directions."""
    enough = faced.sum(0) >= max(_LEAST_FLATS, _LEAST_FLAT_SHARE * len(faced))
    if enough.sum() < 2:
        return 0.0
    return float(min(np.quantile(noise_mm[rows], 0.85) for rows in faced.T[enough]))


def _unrepeated_mm(probes: Fields, numbers: NDArray[np.integer]) -> float:
    """The scatter between points of two passes that hit nearly the same spot."""
    if len(numbers) <= _PAIR_NEIGHBOURS or np.ptp(numbers) == 0:
        return 0.0
    xyz_m = probes[XYZ]
    others = KDTree(xyz_m).query(xyz_m, _PAIR_NEIGHBOURS + 1)[1][:, 1:]
    apart_mm = 1000 * (xyz_m[others] - xyz_m[:, None])
    across_mm = dot(apart_mm, probes["normal"][:, None].astype(float))
    along_mm2 = dot(apart_mm, apart_mm) - across_mm**2
    same_spot = along_mm2 < (_SAME_SPOT * probes["noise_mm"][:, None]) ** 2
    paired = same_spot & (numbers[others] != numbers[:, None])
    if paired.sum() < 2 * _LEAST_PAIRS:  # Each pair is found from both ends.
        return 0.0
    return float(robust_sigma(across_mm[paired]) / np.sqrt(2))
