"""Finding wrong labels: each point is judged by a model that never saw its label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.notices import stage, warn
from pointsure.labels.codes import code_type
from pointsure.labels.grid import Rows
from pointsure.labels.settings import AUDIT_VIEWS, SUSPECT_ABOVE, Device, PredictSettings
from pointsure.labels.training.data import TrainingSet
from pointsure.stats.regions import Region, RegionFinder

_TOO_MANY = 0.1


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
    given: Rows
    suggested: Rows
    doubt: NDArray[np.float32]
    """1 minus the probability of the label given, or NaN where none is given."""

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
            rows = np.flatnonzero((self.given == code) & np.isfinite(self.doubt))
            finder = RegionFinder(len(rows), cloud.metres_per_unit)
            finder.add(cloud.xyz_m[rows], suspects[rows], self.doubt[rows])
            rows = rows[suspects[rows]]
            xyz, suggested = cloud.xyz[rows], self.suggested[rows]
            for region in finder.regions():
                inside = ((xyz + 1e-3 >= region.min) & (xyz - 1e-3 <= region.max)).all(1)
                codes, counts = np.unique(suggested[inside], return_counts=True)
                best = int(codes[counts.argmax()])
                yield SuspectRegion(**vars(region), cloud=cloud.name, given=code, suggested=best)


def audit_labels(
    clouds: Sequence[Cloud], data: TrainingSet, folds: list[Rows], count: int, device: Device
) -> list[CloudAudit]:
    """Train a model without each fold, and let it judge that fold's labels."""
    from pointsure.labels.training.fitting import fit

    codes = data.classes.astype(code_type(data.classes))
    audits = [
        CloudAudit(cloud, codes[target], codes[target], np.full(len(cloud), np.nan, np.float32))
        for cloud, target in zip(clouds, data.targets, strict=True)
    ]
    for fold in range(count):
        with stage(f"Fold {fold + 1} of {count}"):
            settings = replace(data.settings, seed=(data.settings.seed + fold) % 2**31)
            model = fit(
                replace(data.without([f == fold for f in folds]), settings=settings), device
            )
            for audit, target, own in zip(audits, data.targets, folds, strict=True):
                # Points with no label are in no fold, so any model may suggest one.
                wanted = np.flatnonzero(np.maximum(own, 0) == fold)
                if len(wanted):
                    found = model.estimates(audit.cloud, PredictSettings(views=AUDIT_VIEWS), wanted)
                    p, given = found.probabilities, target[wanted]
                    doubt = (1 - p[np.arange(len(p)), given]).clip(0, 1)
                    audit.doubt[wanted] = np.where(given >= 0, doubt, np.nan)
                    audit.suggested[wanted] = codes[p.argmax(1)]
    if sum(a.suspects.sum() for a in audits) > _TOO_MANY * sum(a.labelled_points for a in audits):
        warn(
            f"Over {_TOO_MANY:.0%} of the labels are suspect, which more often means weak "
            "models than wrong labels. Give more --steps or --minutes."
        )
    return audits


def ranked_regions(audits: Sequence[CloudAudit]) -> list[SuspectRegion]:
    """Return the regions of all the clouds, those with the most doubt first."""
    regions = (region for audit in audits for region in audit.regions())
    return sorted(regions, key=lambda region: -region.points * region.mean_value)


def commonest_swaps(audits: Sequence[CloudAudit]) -> list[Swap]:
    """Count the suspects by their given and their suggested label."""
    pairs = np.concatenate([np.c_[a.given, a.suggested][a.suspects] for a in audits])
    kinds, counts = np.unique(pairs, axis=0, return_counts=True)
    return [Swap(*row) for row in np.c_[kinds, counts][np.argsort(-counts, kind="stable")].tolist()]
