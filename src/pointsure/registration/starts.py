"""A rough pose from the user: a matrix, or pairs of picked points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.errors import InputError, option
from pointsure.geometry.rigid import fit_poses, moved, nearest_rotations, poses_of
from pointsure.geometry.spacing import spread_m
from pointsure.registration.sampling import CellSample

UNIT_FACTORS = {
    0.3048: "the scan is in feet, and the reference in metres",
    1 / 0.3048: "the scan is in metres, and the reference in feet",
    0.001: "the scan is in millimetres, and the reference in metres",
    1000.0: "the scan is in metres, and the reference in millimetres",
}

_LARGEST_STRETCH = 0.05
_LEAST_WIDTH, _LARGEST_MISS = 0.03, 0.15
"""Both are shares of the picked points' spread."""


@dataclass(frozen=True, eq=False)
class Start:
    name: str
    matrix_m: Floats
    pairs_m: tuple[Floats, Floats] | None = None
    """The picked points in the scan, times the scale factor, and in the reference."""

    def between(
        self, scan: CellSample, reference: CellSample, factor: float
    ) -> tuple[Floats, tuple[Floats, Floats] | None]:
        """Return the rigid pose from one sample to the other, and the pairs as measured in them.

        At map coordinates, a matrix with few decimals agrees with a rigid one only near the scan.
        """
        middle_m = moved(self.matrix_m, scan.origin_m / factor)[0] - reference.origin_m
        pose = poses_of(nearest_rotations(self.matrix_m[:3, :3]), middle_m)
        if not self.pairs_m:
            return pose, None
        return pose, (self.pairs_m[0] - scan.origin_m, self.pairs_m[1] - reference.origin_m)


def from_matrix(name: str, matrix_m: Floats, factor: float) -> Start:
    stretches = np.linalg.svd(matrix_m[:3, :3], compute_uv=False)
    if np.linalg.det(matrix_m) <= 0 or stretches[0] > stretches[2] * (1 + _LARGEST_STRETCH):
        raise InputError(
            f"{name} mirrors or shears the scan. Give a matrix that only turns and shifts it; "
            f"if x and y are swapped in a text file, give {option('columns')}."
        )
    _require_scale(name, stretches[1], factor)
    return Start(name, matrix_m)


def from_pairs(
    name: str, ids: Sequence[str], scan_m: Floats, reference_m: Floats, factor: float
) -> Start:
    if len(ids) < 3 or np.isnan(scan_m).any():
        raise InputError(
            f"{name} has fewer than three pairs. Pick three or more places in both clouds, and "
            "give six coordinates for each."
        )
    ours_m, theirs_m = factor * (scan_m - scan_m.mean(0)), reference_m - reference_m.mean(0)
    length, width, _ = np.linalg.svd(theirs_m, compute_uv=False)
    if width <= _LEAST_WIDTH * length:
        raise InputError(
            f"The points of {name} lie nearly in a line, which leaves the turn about it open. "
            "Pick one more, well to the side."
        )
    ratio = spread_m(theirs_m) / spread_m(ours_m)
    turn = fit_poses(ours_m, theirs_m, np.ones((1, len(ids))))[0]
    misses_m = np.linalg.norm(moved(turn, ratio * ours_m) - theirs_m, axis=1)
    if misses_m.max() > _LARGEST_MISS * spread_m(theirs_m):
        raise InputError(
            f"The pairs of {name} disagree with each other: pair {ids[misses_m.argmax()]} misses "
            f"by {misses_m.max():.3g} m. Pick them again, in the same order in both clouds."
        )
    _require_scale(name, ratio * factor, factor, 2 * _LARGEST_STRETCH)
    linear = factor * turn[:3, :3]
    matrix_m = poses_of(linear, reference_m.mean(0) - linear @ scan_m.mean(0))
    return Start(name, matrix_m, (factor * scan_m, reference_m))


def scale_advice(scale: float, factor: float) -> str:
    """What to do about a scan that fits only when it is multiplied by ``scale``."""
    for unit_factor, meaning in UNIT_FACTORS.items():
        if abs(scale / factor / unit_factor - 1) < _LARGEST_STRETCH:
            scaled = option("scale_factor", float(f"{factor * unit_factor:.7g}"))
            return (
                f"That means units: likely {meaning}. Give {option('units')} and "
                f"{option('reference_units')}, or {scaled}."
            )
    return (
        f"Check the units; to scale the scan, give {option('scale_factor', float(f'{scale:.5g}'))}."
    )


def _require_scale(name: str, scale: float, factor: float, most: float = _LARGEST_STRETCH) -> None:
    if abs(scale / factor - 1) > most:
        raise InputError(
            f"{name} would scale the scan by {scale:.4g}. {scale_advice(scale, factor)}"
        )
