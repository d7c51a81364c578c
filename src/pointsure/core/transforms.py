"""Rigid transforms, as 4 x 4 matrices that act on column vectors."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.cloud import NORMALS, Cloud, Fields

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
    rotation, fields = matrix[:3, :3], _with_turned_normals(cloud, matrix[:3, :3])
    stations = tuple(
        each if each.pose is None else replace(each, pose=matrix @ each.pose)
        for each in cloud.stations
    )
    xyz = cloud.xyz @ rotation.T + matrix[:3, 3]
    return replace(cloud, xyz=xyz, fields=fields, stations=stations)


def reframed(cloud: Cloud, matrix_m: Matrix, frame: Cloud) -> Cloud:
    """Move a cloud into the CRS and units of ``frame``. The matrix is in metres, and may scale."""
    matrix, turn = in_units(matrix_m, cloud, frame), np.eye(4)
    turn[:3, :3] = matrix_m[:3, :3] / np.linalg.norm(matrix_m[:3, 0])
    stations = list(cloud.stations)
    for number, station in enumerate(stations):
        if station.pose is not None:
            pose = np.c_[(turn @ station.pose)[:, :3], matrix @ station.pose[:, 3]]
            stations[number] = replace(station, pose=pose)
    return replace(
        cloud,
        xyz=cloud.xyz @ matrix[:3, :3].T + matrix[:3, 3],
        fields=_with_turned_normals(cloud, turn[:3, :3]),
        stations=tuple(stations),
        crs=frame.crs,
        horizontal_unit=frame.horizontal_unit,
        vertical_unit=frame.vertical_unit,
        _unit_doubt=None,
    )


def in_units(matrix_m: Matrix, before: Cloud, after: Cloud) -> Matrix:
    """The same transform, from the coordinates of one cloud to those of another."""
    return matrix_m * np.r_[before.metres_per_unit, 1] / np.r_[after.metres_per_unit, 1][:, None]


def in_metres(matrix: Matrix, before: Cloud, after: Cloud) -> Matrix:
    """Undo ``in_units``."""
    return matrix / in_units(np.ones((4, 4)), before, after)


def _with_turned_normals(cloud: Cloud, rotation: Matrix) -> Fields:
    fields = dict(cloud.fields)
    if all(name in fields for name in NORMALS):
        turned = rotation @ np.array([fields[name] for name in NORMALS])
        for name, values in zip(NORMALS, turned, strict=True):
            fields[name] = values.astype(np.result_type(fields[name], np.float32))
    return fields
