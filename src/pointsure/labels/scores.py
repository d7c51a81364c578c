"""How good labels are, and how well their uncertainty tells the wrong ones.

Scores are built from counts, cloud by cloud, so no data set is held whole.
"""

from dataclasses import dataclass

import numpy as np

from pointsure.core.arrays import Floats, Integers, Singles
from pointsure.labels.grid import cells
from pointsure.labels.settings import DEFAULT_MEASURE, Measure
from pointsure.labels.uncertainty.measures import MEASURES, Estimates, LabelCalibration, split

KEPT_SHARES = np.linspace(0.05, 1, 20)
CONFIDENCE_BINS = 15
# Most points are all but certain, so the levels of uncertainty are spaced by their logarithm.
_LEVELS, _LEAST, _MOST = 4096, 1e-8, 6.0

RANKING_PERCENT = (10, 30, 50, 70)
RANKING_VOXELS = 200


@dataclass(frozen=True)
class MainScores:
    """Shares run from 0 to 1. Means run over the classes that are present in the truth."""

    oacc: float
    macc: float
    miou: float
    error_auroc: float | None
    """How well a low confidence tells the wrong labels."""
    calibration_error: float
    set_coverage: float
    mean_set_size: float


@dataclass(frozen=True)
class UncertaintyScores:
    error_auroc: float | None
    ranking_iou: dict[int, float]
    ranking_overlap: dict[int, float]
    precision_recall: dict[str, Floats]
    """``oacc``, ``macc`` and ``miou`` among the share ``kept`` of the most certain points."""
    class_uncertainty: dict[int, float]


@dataclass(frozen=True)
class Scores(MainScores):
    iou: dict[int, float]
    accuracy: dict[int, float]
    confusion: Floats
    """Rows are true classes, and sum to 1. Columns are labels."""
    reliability: dict[str, Floats]
    uncertainty: dict[Measure, UncertaintyScores]
    seconds: float
    class_coverage: dict[int, float]
    """For each true class, the share of its points whose set holds it."""
    instance_miou: float | None = None
    class_miou: float | None = None
    applicable_share: float | None = None


