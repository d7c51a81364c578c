"""The moments at which a walk's pose jumped. Poses must not be blended across those."""

import numpy as np
from scipy.ndimage import binary_dilation, find_objects, label, median_filter

from pointsure.core.arrays import Floats
from pointsure.evidence.passes.fitting import Sampled, Solution
from pointsure.evidence.passes.motion import moves_at
from pointsure.geometry.index import PointIndex
from pointsure.geometry.planes import planes_around
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import dot

_USUAL_STEPS, _NOISES = 6.0, 15.0
"""A step of the correction is a jump if it is so many usual steps, and so many noises."""
_MOST_JUMPS, _LONGEST = 30, 8
"""Where there are more, or one lasts over so many windows, the drift is only rough."""
_BATCH, _OFF_NOISES, _SWITCH = 10, 4.0, 6.0
"""Points are judged in batches. One is off its surface at so many noises, and a change of pose must
bring so many back."""


def find_jumps(scan: Sampled, solution: Solution) -> Floats:
    """Return their places on the axis of the windows."""
    windows, noise_m = scan.passes.windows, solution.points.noise_m
    blended = windows.run_of[1:] == windows.run_of[:-1]
    steps_m = solution.bodies.rms_m(np.diff(solution.twists, axis=0, append=0))[:-1]
    if not blended.any():
        return np.empty(0)
    usual_m = median_filter(steps_m * blended, 2 * _LONGEST + 1, mode="mirror")
    least_m = np.maximum(_USUAL_STEPS * usual_m, _NOISES * noise_m)
    suspect = binary_dilation(blended & (steps_m > least_m)) & blended
    spans = [
        each for (each,) in find_objects(label(suspect)[0]) if each.stop - each.start <= _LONGEST
    ]
    links = np.nan_to_num(scan.positions, nan=-1).astype(int)
    calm = ~np.append(suspect, [False, True])[links]
    if not 0 < len(spans) <= _MOST_JUMPS or not calm.any():
        return np.empty(0)

    xyz_m, places = scan.even.xyz_m, scan.passes.places(scan.even.fields)
    mended_m = xyz_m[calm] + moves_at(solution.matrices, xyz_m[calm], scan.positions[calm])
    surfaces, cuts = PointIndex.of(build_tree(mended_m)), []
    for span in spans:
        rows = np.flatnonzero((links >= span.start) & (links < span.stop))
        rows, misses = rows[np.argsort(places[rows], kind="stable")], []
        for window in range(span.start, span.stop + 1) if len(rows) else ():
            moved_m = xyz_m[rows] + moves_at(
                solution.matrices, xyz_m[rows], np.full(len(rows), float(window))
            )
            planes = planes_around(surfaces, moved_m)
            off = ~(abs(dot(planes.centroid_m, planes.normals)) < _OFF_NOISES * noise_m)
            misses.append(np.add.reduceat(off.astype(float), range(0, len(rows), _BATCH)))
        cuts += [places[rows[_BATCH * batch]] for batch in _switches(np.transpose(misses))]
    return np.array(cuts)


def _switches(misses: Floats) -> list[int]:
    """Choose a pose for each batch by Viterbi's method. Return the batches at which it changes."""
    if not misses.size:
        return []
    costs, before = misses[0], []
    for own in misses[1:]:
        stays = costs <= costs.min() + _SWITCH
        before.append(np.where(stays, np.arange(len(costs)), costs.argmin()))
        costs = np.minimum(costs, costs.min() + _SWITCH) + own
    pose, found = costs.argmin(), []
    for batch in range(len(before), 0, -1):
        if before[batch - 1][pose] != pose:
            found.append(batch)
        pose = before[batch - 1][pose]
    return found
