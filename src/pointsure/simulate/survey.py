"""Simulated check points on the flat surfaces of a hall."""

import numpy as np
from scipy.spatial import KDTree

from pointsure.core.arrays import Floats
from pointsure.geometry.samples import far_apart
from pointsure.simulate.hall import Hall

SURVEY_ERROR_MM = 1.0
_SEEN_POINTS, _PLACES, _CLEAR_M = 100_000, 6000, 0.3


def survey(hall: Hall, each_way: int = 10) -> Floats:
    """Return ``each_way`` points that face along x, y and z, spread out and clear of all edges."""
    seen, random = hall.scan(_SEEN_POINTS, noise_scale=0), np.random.default_rng(hall.seed)
    places_m = random.permutation(seen.xyz)[:_PLACES]
    around = KDTree(seen.xyz).query_ball_point(places_m, _CLEAR_M)
    depths_m = np.array([np.ptp(seen.xyz[rows], axis=0) for rows in around])
    flat = (depths_m < 1e-3) & (np.median(depths_m, axis=1, keepdims=True) > 1.6 * _CLEAR_M)
    xyz_m = np.concatenate([far_apart(places_m[rows], each_way) for rows in flat.T])
    return xyz_m + random.normal(0, SURVEY_ERROR_MM / 1000, xyz_m.shape)