class ScoreCounts:
    """One method's counts. Classes past the model's own stand for codes it does not know."""

    def __init__(self, codes: Integers) -> None:
        self.codes, size = codes, len(codes)
        self.confusion = np.zeros((size, size), np.int64)
        self.by_level = {m: np.zeros((3, _LEVELS, size), np.int64) for m in MEASURES}
        """For each level of uncertainty and class, it counts the true, labelled and right."""
        self.class_sums = {m: np.zeros(size) for m in MEASURES}
        self.by_confidence = np.zeros((3, CONFIDENCE_BINS))
        self.by_doubt = np.zeros((2, _LEVELS), np.int64)
        """The wrong and the right labels, at each level of 1 minus the confidence."""
        self.covered, self.set_sizes = np.zeros(size), 0
        self.applicable: int | None = None
        self.regions: dict[Measure, list[Floats]] = {m: [] for m in MEASURES}
        self.seconds = 0.0

    def widen(self, codes: Integers) -> None:
        """Make room for codes that have been added at the end."""
        more, self.codes = (0, len(codes) - len(self.codes)), codes
        if more[1]:
            self.confusion, self.covered = np.pad(self.confusion, more), np.pad(self.covered, more)
            for measure in MEASURES:
                self.by_level[measure] = np.pad(self.by_level[measure], ((0, 0), (0, 0), more))
                self.class_sums[measure] = np.pad(self.class_sums[measure], more)

    def add(
        self,
        found: Estimates,
        truth: Integers,
        calibration: LabelCalibration,
        region: Integers | None = None,
    ) -> Integers:
        """Count points, and return their labels."""
        size, p = len(self.codes), found.probabilities
        label, sets = p.argmax(1), calibration.sets(p)
        right, confidence = label == truth, p[np.arange(len(p)), label]
        self.confusion += np.bincount(truth * size + label, minlength=size**2).reshape(size, size)
        known = np.flatnonzero(truth < p.shape[1])
        self.covered += np.bincount(truth[known], sets[known, truth[known]], size)
        keys = right * _LEVELS + _levels(1 - confidence)
        self.by_doubt += np.bincount(keys, minlength=2 * _LEVELS).reshape(2, _LEVELS)
        if found.applicable is not None:
            self.applicable = (self.applicable or 0) + int(found.applicable.sum())
        self.set_sizes += int(sets.sum())
        bins = np.minimum((confidence * CONFIDENCE_BINS).astype(int), CONFIDENCE_BINS - 1)
        self.by_confidence += [
            np.bincount(bins, weights, CONFIDENCE_BINS) for weights in (None, confidence, right)
        ]
        for measure in MEASURES:
            total = split(found.means, measure).total
            first = size * _levels(total)
            for part, keys in enumerate((first + truth, first + label, (first + truth)[right])):
                counts = np.bincount(keys, minlength=_LEVELS * size)
                self.by_level[measure][part] += counts.reshape(_LEVELS, size)
            self.class_sums[measure] += np.bincount(truth, total, size)
            if region is not None:
                sums = np.stack([np.bincount(region, ~right), np.bincount(region, total)])
                self.regions[measure].append(sums / np.bincount(region))
        return label

    def headline(self) -> MainScores:
        points, confidence, right = self.by_confidence
        oacc, macc, miou = map(float, _accuracies(*self.by_level[DEFAULT_MEASURE].sum(1)))
        return MainScores(
            oacc=oacc,
            macc=macc,
            miou=miou,
            error_auroc=auroc(*self.by_doubt),
            calibration_error=float(abs(confidence - right).sum() / points.sum()),
            set_coverage=float(self.covered.sum() / points.sum()),
            mean_set_size=float(self.set_sizes / points.sum()),
        )

    def scores(self) -> Scores:
        true, labelled, right = self.by_level[DEFAULT_MEASURE].sum(1)
        points, confidence, hits = self.by_confidence[:, self.by_confidence[0] > 0]
        return Scores(
            **vars(self.headline()),
            iou=self._per_class(right, true + labelled - right),
            accuracy=self._per_class(right, true),
            confusion=self.confusion / np.maximum(true, 1)[:, None],
            reliability={
                "points": points,
                "confidence": confidence / points,
                "accuracy": hits / points,
            },
            uncertainty={measure: self._uncertainty(measure) for measure in MEASURES},
            seconds=self.seconds,
            class_coverage=self._per_class(self.covered, true),
            applicable_share=None
            if self.applicable is None
            else float(self.applicable / true.sum()),
        )

    def _per_class(self, sums: Floats, counts: Floats) -> dict[int, float]:
        present = np.flatnonzero(self.confusion.sum(1))
        return {int(self.codes[c]): float(sums[c] / counts[c]) for c in present}

    def _error_auroc(self, measure: Measure) -> float | None:
        points, _, right = self.by_level[measure].sum(2)
        return auroc(points - right, right)

    def _uncertainty(self, measure: Measure) -> UncertaintyScores:
        running = np.pad(self.by_level[measure].cumsum(1), ((0, 0), (1, 0), (0, 0)))
        points = running[0].sum(1)
        curve = []
        for wanted in KEPT_SHARES * points[-1]:
            level = np.searchsorted(points, min(wanted, points[-1]))
            part = (wanted - points[level - 1]) / (points[level] - points[level - 1])
            curve.append(
                _accuracies(*(running[:, level - 1] * (1 - part) + running[:, level] * part))
            )
        clouds = self.regions[measure]
        if all(regions.shape[1] == 1 for regions in clouds):  # Each object is a region.
            clouds = [np.concatenate(clouds, axis=1)]
        iou, overlap = np.mean([ranking_agreement(*regions) for regions in clouds], axis=0)
        return UncertaintyScores(
            self._error_auroc(measure),
            dict(zip(RANKING_PERCENT, iou.tolist(), strict=True)),
            dict(zip(RANKING_PERCENT, overlap.tolist(), strict=True)),
            dict(
                zip(
                    ("kept", "oacc", "macc", "miou"),
                    [KEPT_SHARES, *np.transpose(curve)],
                    strict=True,
                )
            ),
            self._per_class(self.class_sums[measure], self.confusion.sum(1)),
        )


def _levels(doubt: Singles) -> Integers:
    place = np.log(np.clip(doubt, _LEAST, _MOST) / _LEAST) / np.log(_MOST / _LEAST)
    return (place * (_LEVELS - 1)).astype(np.int64)


def _accuracies(true: Floats, labelled: Floats, right: Floats) -> tuple[float, float, float]:
    present = true > 0
    iou = right[present] / (true + labelled - right)[present]
    return right.sum() / true.sum(), (right[present] / true[present]).mean(), iou.mean()


def auroc(positives: Integers, negatives: Integers) -> float | None:
    """Return the chance that a positive outranks a negative, from counts at rising levels."""
    if not positives.any() or not negatives.any():
        return None
    below = np.cumsum(negatives) - negatives / 2
    return float(positives @ below / positives.sum() / negatives.sum())


def ranking_voxels(xyz_m: Floats) -> Integers:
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
