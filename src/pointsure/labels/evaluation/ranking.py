"""Ranking IoU: whether the regions of least uncertainty are those of least error."""

import numpy as np

from pointsure.labels.grid import Floats, Rows, cells

RANKING_PERCENT = (10, 30, 50, 70)
RANKING_VOXELS = 200


def ranking_voxels(xyz_m: Floats) -> Rows:
    """Return each point's voxel, of a size at which about 200 hold the cloud."""
    xyz_m = xyz_m - np.median(xyz_m[:: 1 + len(xyz_m) // 20_000], axis=0)
    probe = xyz_m[:: 1 + len(xyz_m) // 20_000]
    high = 2 * float(abs(probe).max()) or 1.0
    low = high / 1e5
    for _ in range(14):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if cells(probe, middle)[1] > RANKING_VOXELS else (low, middle)
    return cells(xyz_m, high)[0]


def ranking_agreement(error: Floats, uncertainty: Floats) -> tuple[Floats, Floats]:
    """Return the IoU and the plain overlap of the two rankings' lowest parts, at each percent.

    Many regions tie at no error. Tied regions share the places left, so that their order in
    the file decides nothing.
    """
    sizes = np.maximum(np.round(np.array(RANKING_PERCENT) / 100 * len(error)), 1).astype(int)
    shared = np.array([_lowest(error, size) @ _lowest(uncertainty, size) for size in sizes])
    return shared / (2 * sizes - shared), shared / sizes


def _lowest(values: Floats, size: int) -> Floats:
    last = np.sort(values)[size - 1]
    below, tied = values < last, values == last
    return below + tied * (size - below.sum()) / tied.sum()
