"""The kernels beside their peers, once compiled"""

import numpy as np
import xgboost
from scipy.spatial import cKDTree

import pointsure
from benchmarks import peer
from benchmarks.common import best_of, pair, store
from pointsure.core.threads import thread_count, use_threads
from pointsure.evidence.model.trees.convert import from_xgboost
from pointsure.evidence.model.trees.kernel import TreePredictor
from pointsure.geometry.index import PointIndex
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import length


def row(work, rival, points, ours, theirs):
    times = (f"{1e6 * seconds / points:.2f}" for seconds in (ours, theirs))
    return work, rival, *times, f"{theirs / ours:.1f}x"


def features(name, xyz):
    (ours,) = best_of(3, lambda: pointsure.compute_features(xyz, "paper"))
    (theirs,) = best_of(1, lambda: peer.features(xyz))
    return row(f"27 features, {name}", "pgeof", len(xyz), ours, theirs)


def nearest(name, scan, reference):
    """Build and query. pointsure asks in the order of a tree over the scan, and pays for it."""
    found = {}

    def ours():
        index, queries_m = PointIndex.of(build_tree(reference)), build_tree(scan).xyz_at(np.s_[:])
        found["ours"] = length(index.nearest(queries_m, 1, np.inf)[:, 0])

    def theirs():
        found["theirs"] = cKDTree(reference).query(scan, workers=thread_count())[0]

    times = best_of(2, ours, theirs)
    np.testing.assert_allclose(np.sort(found["ours"]), np.sort(found["theirs"]), atol=3e-6)
    return row(f"Nearest point, {name}", "SciPy `cKDTree`", len(scan), *times)


def trees(scan, reference):
    rows = pointsure.compute_features(scan, "paper").values
    target = 1000 * cKDTree(reference).query(scan[::10])[0]
    settings = {"max_depth": 8, "eta": 0.05, "subsample": 0.8, "colsample_bytree": 0.8}
    booster = xgboost.train(settings, xgboost.DMatrix(rows[::10], target), 1000)
    predict = TreePredictor(from_xgboost(booster))
    np.testing.assert_array_equal(predict(rows[:50_000]), booster.inplace_predict(rows[:50_000]))
    times = best_of(2, lambda: predict(rows), lambda: booster.inplace_predict(rows))
    return row("1,000 trees of depth 8, same output", "XGBoost", len(rows), *times)


def against_itself(xyz):
    def job(points, feature_set="paper", threads=None):
        def run():
            with use_threads(threads):
                pointsure.compute_features(points, feature_set)

        return run

    paper, full, one, two = best_of(
        3, job(xyz), job(xyz, "full"), job(xyz, threads=1), job(xyz, threads=2)
    )
    pile, ordinary = best_of(3, job(np.ones((1_000_000, 3))), job(xyz[:1_000_000]))
    yield "`full` over `paper`, in time", f"{full / paper:.2f}"
    yield "Two threads over one, in speed", f"{one / two:.2f}"
    yield "A million duplicates over a million points, in time", f"{pile / ordinary:.2f}"


def main():
    pairs = {n: [pointsure.read(path).xyz for path in pair(n)] for n in ("hall", "motorcycle")}

    def rows():
        for name, (scan, reference) in pairs.items():
            yield features(name, scan)
            yield nearest(name, scan, reference)
        yield trees(*pairs["motorcycle"])

    store("kernels.peers", ["Work", "Peer", "µs a point", "The peer's", "Ratio"], rows())
    store("kernels.features", ["Features on hall", "Ratio"], against_itself(pairs["hall"][0]))


if __name__ == "__main__":
    main()
