"""Rigid transforms, as 4 x 4 matrices that act on column vectors."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.cloud import NORMALS, Cloud

Matrix = NDArray[np.float64]


def pose_matrix(translation: ArrayLike, quaternion_wxyz: ArrayLike = (1, 0, 0, 0)) -> Matrix:
    """The transform that rotates, and then translates."""
    from scipy.spatial.transform import Rotation  # SciPy is slow to load, and LAS needs none.

    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(np.roll(quaternion_wxyz, -1)).as_matrix()
    matrix[:3, 3] = translation
    return matrix


def quaternion_wxyz(matrix: Matrix) -> NDArray[np.float64]:
    from scipy.spatial.transform import Rotation

    return np.roll(Rotation.from_matrix(matrix[:3, :3]).as_quat(), 1)


def transformed(cloud: Cloud, matrix: Matrix) -> Cloud:
    """Move the points, their normals and the stations. The matrix is in the cloud's own units."""
    rotation, fields = matrix[:3, :3], dict(cloud.fields)
    if all(name in fields for name in NORMALS):
        turned = rotation @ np.array([fields[name] for name in NORMALS])
        for name, values in zip(NORMALS, turned, strict=True):
            fields[name] = values.astype(np.result_type(fields[name], np.float32))
    stations = tuple(
        each if each.pose is None else replace(each, pose=matrix @ each.pose)
        for each in cloud.stations
    )
    xyz = cloud.xyz @ rotation.T + matrix[:3, 3]
    return replace(cloud, xyz=xyz, fields=fields, stations=stations)
