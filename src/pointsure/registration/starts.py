"""A rough pose from the user: a matrix, or pairs of picked points."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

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
_EXACT = 1e-12
"""A turn that stretches by less than this was not rounded."""
_ROUGHEST_STEP = 0.5
"""Whole numbers in a turn do not show how many digits were kept."""


@dataclass(frozen=True, eq=False)
class Start:
    name: str
    matrix_m: Floats
    pairs_m: tuple[Floats, Floats] | None = None
    """The picked points in the scan, times the scale factor, and in the reference."""
    rounding: tuple[float, float] = (0.0, 0.0)
    """How far too few digits may have put a matrix out: in its turn, and its shift in metres."""

    def slack_m(self, scan: CellSample) -> float:
        """How far that rounding may shift the scan. A turn acts from the coordinates' origin."""
        turn, shift_m = self.rounding
        return turn * float(np.linalg.norm(scan.origin_m)) + shift_m

    def miss_words(self, scan: CellSample, miss_m: float) -> str:
        """What to say of a matrix that puts the scan so far from where it fits."""
        name = self.name if "matrix" in self.name.split() else f"The initial matrix {self.name}"
        words = f"{name} puts the scan {miss_m:.3g} m from the best pose."
        if (slack_m := self.slack_m(scan)) < miss_m / 2:
            return words
        return (
            f"{words} It has too few digits for coordinates so large: their rounding alone may "
            f"shift the scan by {slack_m:.2g} m. Save it with 12 decimals."
        )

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


def from_matrix(name: str, matrix_m: Floats, factor: float, written: Floats) -> Start:
    """``written`` is the matrix as it was given, in the clouds' own units."""
    stretches = np.linalg.svd(matrix_m[:3, :3], compute_uv=False)
    if np.linalg.det(matrix_m) <= 0 or stretches[0] > stretches[2] * (1 + _LARGEST_STRETCH):
        raise InputError(
            f"{name} mirrors or shears the scan. Give a matrix that only turns and shifts it; "
            f"if x and y are swapped in a text file, give {option('columns')}."
        )
    _require_scale(name, stretches[1], factor)
    if (skew := stretches[0] / stretches[2] - 1) < _EXACT:
        return Start(name, matrix_m)
    turn, shifts = written[:3, :3], written[:3, 3]
    # A 1 or a 0 may be exact, so the entry with the most digits tells how many were kept.
    step = min(map(_last_place, turn[abs(turn) > abs(turn).max() / 10])) / abs(turn).max()
    step = skew if step > _ROUGHEST_STEP else max(step, skew)
    lost = [min(_last_place(each) / abs(each), 10 * step) / 2 if each else 0 for each in shifts]
    return Start(name, matrix_m, rounding=(step, float(np.linalg.norm(lost * matrix_m[:3, 3]))))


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


def _last_place(value: float) -> float:
    """The size of a number's last digit: 0.01 for 1.25, and 100 for 5,284,200."""
    return 10.0 ** int(Decimal(repr(float(value))).normalize().as_tuple().exponent)


def _require_scale(name: str, scale: float, factor: float, most: float = _LARGEST_STRETCH) -> None:
    if abs(scale / factor - 1) > most:
        raise InputError(
            f"{name} would scale the scan by {scale:.4g}. {scale_advice(scale, factor)}"
        )
