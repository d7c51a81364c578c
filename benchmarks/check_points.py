"""Check points: how often the interval holds the true RMSE.

All of it is simulated. Each survey has a new error surface over one site, and new points.
"""

import argparse

import numpy as np
from scipy.special import chdtri

from benchmarks.common import store
from pointsure.evidence.check_points.record import ResidualFigures
from pointsure.stats.spread import Spread, WeightedValues

SIZE_M = np.array([100.0, 60.0, 0.0])


def spread_out(random, count):
    return random.random((count, 3)) * SIZE_M


def clustered(random, count, clusters):
    centres = spread_out(random, clusters)[np.arange(count) % clusters]
    return np.clip(centres + random.normal(0, 2, (count, 3)), 0, SIZE_M)


# The layout, the number of points, and the bias, scatter and drift in mm.
CASES = {
    "32 points, no bias": (spread_out, 32, 0, 5, 0),
    "8 points, no bias": (spread_out, 8, 0, 5, 0),
    "32 points, bias 5 mm": (spread_out, 32, 5, 5, 0),
    "32 points, bias 20 mm": (spread_out, 32, 20, 2, 0),
    "8 points, bias 20 mm": (spread_out, 8, 20, 2, 0),
    "32 points, drift": (spread_out, 32, 0, 2, 10),
    "32 in 8 clusters, drift": (lambda r, n: clustered(r, n, 8), 32, 0, 2, 10),
    "32 in 4 clusters, drift": (lambda r, n: clustered(r, n, 4), 32, 0, 2, 10),
    "32 in 4 clusters, drift and bias": (lambda r, n: clustered(r, n, 4), 32, 10, 2, 10),
    "32 in 1 cluster, drift": (lambda r, n: clustered(r, n, 1), 32, 0, 2, 10),
    "32 in one half, drift": (lambda r, n: spread_out(r, n) * [0.5, 1, 1], 32, 0, 2, 10),
}


def drift(random, rms_mm):
    """A smooth random surface, whose waves are from a tenth of the site to all of it."""
    waves = random.normal(0, 1 / 10 ** random.uniform(1, 2), (3, 20))
    phases = random.uniform(0, 2 * np.pi, 20)
    return lambda xyz_m: rms_mm * np.cos(xyz_m @ waves + phases).sum(1) / 10**0.5


def trial(random, site_m, spread, layout, count, bias_mm, scatter_mm, drift_mm):
    surface, xyz_m = drift(random, drift_mm), layout(random, count)
    residuals_mm = bias_mm + surface(xyz_m) + random.normal(0, scatter_mm, count)
    errors_mm = bias_mm + surface(site_m)
    true_mm = np.sqrt(np.mean(errors_mm**2) + scatter_mm**2)
    sample = WeightedValues(residuals_mm, *spread.weigh(xyz_m))
    low, high = ResidualFigures.of(sample).rmse_interval_mm
    plain = np.sqrt((residuals_mm**2).sum() / chdtri(count, [0.025, 0.975]))
    return low <= true_mm <= high, plain[0] <= true_mm <= plain[1], (high - low) / true_mm


def main(surveys=1000):
    random, rows = np.random.default_rng(1), []
    site_m = np.mgrid[1.5:100:3.03, 1.5:60:3, 0:1].reshape(3, -1).T
    spread = Spread(site_m, np.full(len(site_m), 1 / len(site_m)))
    for name, case in CASES.items():
        found = np.array([trial(random, site_m, spread, *case) for _ in range(surveys)], float)
        holds, plain = (f"{share:.1%}" for share in found[:, :2].mean(0))
        rows.append([name, holds, plain, f"{np.median(found[:, 2]):.0%}"])
    titles = "Interval holds", "Plain chi-squared holds", "Median width"
    store("check_points.interval", ["Survey", *titles], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surveys", type=int, default=1000)
    main(parser.parse_args().surveys)
