"""The scanner's path, moved as the points of each moment were."""

import numpy as np
from scipy.spatial.transform import Rotation

from pointsure.core.arrays import Floats
from pointsure.engine.steps import Table
from pointsure.evidence.passes.motion import moves_at
from pointsure.evidence.passes.trajectory import Trajectory
from pointsure.geometry.rigid import moved, nearest_rotations
from pointsure.jobs.correction.correction import Correction

COLUMNS = "time", "x", "y", "z", "turn_x_mrad", "turn_y_mrad", "turn_z_mrad"


def corrected_trajectory(given: Trajectory, correction: Correction) -> Table:
    """A row for each pose, on the scan's clock. The turn is what to add to its orientation."""
    path = correction.scanner.path
    assert path
    steps_m = np.r_[np.zeros((1, 3)), np.eye(3)]
    tips_m = np.stack([_mended_m(correction, path.times, path.xyz_m + each) for each in steps_m], 2)
    turns = Rotation.from_matrix(nearest_rotations(tips_m[:, :, 1:] - tips_m[:, :, :1]))
    places = tips_m[:, :, 0] / given.metres_per_unit
    rows = np.c_[path.times, places.round(6), (1000 * turns.as_rotvec()).round(6) + 0.0]
    return Table(COLUMNS, rows.tolist())


def _mended_m(correction: Correction, times: Floats, xyz_m: Floats) -> Floats:
    """Windows of different passes are no neighbours by number, so they are put in order of time."""
    if (drift := correction.drift) and (clock := (windows := drift.passes.windows).clock):
        order = np.argsort(windows.elapsed, kind="stable")
        positions = np.interp(clock.elapsed(times), windows.elapsed[order], range(len(order)))
        xyz_m = xyz_m + moves_at(
            drift.model.matrices[order], xyz_m - correction.middle_m, positions
        )
    if correction.bend:
        xyz_m = xyz_m + correction.bend.moves_m(xyz_m)
    return moved(correction.whole_m, xyz_m)
