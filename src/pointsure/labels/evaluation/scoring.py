"""Scoring a segmenter on labelled clouds, with its methods side by side."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pointsure.core.arrays import Integers
from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, option
from pointsure.core.notices import warn
from pointsure.core.words import listed
from pointsure.labels.channels import holds_labels
from pointsure.labels.codes import NO_LABEL, class_numbers, read_codes
from pointsure.labels.model import LabelModel
from pointsure.labels.record import cloud_digest
from pointsure.labels.scale import checked_xyz_m
from pointsure.labels.scores import ScoreCounts, Scores, ranking_voxels
from pointsure.labels.settings import (
    MAX_CLASSES,
    Method,
    PredictSettings,
    SegmenterSettings,
)
from pointsure.labels.uncertainty.novelty import warn_if_unfamiliar


@dataclass(frozen=True)
class Evaluation:
    points: int
    classes: list[int]
    """The codes of the confusion matrix: the model's, then any that only the truth has."""
    class_points: dict[int, int]
    methods: dict[Method, Scores]


def evaluate(
    model: LabelModel,
    clouds: Iterable[Cloud],
    labels: SegmenterSettings,
    *,
    methods: Sequence[Method] | None = None,
    samples: int | None = None,
    views: int = 1,
    seed: int = 0,
    parts: Mapping[int, Sequence[int]] | None = None,
    same_clouds: bool = False,
) -> Evaluation:
    """Score every labelled point. ``labels`` names the field and the codes to ignore.

    ``parts`` gives each category's codes, for the mIoU of whole objects. ``same_clouds`` says
    that the training clouds come again, with other points labelled.
    """
    codes, methods = model.classes, [*map(model.method, methods or model.methods)]
    tallies = {method: ScoreCounts(codes) for method in methods}
    shapes: dict[Method, dict[int, list[float]]] = {m: defaultdict(list) for m in methods}
    for number, cloud in enumerate(clouds):
        xyz_m, truth_codes = checked_xyz_m(cloud), read_codes(cloud, labels)
        _refuse_leaks(model, cloud, truth_codes, labels.label_field)
        if not same_clouds and cloud_digest(xyz_m) in model.training.cloud_digests:
            warn(f"The model was trained on {cloud.name}, so these scores are too good.")
        wanted = np.flatnonzero(truth_codes != NO_LABEL)
        truth_codes = truth_codes[wanted]
        codes = _with_unknown(codes, truth_codes, cloud.name)
        order = np.argsort(codes)
        truth = order[class_numbers(truth_codes, codes[order])]
        region = 0 * wanted if labels.whole_shapes else ranking_voxels(xyz_m[wanted])
        for method, tally in tallies.items():
            asked = PredictSettings(method=method, views=views, seed=seed)
            if number == 0 and len(methods) > 1:  # Start-up is not the first method's cost.
                some = cloud.select(slice(None, None, 1 + len(cloud) // 1000))
                model.estimates(some, replace(asked, views=1), wanted[:0], samples=2)
            start = time.perf_counter()
            found = model.estimates(cloud, asked, wanted, samples=samples)
            tally.seconds += time.perf_counter() - start
            tally.widen(codes)
            label = tally.add(found, truth, model.calibrations[method], region)
            if parts and "category" in cloud.fields:
                category = int(cloud.fields["category"][0])
                shapes[method][category].append(
                    shape_iou(codes[label], truth_codes, parts[category])
                )
        model.check_likeness(cloud)
        if found.applicable is not None:
            warn_if_unfamiliar({cloud.name: float(found.applicable.mean())})
    counts = tallies[methods[0]].confusion.sum(1)
    if counts.any() and not counts[: len(model.classes)].any():
        own = listed(
            [f"{c} {model.class_names.get(c, '')}".strip() for c in model.classes.tolist()]
        )
        raise InputError(
            f"No point's {labels.label_field} has a code of the model ({own}), so there is nothing "
            f"to score. Recode the labels, or name their field with {option('label_field')}."
        )
    return Evaluation(
        int(counts.sum()),
        codes.tolist(),
        dict(zip(codes.tolist(), counts.tolist(), strict=True)),
        {method: _with_shapes(tally.scores(), shapes[method]) for method, tally in tallies.items()},
    )


def _refuse_leaks(model: LabelModel, cloud: Cloud, codes: Integers, label_field: str) -> None:
    for name in model.training.inputs:
        if holds_labels(name, [cloud], [codes], label_field):
            raise InputError(
                f"The model reads {name}, which in {cloud.name} holds the labels ({label_field}) "
                f"or a copy of them, so its scores would mean nothing. Train it without {name}."
            )


def _with_unknown(codes: Integers, truth_codes: Integers, name: str) -> Integers:
    unknown = np.setdiff1d(truth_codes, codes)
    if len(codes) + len(unknown) > 2 * MAX_CLASSES:
        raise InputError(
            f"{name} holds {len(unknown):,} codes that the model does not know. "
            f"Name the field that holds the classes with {option('label_field')}."
        )
    if len(unknown):
        warn(
            f"{name} holds codes that the model does not know ({', '.join(map(str, unknown))}). "
            f"Those points count as wrong; {option('ignore')} leaves them out."
        )
    return np.r_[codes, unknown]


def shape_iou(label: Integers, truth: Integers, parts: Sequence[int]) -> float:
    """Return the mean IoU over a category's parts. A part absent from both sides scores 1."""
    from sklearn.metrics import jaccard_score

    return float(jaccard_score(truth, label, labels=parts, average="macro", zero_division=1))


def _with_shapes(scores: Scores, shapes: dict[int, list[float]]) -> Scores:
    if not shapes:
        return scores
    return replace(
        scores,
        instance_miou=float(np.mean(np.concatenate(list(shapes.values())))),
        class_miou=float(np.mean([np.mean(each) for each in shapes.values()])),
    )
