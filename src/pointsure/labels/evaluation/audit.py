"""Finding wrong labels: each point is judged by a model that never saw its label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers, Mask, Singles
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import option
from pointsure.core.notices import check_cancelled, stage, warn
from pointsure.geometry.groups import group_boxes
from pointsure.geometry.index import PointIndex
from pointsure.geometry.planes import planes_around
from pointsure.geometry.tree import build_tree
from pointsure.labels.averages import sample_rows
from pointsure.labels.channels import TrainingCloud
from pointsure.labels.codes import code_type
from pointsure.labels.grid import cell_means, cells
from pointsure.labels.scale import voxel_side_m
from pointsure.labels.settings import AUDIT_VIEWS, SUSPECT_ABOVE, Device, PredictSettings
from pointsure.labels.training.data import TrainingSet
from pointsure.stats.regions import Region, RegionFinder

REGION_VOXELS = 48
"""The widest region: about 3 m in a room, and 25 m in an airborne tile."""
_TOO_MANY, _LEAST_AGREEMENT, _WEAK_MEAN = 0.1, 0.5, 0.6

PATCH_VOXELS, PATCH_CELLS = (4, 8), 12
"""A patch is this many cells, of each of these sizes."""
LONE_ODDS = 50
"""A label alone gets a doubt of one half if another class is this many times as likely."""

UNCLASSIFIED, UNCLASSIFIED_WEIGHT = (0, 1), 1 / 3
"""In LAS, these codes are what is left when nobody gave a class. Objects are often left in them,
so the models learn to suggest them too often."""
GROUND = 2
_COLUMN_VOXELS, _SAMPLE, _MOSTLY, _LARGE = 2, 20_000, 0.7, 0.3


@dataclass(frozen=True)
class Swap:
    given: int
    suggested: int
    points: int


@dataclass(frozen=True)
class SuspectRegion(Region):
    """The value is ``label_doubt``. The suggestion is the commonest within the region's box."""

    cloud: str
    given: int
    suggested: int


@dataclass(frozen=True)
class CloudAudit:
    """A cloud's given labels beside the suggested ones."""

    cloud: Cloud
    given: Integers
    suggested: Integers
    doubt: NDArray[np.float32]
    """From 0 to 1, or NaN where no label is given."""
    voxel_m: float

    @property
    def fields(self) -> Fields:
        return {"suggested_label": self.suggested, "label_doubt": self.doubt}

    @property
    def labelled_points(self) -> int:
        return int(np.isfinite(self.doubt).sum())

    @property
    def suspects(self) -> NDArray[np.bool_]:
        return (self.doubt > SUSPECT_ABOVE) & (self.suggested != self.given)

    def regions(self) -> Iterator[SuspectRegion]:
        """Group the suspects of each class apart, so that a region holds one kind of mistake."""
        cloud, suspects = self.cloud, self.suspects
        for code in np.unique(self.given[suspects]).tolist():
            check_cancelled()
            rows = np.flatnonzero((self.given == code) & np.isfinite(self.doubt))
            finder = RegionFinder(len(rows), cloud.metres_per_unit, REGION_VOXELS * self.voxel_m)
            finder.add(cloud.xyz_m[rows], suspects[rows], self.doubt[rows])
            rows = rows[suspects[rows]]
            xyz, suggested = cloud.xyz[rows], self.suggested[rows]
            for region in finder.regions():
                inside = ((xyz + 1e-3 >= region.min) & (xyz - 1e-3 <= region.max)).all(1)
                codes, counts = np.unique(suggested[inside], return_counts=True)
                best = int(codes[counts.argmax()])
                yield SuspectRegion(**vars(region), cloud=cloud.name, given=code, suggested=best)


def audit_labels(
    clouds: Sequence[Cloud], data: TrainingSet, folds: list[Integers], count: int, device: Device
) -> list[CloudAudit]:
    """Train a model without each fold, and let it judge that fold's labels."""
    from pointsure.labels.training.fitting import fit  # It loads PyTorch.

    codes = data.classes.astype(code_type(data.classes))
    voxel_m = voxel_side_m(data.settings) or data.spacing_m
    weights = class_weights(data)
    audits = [
        CloudAudit(
            cloud, codes[target], codes[target], np.full(len(cloud), np.nan, np.float32), voxel_m
        )
        for cloud, target in zip(clouds, data.targets, strict=True)
    ]
    for fold in range(count):
        with stage(f"Fold {fold + 1} of {count}", 1 + len(clouds)) as advance:
            settings = replace(data.settings, seed=(data.settings.seed + fold) % 2**31)
            model = fit(
                replace(data.without([f == fold for f in folds]), settings=settings), device
            )
            advance(1)
            for audit, target, own in zip(audits, data.targets, folds, strict=True):
                # Points with no label are in no fold, so any model may suggest one.
                wanted = np.flatnonzero(np.maximum(own, 0) == fold)
                if len(wanted):
                    found = model.estimates(audit.cloud, PredictSettings(views=AUDIT_VIEWS), wanted)
                    p, given = found.probabilities * weights, target[wanted]
                    audit.doubt[wanted] = np.where(given >= 0, rival_share(p, given), np.nan)
                    audit.suggested[wanted] = codes[p.argmax(1)]
                advance(1)
    with stage("Judging the labels", len(clouds)) as advance:
        for audit, cloud in zip(audits, data.clouds, strict=True):
            rows = cloud.target >= 0
            audit.doubt[rows] = label_doubt(
                cloud.xyz_m[rows], cloud.target[rows], audit.doubt[rows], voxel_m
            )
            advance(1)
    _warn_if_weak(audits)
    return audits


