"""Finding the part of a site that has not changed, when most of it has risen or sunk a little.

The median gap is then no longer noise. Weights that are as wide let the scan tilt, and slide until
its slopes make up for the change. What has not changed is the part that can agree most closely.
"""

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.geometry.planes import principal_axes
from pointsure.registration import icp
from pointsure.registration.surface import CellSurface, Probes

SHARE, WIDTH_GAPS = 0.3, 5
"""The weights are so many times as wide as the gap that this share is within: twice the noise."""

_PROBES, _STEPS = 3000, 4
_TIGHTER = 0.8
"""Narrow weights alone shrink that gap by under a tenth. More shows that change pulled the fit."""
_TIGHTER_FROM_A_SIDE = 0.5
"""A bent scan also fits one of its sides somewhat better, so a start from there must gain more."""
_SIDE_SHARE = 1 / 3


def find(
    probes: Probes, surface: CellSurface, fitted: Floats, searched: Floats, width_m: float
) -> tuple[Floats, float] | None:
    """Return a pose that is clearly closer than the ``fitted`` one, and a width for it, or None.

    It starts from the search's pose, and from a fit to each side of the overlap.
    """
    probes = probes.select(np.s_[:_PROBES])

    def gap_m(pose: Floats) -> float:
        return icp.typical_gap_m(icp.pair(probes, surface, pose, width_m), SHARE)

    def narrowed(pose: Floats) -> tuple[float, Floats]:
        for _ in range(2):
            narrow_m = WIDTH_GAPS / 1.5 * np.clip(gap_m(pose), least_m, before_m)
            pose = icp.refine(probes, surface, pose, np.full(_STEPS, narrow_m))
        return gap_m(pose), pose

    least_m, before_m = surface.cell_m / 1000, gap_m(fitted)
    # Gaps this small are noise in any scan that has such cells.
    if not surface.cell_m / 100 < before_m < np.inf:
        return None
    best_m, best = narrowed(searched)
    along_m = principal_axes(probes.xyz_m)[:2] @ probes.xyz_m.T
    for side_m in np.r_[along_m, -along_m]:
        side = probes.select(side_m <= np.quantile(side_m, _SIDE_SHARE))
        pose = icp.refine(side, surface, searched, width_m / 2 ** np.linspace(0, 2, _STEPS))
        wanted_m = min(_TIGHTER * best_m, _TIGHTER_FROM_A_SIDE * before_m)
        if gap_m(pose) < before_m and (found := narrowed(pose))[0] < wanted_m:
            best_m, best = found
    return (best, WIDTH_GAPS * max(best_m, least_m)) if best_m < _TIGHTER * before_m else None
