"""The shift, turn and scale of a whole scan, from its gaps to the truth along some directions."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.geometry.rigid import fit_motion, slopes_in_space
from pointsure.verdict.accuracies import Accuracy
from pointsure.verdict.findings import HEIGHT, PLAN

SHIFT, TILT, HEADING, SCALE = [0, 1, 2], [3, 4], [5], [6]
RIGID = SHIFT + TILT + HEADING
EVERY = RIGID + SCALE
MOTIONS: dict[Accuracy, list[int]] = {"absolute": EVERY, "relative": SCALE, "local": []}
"""The motions that each accuracy includes. That of heights includes the same as the absolute."""

BLUR = 0.05
"""A rigid motion is taken out only to this share of its size, since it is fitted as a small one."""
FACING = 0.5
"""A surface faces an axis if its normal is within 60 degrees of it."""
_LEAST_SLOPE = 0.25
"""A smaller part of a normal may be its noise. Thousands of those would resist a true motion."""


@dataclass(frozen=True, eq=False)
class SiteAxes:
    """Axes at the middle of a site. The third is upright, and the others follow its walls."""

    centre_m: Floats
    axes: Floats
    lever_m: Floats
    """For each of the seven motions, how far one unit of it moves the site, as an RMS."""

    @classmethod
    def of(cls, xyz_m: Floats, normals: Floats) -> Self:
        axes, centre_m = wall_axes(normals), np.median(xyz_m, axis=0)
        arms_m = (xyz_m - centre_m) @ axes.T
        arms_m = arms_m.clip(*np.quantile(arms_m, [0.005, 0.995], axis=0))  # Without strays.
        return cls(centre_m, axes, np.sqrt((_moves(arms_m) ** 2).sum(1).mean(0)).clip(1e-6))

    def local_m(self, xyz_m: Floats) -> Floats:
        return (xyz_m - self.centre_m) @ self.axes.T

    def faced(self, normals: Floats) -> NDArray[np.bool_]:
        """(n, 3): which axes each normal faces."""
        return abs(normals @ self.axes.T) > FACING

    def terms(self, xyz_m: Floats) -> Floats:
        """(n, 3, 7): how each motion, scaled to move the site by 1, moves a point, by axis."""
        return _moves(self.local_m(xyz_m)) / self.lever_m

    def design(
        self, xyz_m: Floats, normals: Floats, seen: NDArray[np.bool_], gentle: Any = False
    ) -> Floats:
        """(n, 7): what each motion adds to a gap along these normals, on the ``seen`` axes.

        On the ``gentle`` ones, the least slope counts too.
        """
        slopes = normals @ self.axes.T
        slopes = slopes * (((abs(slopes) > _LEAST_SLOPE) | gentle) & seen)
        return np.einsum("ni,nia->na", slopes, self.terms(xyz_m))


@dataclass(frozen=True, eq=False)
class Motion:
    """From the truth to the scan."""

    site: SiteAxes
    sizes_m: Floats
    covariance_m2: Floats

    @classmethod
    def fit(
        cls, site: SiteAxes, design: Floats, gaps_m: Floats, sigma_m: Floats, prior_m: Any
    ) -> Self:
        """Least squares. ``prior_m`` is how large a motion may be that the gaps do not show."""
        fit = fit_motion(design, gaps_m, sigma_m**-2, prior=prior_m)
        return cls(site, fit.motion, fit.covariance)

    def moves_m(self, xyz_m: Floats, which: list[int] = EVERY) -> Floats:
        """(n, 3): how these of the motions move each point, along the site's axes."""
        sizes = np.where(np.isin(EVERY, which), self.sizes_m / self.site.lever_m, 0)
        linear = np.cross(sizes[3:6], np.eye(3)) + sizes[6] * np.eye(3)
        return self.site.local_m(xyz_m) @ linear + sizes[:3]

    def sigma_m(self, xyz_m: Floats, which: list[int] = EVERY) -> Floats:
        """(n, 3): the standard error of those moves."""
        terms = self.site.terms(xyz_m)[:, :, which]
        spread = terms @ self.covariance_m2[np.ix_(which, which)]
        return np.sqrt(np.einsum("nia,nia->ni", spread, terms).clip(0))


def wall_axes(normals: Floats) -> Floats:
    """Rows: two level axes that the walls face as squarely as they can, and the upright one."""
    level = np.nan_to_num(normals[:, 0] + 1j * normals[:, 1])
    # Level ground has no walls, and its noise must not turn the axes.
    angle = np.angle(np.sum(level**4) + 1e-6 * len(level)) / 4
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]])


def shrunk(values: Any, by: Any) -> Any:
    """Move each value towards zero, but not past it."""
    return np.copysign(np.maximum(abs(values) - by, 0), values)


def ways_of(axes: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """From (n, 3) marks on the axes, to the bits ``PLAN`` and ``HEIGHT``."""
    return (axes[:, 0] & axes[:, 1]) * np.uint8(PLAN) | axes[:, 2] * np.uint8(HEIGHT)


def plan_and_height(sizes: Floats) -> tuple[Any, Any]:
    """From sizes along the three axes, to those in plan and in height."""
    return np.hypot(sizes[..., 0], sizes[..., 1]), sizes[..., 2]


def _moves(arms_m: Floats) -> Floats:
    """(n, 3, 7): the slopes of a rigid motion, and then of a scale."""
    return np.concatenate([slopes_in_space(arms_m), arms_m[:, :, None]], axis=2)
