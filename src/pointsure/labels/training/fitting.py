"""From labelled clouds to a calibrated network: hold out, train, calibrate and score."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.core.errors import Cancelled, InputError
from pointsure.core.notices import stage
from pointsure.labels.channels import CATEGORIES, Channels
from pointsure.labels.model import LabelModel
from pointsure.labels.nets.backbone import Backbone
from pointsure.labels.nets.pointnets.backbone import BlockBackbone
from pointsure.labels.nets.runtime import choose_device, seeded
from pointsure.labels.nets.voxel.backbone import VoxelBackbone
from pointsure.labels.nets.voxel.pyramid import ShapeFeatures, VoxelLayout
from pointsure.labels.record import TrainingRecord, cloud_digest
from pointsure.labels.sampler import LogitSampler
from pointsure.labels.settings import Device, SegmenterSettings
from pointsure.labels.training.calibrating import admit_guesses, calibrate_methods, learn_memory
from pointsure.labels.training.continuing import EarlierModel
from pointsure.labels.training.data import TrainingSet, hold_out
from pointsure.labels.training.loop import TrainingLoop, Watch
from pointsure.labels.training.transfer import transplanted

LEAST_LABELS = 50


def fit(
    data: TrainingSet,
    device: Device,
    checkpoint: Path | None = None,
    watch: Watch | None = None,
    earlier: EarlierModel | None = None,
    base: LabelModel | None = None,
) -> LabelModel:
    """Train a model. With a ``checkpoint``, the same call resumes after an interruption.

    The classes of an ``earlier`` model stay. Of a ``base``, only the network is used.
    A run that is cancelled keeps a checkpoint only if it found one.
    """
    resuming = checkpoint is not None and checkpoint.exists()
    try:
        model = _fit(data, device, checkpoint, watch, earlier, base)
    except Cancelled:
        if checkpoint and not resuming:
            checkpoint.unlink(missing_ok=True)
        raise
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    return model


def _fit(
    data: TrainingSet,
    device: Device,
    checkpoint: Path | None,
    watch: Watch | None,
    earlier: EarlierModel | None,
    base: LabelModel | None,
) -> LabelModel:
    settings, classes, channels = data.settings, data.classes, data.channels
    shapes: ShapeFeatures = earlier.model.sampler.shape_features if earlier else "surfaces"
    with stage("Holding out", 3) as advance:
        if earlier:
            earlier.refuse_cut_outs(data)
            data = earlier.without_copies(data)
        advance(1)
        if (counts := data.class_points()).sum() < LEAST_LABELS:
            raise InputError(
                f"Only {counts.sum()} points have a label. Label {LEAST_LABELS} or more."
            )
        units = earlier.units(data) if earlier else data.units()
        advance(1)
        held = hold_out(units, settings.holdout, settings.seed)
        hidden = [np.isin(unit, held) for unit in units.of_point]
        backbone = new_backbone(settings, channels, len(classes), device, shapes)
    if earlier:
        earlier.check_split(data, units, held)
        taught, start = earlier.prepare(data, hidden)
        backbone.net.set_weights(start)
    else:
        taught = data.without(hidden)
    if base:
        backbone.net.set_weights(transplanted(base.sampler.weights, backbone.net.weights()))
    loop = TrainingLoop(backbone, taught.clouds, earlier.new(classes) if earlier else None)
    origin = earlier.model if earlier else base
    schedule = loop.run(checkpoint, _fingerprint(taught, origin) if checkpoint else "", watch)
    with stage("Calibrating", 2 if settings.backbone == "voxel" else 1) as advance:
        weights, parts = backbone.net.weights(), _parts(data, earlier)
        sampler = LogitSampler(settings, channels, len(classes), parts, weights, device, shapes)
        if settings.backbone == "voxel":
            before = earlier.model.sampler if earlier else None
            sampler = replace(sampler, memory=learn_memory(sampler, taught, before, advance))
        calibrations, combiner, limit, held_out = calibrate_methods(
            sampler, data, units, held, earlier, advance
        )
        limit = admit_guesses(limit, sampler, taught) if limit else None
    record = TrainingRecord(
        steps=schedule.step,
        seconds=round(schedule.seconds, 2),
        clouds=len(data.clouds),
        points=sum(map(len, data.targets)),
        class_points=dict(zip(classes.tolist(), counts.tolist(), strict=True)),
        inputs=channels.names,
        spacing_m=data.spacing_m,
        held_out=held_out,
        cloud_digests=[cloud_digest(cloud.xyz_m) for cloud in data.clouds],
        from_built_in=base is not None,
    )
    record = earlier.record(record, taught) if earlier else record
    return LabelModel(
        sampler, classes, calibrations, record, combiner=combiner, applicability=limit
    )


def new_backbone(
    settings: SegmenterSettings,
    channels: Channels,
    classes: int,
    device: Device,
    shapes: ShapeFeatures = "surfaces",
) -> Backbone:
    """Return an untrained backbone. Its seed alone decides its weights."""
    backbone: Backbone
    with seeded(settings.seed):
        if settings.backbone == "voxel":
            layout = VoxelLayout(channels.width, channels.lit_width, shapes)
            backbone = VoxelBackbone(settings, layout, classes)
        else:
            backbone = BlockBackbone(settings, channels.width, classes)
    backbone.net.eval().to(choose_device(device))
    return backbone


def _parts(data: TrainingSet, earlier: EarlierModel | None) -> NDArray[np.bool_] | None:
    """Return the classes that each category of object has, if the category is an input."""
    if "category" not in data.channels.names:
        return None
    parts = np.zeros((CATEGORIES, len(data.classes)), bool)
    if earlier and (old := earlier.model.sampler.parts) is not None:
        parts[:, ~earlier.new(data.classes)] = old & ~old.all(1, keepdims=True)
    for cloud in data.clouds:
        known = cloud.target >= 0
        parts[data.channels.categories(cloud.channels[known]), cloud.target[known]] = True
    return parts | ~parts.any(1, keepdims=True)


def _fingerprint(data: TrainingSet, origin: LabelModel | None) -> str:
    digest = hashlib.sha256(repr(data.settings).encode())
    arrays = [each for c in data.clouds for each in (c.xyz_m, c.channels, c.target)]
    for values in [*arrays, *(origin.sampler.weights.values() if origin else ())]:
        digest.update(values.tobytes())
    return digest.hexdigest()
