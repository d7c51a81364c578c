"""Simulated ground and surveys of it, whose errors are known exactly."""

import numpy as np

from pointsure.core.cloud import Cloud

ORIGIN = np.array([500_000.0, 5_400_000.0, 100.0])
SIZE_M = np.array([20.0, 12.0])


def on_ground(xy_m):
    """Places on gently rolling ground, at map coordinates."""
    x, y = np.transpose(xy_m)
    return np.c_[x, y, 0.02 * x + 0.1 * np.sin(y / 3)] + ORIGIN


def ground(points=30_000, high_m=0.006, noise_m=0.003, seed=0):
    random = np.random.default_rng(seed)
    xyz = on_ground(random.random((points, 2)) * SIZE_M)
    xyz[:, 2] += high_m + random.normal(0, noise_m, points)
    return Cloud(xyz, {}, None, "metre", "metre")


def surveyed(count=32, seed=1):
    return on_ground(0.5 + np.random.default_rng(seed).random((count, 2)) * (SIZE_M - 1))


def save(path, xyz, header="id,x,y,z", row="P{p},{e},{n},{z}", decimal="."):
    lines = [header] * bool(header)
    for number, values in enumerate(xyz, 1):
        e, n, z = (f"{value:.4f}".replace(".", decimal) for value in values)
        lines.append(row.format(p=number, e=e, n=n, z=z))
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path
