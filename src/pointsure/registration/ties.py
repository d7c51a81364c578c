"""Settling a tie that the search's cells were too coarse for, as on the bark of a trunk."""

from collections.abc import Callable

from pointsure.core.arrays import Floats
from pointsure.registration.fine import Fit

_SAME_WIDTHS, _SAME_SIGMAS = 0.5, 2
"""Two fits have ended at one pose if they differ by under so many robust widths or errors."""
_RIVAL_CORRELATION = 0.5
"""Furrows are alike for some way along, so a wrong pose keeps some of the slopes' correlation."""
_MEETING_CELLS = 20
"""Poses that are further apart than this cannot end as one."""


def beats_rivals(
    pose: Floats, rivals: Floats, cell_m: float, fitted: Callable[[Floats], Fit | None]
) -> bool:
    """Whether, in the fine fit, each rival either ends at the same pose, or fits the relief badly.

    The second counts only if relief all over the overlap holds the best pose. An end wall does not,
    for it may have been laid on the wall of the other end.
    """
    if not (best := fitted(pose)) or len(best.free):
        return False
    by_relief = best.is_held_by_relief
    if not by_relief and best.apart_m(rivals).max() > _MEETING_CELLS * cell_m:
        return False
    sigma_m = best.sigma_m(best.covariance(), best.pairs.xyz_m)
    same_m = max(_SAME_WIDTHS * best.width_m, min(_SAME_SIGMAS * sigma_m, cell_m))
    for rival in map(fitted, rivals):
        if not rival:
            return False
        unlike = by_relief and rival.correlation < _RIVAL_CORRELATION * best.correlation
        if not (unlike or best.apart_m(rival.pose) < same_m):
            return False
    return True
