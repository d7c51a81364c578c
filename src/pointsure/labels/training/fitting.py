"""From labelled clouds to a calibrated network: hold out, train, calibrate and score."""

import hashlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.core.errors import InputError
from pointsure.core.notices import stage, warn
from pointsure.labels.channels import CATEGORIES
from pointsure.labels.grid import Rows
from pointsure.labels.model import LabelModel
from pointsure.labels.nets.factory import new_backbone
from pointsure.labels.nets.sampler import LogitSampler
from pointsure.labels.settings import METHODS, Device, Method
from pointsure.labels.training.data import TrainingSet
from pointsure.labels.training.loop import TrainingLoop, Watch
from pointsure.labels.training.record import HeldOutScores, TrainingRecord, cloud_digest
from pointsure.labels.training.splits import SplitUnits, hold_out
from pointsure.labels.uncertainty.calibration import calibrate
from pointsure.labels.uncertainty.estimates import LabelCalibration, LogitSamples

LEAST_LABELS = 50
HELD_POINTS = 30_000
FEW_HELD_POINTS = 200


def fit(
    data: TrainingSet, device: Device, checkpoint: Path | None = None, watch: Watch | None = None
) -> LabelModel:
    """Train a model. With a ``checkpoint``, the same call resumes after an interruption."""
    settings, classes = data.settings, data.classes
    with stage("Holding out"):
        if (labelled := sum(int((target >= 0).sum()) for target in data.targets)) < LEAST_LABELS:
            raise InputError(f"Only {labelled} points have a label. Label {LEAST_LABELS} or more.")
        units = data.units()
        held = hold_out(units, settings.holdout, settings.seed)
        backbone = new_backbone(settings, data.channels, len(classes), device)
        taught = data.without([np.isin(unit, held) for unit in units.of_point])
        loop = TrainingLoop(backbone, taught.clouds)
    schedule = loop.run(checkpoint, _fingerprint(data) if checkpoint else "", watch)
    with stage("Calibrating"):
        weights = backbone.net.weights()
        sampler = LogitSampler(settings, data.channels, len(classes), _parts(data), weights, device)
        calibrations, held_out = _calibrate(sampler, data, units, held)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    record = TrainingRecord(
        steps=schedule.step,
        seconds=round(schedule.seconds, 2),
        clouds=len(data.clouds),
        points=sum(map(len, data.targets)),
        class_points=dict(zip(classes.tolist(), units.counts.sum(0).tolist(), strict=True)),
        inputs=data.channels.names,
        spacing_m=data.spacing_m,
        held_out=held_out,
        cloud_digests=[cloud_digest(cloud.xyz_m) for cloud in data.clouds],
    )
    return LabelModel(sampler, classes, calibrations, record)


def _parts(data: TrainingSet) -> NDArray[np.bool_] | None:
    """Return the classes that each category of object has, if the category is an input."""
    if "category" not in data.channels.names:
        return None
    parts = np.zeros((CATEGORIES, len(data.classes)), bool)
    for cloud in data.clouds:
        known = cloud.target >= 0
        parts[data.channels.categories(cloud.channels[known]), cloud.target[known]] = True
    return parts | ~parts.any(1, keepdims=True)


def _fingerprint(data: TrainingSet) -> str:
    digest = hashlib.sha256(repr(data.settings).encode())
    for cloud in data.clouds:
        for values in (cloud.xyz_m, cloud.channels, cloud.target):
            digest.update(values.tobytes())
    return digest.hexdigest()


def _calibrate(
    sampler: LogitSampler, data: TrainingSet, units: SplitUnits, held: Rows
) -> tuple[dict[Method, LabelCalibration], HeldOutScores]:
    settings, points = data.settings, int(units.counts[held].sum())
    if points < FEW_HELD_POINTS:
        warn(
            f"Only {points} labelled points were held out, so confidence, sets and the scores "
            "are imprecise. Label more points."
        )
    half_of_unit = np.zeros(len(units.counts), np.int64)
    half_of_unit[held[1::2]] = 1
    rng = np.random.default_rng([settings.seed, 5])
    draws: dict[Method, list[LogitSamples]] = {method: [] for method in METHODS}
    truth, half = [], []
    for scene, unit in zip(data.clouds, units.of_point, strict=True):
        wanted = np.flatnonzero(np.isin(unit, held) & (scene.target >= 0))
        if not len(wanted):
            continue
        size = min(len(wanted), -(-len(wanted) * HELD_POINTS // points))
        wanted = np.sort(rng.choice(wanted, size, replace=False))
        truth.append(scene.target[wanted])
        half.append(half_of_unit[unit[wanted]])
        for method in METHODS:
            draws[method].append(sampler.samples(scene.xyz_m, scene.channels, wanted, method))
    calibrations, scores = {}, {}
    for method in METHODS:
        calibrations[method], scores[method] = calibrate(
            draws[method], np.concatenate(truth), np.concatenate(half), data.classes
        )
    files = [] if units.block_m else [data.clouds[unit].name for unit in sorted(held)]
    return calibrations, HeldOutScores(points, len(held), units.block_m, files, scores)
