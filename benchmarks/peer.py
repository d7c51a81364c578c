"""The job of ``assess --model`` with laspy, pgeof and XGBoost: SCAN ERROR_TREES BOUND_TREES OUT.

pgeof has 12 features, which are repeated to fill the trees' columns. So the peer does less work
than pointsure, and its numbers mean nothing: only its time does.
"""

import sys

import laspy
import numpy as np
import pgeof


def features(xyz_m):
    local = (xyz_m - xyz_m.mean(0)).astype(np.float32)
    neighbours = pgeof.knn_search(local, local, 101)[0].ravel()
    starts = np.arange(0, len(neighbours) + 1, 101, dtype=np.uint32)
    return pgeof.compute_features_optimal(
        local, neighbours, starts, k_min=1, k_step=1, k_min_search=11
    )


def main(scan, error_trees, bound_trees, output):
    import xgboost

    cloud = laspy.read(scan)
    values = features(cloud.xyz)
    boosters = {"error_mm": error_trees, "error_p95_mm": bound_trees}
    boosters = {name: xgboost.Booster(model_file=path) for name, path in boosters.items()}
    values = values.take(np.arange(boosters["error_mm"].num_features()), axis=1, mode="wrap")
    cloud.add_extra_dims([laspy.ExtraBytesParams(name, "f4") for name in boosters])
    for name, booster in boosters.items():
        cloud[name] = booster.inplace_predict(values)
    cloud.write(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
