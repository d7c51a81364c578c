"""Validation in simulated rooms whose furniture moved, where shape says little of the error"""

import warnings

import pointsure
from benchmarks.common import store
from tests.moved_room import moved_room

ROOMS = ((0.1, 0.03, 0.2), (0.15, 0.05, 0.5), (0.3, 0.02, 0.3), (0.3, 0.03, 0.07), (0.5, 0.05, 0.4))
"""The share of the objects that moved, and the least and the most move in metres."""


def rows():
    for seed, (share, *moves_m) in enumerate(ROOMS, 100):
        pair = moved_room(seed, 60_000, share, moves_m)
        summary = pointsure.validate(pair[0], reference=pair[1], sample_points=12_000).summary
        scores = summary.metrics["r2"], summary.constant["r2"], summary.metrics["pinball_ratio"]
        yield f"{share:.0%}", "{} to {}".format(*moves_m), *(f"{s.mean:.3f}" for s in scores)


def main():
    warnings.simplefilter("ignore", pointsure.PointsureWarning)
    store(
        "no_gain.rooms",
        ["Objects moved", "By (m)", "R²", "The constant's R²", "Pinball ratio"],
        rows(),
    )


if __name__ == "__main__":
    main()
