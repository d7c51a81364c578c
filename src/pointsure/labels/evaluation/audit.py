"""Finding wrong labels: each point is judged by a model that never saw its label."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import InputError
from pointsure.core.notices import stage
from pointsure.labels.codes import (
    NO_LABEL,
    class_numbers,
    code_type,
    find_classes,
    read_codes,
    relabelled,
)
from pointsure.labels.grid import Rows
from pointsure.labels.scale import checked_xyz_m, typical_spacing_m, unit_side_m, with_scale
from pointsure.labels.settings import AUDIT_VIEWS, DEFAULT_METHOD, Device, SegmenterSettings
from pointsure.labels.training.splits import deal, find_units


@dataclass(frozen=True)
class AuditFolds:
    """Labelled clouds dealt into folds, by whole files or by large blocks."""

    clouds: Sequence[Cloud]
    settings: SegmenterSettings
    codes: list[Rows]
    classes: Rows
    fold_of_point: list[Rows]
    block_m: float | None

    @classmethod
    def deal(cls, clouds: Sequence[Cloud], settings: SegmenterSettings, count: int) -> "AuditFolds":
        clouds_m = [checked_xyz_m(cloud) for cloud in clouds]
        codes = [read_codes(cloud, settings) for cloud in clouds]
        classes = find_classes(codes, settings.label_field)
        settings = with_scale(settings, clouds_m, typical_spacing_m(clouds_m))
        targets = [class_numbers(each, classes) for each in codes]
        units = find_units(clouds_m, targets, unit_side_m(settings))
        if len(units.counts) < count:
            raise InputError(
                f"The labels lie in {len(units.counts)} files or blocks, too few for {count} "
                "folds. Ask for fewer folds."
            )
        fold = deal(units, count, settings.seed)
        folds = [
            np.where(t >= 0, fold[u], -1) for u, t in zip(units.of_point, targets, strict=True)
        ]
        return cls(clouds, settings, codes, classes, folds, units.block_m)

    def labelled_in(self, fold: int, inside: bool) -> Iterator[Cloud]:
        """Yield the clouds with only the labels inside that fold, or only those outside it."""
        for cloud, codes, folds in zip(self.clouds, self.codes, self.fold_of_point, strict=True):
            kept = (folds >= 0) & ((folds == fold) == inside)
            if kept.any():
                yield relabelled(cloud, self.settings.label_field, np.where(kept, codes, NO_LABEL))


def audit(folds: AuditFolds, count: int, device: Device) -> list[Fields]:
    """Return each cloud's ``suggested_label`` and ``label_doubt``.

    The doubt is 1 minus the probability of the label given, and NaN where none is given.
    """
    from pointsure.labels.training.fitting import fit

    found = [
        {
            "suggested_label": np.zeros(len(cloud), code_type(folds.classes)),
            "label_doubt": np.full(len(cloud), np.nan, np.float32),
        }
        for cloud in folds.clouds
    ]
    for fold in range(count):
        with stage(f"Fold {fold + 1} of {count}"):
            settings = replace(folds.settings, seed=(folds.settings.seed + fold) % 2**31)
            model = fit([*folds.labelled_in(fold, inside=False)], settings, device)
            for cloud, codes, own, fields in zip(
                folds.clouds, folds.codes, folds.fold_of_point, found, strict=True
            ):
                # Points with no label are in no fold, so any model may suggest one.
                wanted = np.flatnonzero(np.maximum(own, 0) == fold)
                if len(wanted):
                    means = model.means(cloud, DEFAULT_METHOD, wanted=wanted, views=AUDIT_VIEWS)
                    p = means[:, : len(model.classes)]
                    given = class_numbers(codes[wanted], model.classes)
                    doubt = np.where(given >= 0, 1 - p[np.arange(len(p)), given], 1).clip(0, 1)
                    fields["label_doubt"][wanted] = np.where(own[wanted] >= 0, doubt, np.nan)
                    fields["suggested_label"][wanted] = model.classes[p.argmax(1)]
    return found
