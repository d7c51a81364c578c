"""The features in plain float64 NumPy. This shares no code with the kernels."""

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import xlogy

TIE_M = np.array([333_773, 148_291, 285_037]) / 2**20 * 1e-7


def neighbours(xyz, rows, count):
    """Rank by distance from a spot 40 nm off the point: the documented rule for ties."""
    centred = xyz - np.median(xyz, axis=0).round()
    return cKDTree(centred).query(centred[rows] + TIE_M, count)[1]


def principal(offsets):
    centred = offsets - offsets.mean(1, keepdims=True)
    values, vectors = np.linalg.eigh(centred.transpose(0, 2, 1) @ centred / (offsets.shape[1] - 1))
    return values[:, ::-1].clip(0), vectors[:, :, ::-1]


def features(xyz, rows, major_axis=False):
    offsets = xyz[neighbours(xyz, rows, min(101, len(xyz)))] - xyz[rows, None]
    last = offsets.shape[1] - 1
    entropies = []
    for k in range(10, last + 1):
        values = principal(offsets[:, : k + 1])[0]
        shares = values / values.sum(1, keepdims=True)
        entropies.append(-xlogy(shares, shares).sum(1))
    best = 10 + np.argmin(entropies, axis=0)
    cells = np.floor((xyz[:, :2] + 1e-9) / 0.25)
    paper = [
        _paper(near[: k + 1], xyz[row], xyz[(cells == cells[row]).all(1), 2], major_axis)
        for near, k, row in zip(offsets, best, rows, strict=True)
    ]
    table = {name: np.array([point[name] for point in paper]) for name in paper[0]}
    for k in (10, 30, 100):
        near = offsets[:, : k + 1]
        values, vectors = principal(near)
        normal, centre = vectors[:, :, 2], near.mean(1)
        radius = np.linalg.norm(near[:, -1], axis=1)
        table |= {
            f"k{k}_plane_distance_m": abs((normal * centre).sum(1)),
            f"k{k}_roughness_m": np.sqrt(values[:, 2]),
            f"k{k}_curvature": values[:, 2] / values.sum(1),
            f"k{k}_roundness": values[:, 1] / values[:, 0],
            f"k{k}_off_centre": np.linalg.norm(centre, axis=1) / radius,
            f"k{k}_radius_m": radius,
            f"k{k}_level": abs(normal[:, 2]),
            f"k{k}_rise": centre[:, 2] / radius,
        }
    normal = normal * np.where((normal * centre).sum(1, keepdims=True) > 0, -1, 1)
    heights = ((offsets - centre[:, None]) * normal[:, None]).sum(2)
    return table | {
        "k1_radius_m": np.linalg.norm(offsets[:, 1], axis=1),
        "k4_radius_m": np.linalg.norm(offsets[:, 4], axis=1),
        "above_plane_m": heights[:, 0] * normal[:, 2],
        "patch_offset_m": heights[:, :11].mean(1),
        "patch_spread_m": heights[:, :11].std(1),
        "beyond_m": heights.max(1) - heights[:, 0],
        "behind_m": heights[:, 0] - heights.min(1),
        "skew": (heights**3).mean(1) / (heights.std(1) + 1e-7) ** 3,
    }


def _paper(near, point, column, major_axis):
    (values,), (vectors,) = principal(near[None])
    l1, l2, l3 = shares = values / values.sum()
    flat = np.linalg.eigvalsh(np.cov(near[:, :2].T))[::-1]
    radius, flat_radius = np.linalg.norm(near[-1]), np.linalg.norm(near[:, :2], axis=1).max()
    return {
        "linearity": (l1 - l2) / l1,
        "planarity": (l2 - l3) / l1,
        "scattering": l3 / l1,
        "omnivariance": np.cbrt(l1 * l2 * l3),
        "anisotropy": (l1 - l3) / l1,
        "eigenentropy": -xlogy(shares, shares).sum(),
        "sum_EVs": values.sum(),
        "change_of_curvature": l3,
        "Z_vals": point[2],
        "radius_kNN": radius,
        "density": len(near) / (4 / 3 * np.pi * radius**3),
        "verticality": 1 - abs(vectors[2, 0 if major_axis else 2]),
        "delta_Z_kNN": np.ptp(near[:, 2]),
        "std_Z_kNN": near[:, 2].std(ddof=1),
        "radius_kNN_2D": flat_radius,
        "density_2D": len(near) / (np.pi * flat_radius**2),
        "sum_EVs_2D": flat.sum(),
        "EV_ratio": flat[1] / flat[0],
        "frequency_acc_map": len(column),
        "delta_z": np.ptp(column),
        "std_z": column.std(ddof=1) if len(column) > 1 else 0.0,
        "EV3D_1": l1,
        "EV3D_2": l2,
        "EV3D_3": l3,
        "EV2D_1": flat[0] / flat.sum(),
        "EV2D_2": flat[1] / flat.sum(),
        "OptN": len(near) - 1,
    }


TILT = np.array([[45, -60, 40], [68, 51, 0], [-24, 32, 75]]) / 85


def cell_features(xyz, rows, side_m):
    """Each plane is fitted straight to the points, weighted by where their cells lie."""
    table = {
        name: values
        for name, values in features(xyz, rows).items()
        if name.startswith(("k10_", "k1_", "k4_"))
    }
    for size, side in (("cell", side_m), ("wide", 3 * side_m)):
        planes = [_cell_plane(xyz, row, side) for row in rows]
        table |= {f"{size}_{n}": np.array([each[n] for _, each in planes]) for n in planes[0][1]}
        if size == "cell":
            normals = np.array([normal for normal, _ in planes])
    heights = ((xyz[neighbours(xyz, rows, 11)] - xyz[rows, None]) * normals[:, None]).sum(2)
    return table | {
        "k10_offset_m": table["cell_plane_distance_m"] + heights.mean(1),
        "k10_spread_m": heights.std(1),
        "k10_beyond_m": heights.max(1),
        "k10_behind_m": -heights.min(1),
        "k3_above_plane_m": -heights[:, 1:4].mean(1),
        "cell_distance_ratio": table["cell_plane_distance_m"] / (table["cell_roughness_m"] + 1e-7),
    }


def _cell_plane(xyz, row, side):
    places = xyz @ TILT.T / side + 0.37
    weights = np.clip(1.5 - abs(np.floor(places) + 0.5 - places[row]), 0, 1).prod(1)
    offsets, weights = xyz[weights > 0] - xyz[row], weights[weights > 0]
    centre = np.average(offsets, 0, weights)
    values, vectors = np.linalg.eigh(np.cov(offsets.T, aweights=weights, bias=True))
    normal = vectors[:, 0] * (-1 if vectors[:, 0] @ centre > 0 else 1)
    return normal, {
        "plane_distance_m": -normal @ centre,
        "roughness_m": np.sqrt(max(values[0], 0)),
        "curvature": values[0] / values.sum(),
        "roundness": values[1] / values[2],
        "off_centre": np.linalg.norm(centre) / side,
        "spacing_m": side / np.sqrt(weights.sum()),
        "level": abs(normal[2]),
        "rise": centre[2] / side,
        "above_plane_m": -(normal @ centre) * normal[2],
    }