def agreement(audits: Sequence[CloudAudit]) -> dict[int, float]:
    """For each given class, return the share of its labels that the models suggest too."""
    pairs = np.concatenate([np.c_[a.given, a.suggested][np.isfinite(a.doubt)] for a in audits])
    codes, number = np.unique(pairs[:, 0], return_inverse=True)
    shares = np.bincount(number, pairs[:, 0] == pairs[:, 1]) / np.bincount(number)
    return dict(zip(codes.tolist(), shares.tolist(), strict=True))


def _warn_if_weak(audits: Sequence[CloudAudit]) -> None:
    shares = agreement(audits)
    suspect = sum(a.suspects.sum() for a in audits) / sum(a.labelled_points for a in audits)
    if (mean := np.mean([*shares.values()])) < _WEAK_MEAN or suspect > _TOO_MANY:
        warn(
            f"The models may be too weak to trust: they agree with {mean:.0%} of a class's labels "
            f"on average, and suspect {suspect:.0%} of all labels. Give more {option('steps')} or "
            f"{option('minutes')}."
        )
    elif weak := [f"{c} ({s:.0%})" for c, s in shares.items() if s < _LEAST_AGREEMENT]:
        warn(
            f"The models agree with under half of the labels of class {', '.join(weak)}. Either "
            "many of those are wrong, or the models are too weak for that class. Check a few "
            "of its regions before you trust the rest."
        )


def ranked_regions(audits: Sequence[CloudAudit]) -> list[SuspectRegion]:
    """Return the regions of all the clouds, those with the most doubt first."""
    regions = (region for audit in audits for region in audit.regions())
    return sorted(regions, key=lambda region: -region.points * region.mean_value)


def commonest_swaps(audits: Sequence[CloudAudit]) -> list[Swap]:
    """Count the suspects by their given and their suggested label."""
    pairs = np.concatenate([np.c_[a.given, a.suggested][a.suspects] for a in audits])
    kinds, counts = np.unique(pairs, axis=0, return_counts=True)
    rows = np.c_[kinds, counts][np.argsort(-counts, kind="stable")].tolist()
    return [Swap(given, suggested, points) for given, suggested, points in rows]


def class_weights(data: TrainingSet) -> Singles:
    """Return how much the models' probability of each class counts.

    A file may use its codes in its own way, such as 0 for ceilings and 1 for floors. So a code is
    left over only if 2 is the ground, as in LAS, and if its points are no large, flat surface.
    """
    weights = np.ones(len(data.classes), np.float32)
    if data.settings.label_field != "classification" or GROUND not in data.classes:
        return weights
    side_m = _COLUMN_VOXELS * (voxel_side_m(data.settings) or data.spacing_m)
    parts = [_lowest_and_flat(cloud, side_m) for cloud in data.clouds]
    target, lowest, flat = map(np.concatenate, zip(*parts, strict=True))
    codes = data.classes[target]
    if np.mean(lowest[codes == GROUND]) > _MOSTLY:
        for code in np.intersect1d(UNCLASSIFIED, codes):
            own = codes == code
            if np.mean(flat[own]) < _MOSTLY or own.sum() < _LARGE * np.sum(codes == GROUND):
                weights[data.classes == code] = UNCLASSIFIED_WEIGHT
    return weights


def _lowest_and_flat(cloud: TrainingCloud, side_m: float) -> tuple[Integers, Mask, Mask]:
    """Return the class of some labelled points, and whether each is at the foot of its column,
    and on a flat surface.
    """
    xyz_m, rows = cloud.xyz_m, np.flatnonzero(cloud.target >= 0)
    rows, (column, count) = rows[:: 1 + len(rows) // _SAMPLE], cells(xyz_m * [1, 1, 0], side_m)
    foot_m = group_boxes(column, xyz_m[:, 2], count)[0][column[rows]]
    cell, count = cells(xyz_m, side_m / _COLUMN_VOXELS)
    planes = planes_around(PointIndex.of(build_tree(cell_means(xyz_m, cell, count))), xyz_m[rows])
    return cloud.target[rows], xyz_m[rows, 2] - foot_m < side_m, planes.flat


def rival_share(probabilities: Singles, given: Integers) -> Singles:
    """Return the chance of the likeliest other class, if it and the given one were all there is."""
    rows, others = np.arange(len(given)), probabilities.copy()
    others[rows, given] = 0
    return others.max(1) / (others.max(1) + probabilities[rows, given])


def label_doubt(xyz_m: Floats, given: Integers, rival: Singles, voxel_m: float) -> Floats:
    """Return the greater of each label's doubt as a part of a patch, and alone.

    A model's own mistakes lie scattered along borders. People's mistakes come as whole patches,
    or as single labels that are plainly impossible.
    """
    shares = [_patch_share(xyz_m, given, rival, side * voxel_m) for side in PATCH_VOXELS]
    alone = rival / (rival + LONE_ODDS * (1 - rival))
    return np.maximum(np.sqrt(rival * np.mean(shares, 0)), alone)


def _patch_share(xyz_m: Floats, given: Integers, rival: Singles, side_m: float) -> Floats:
    """Return the share of the points nearby that have the same label, and a rival to it."""
    cell, count = cells(xyz_m, side_m)
    near, share = sample_rows(cell_means(xyz_m, cell, count), PATCH_CELLS), np.empty(len(cell))
    points = np.bincount(cell)[near].sum(1)
    for code in np.unique(given):
        own = cell[rows := given == code]
        share[rows] = (np.bincount(own, rival[rows], count)[near].sum(1) / points)[own]
    return share
