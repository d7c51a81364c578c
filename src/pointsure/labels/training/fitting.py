"""From labelled clouds to a calibrated network: hold out, train, calibrate and score."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.core.notices import stage, warn
from pointsure.labels.channels import CATEGORIES, Channels
from pointsure.labels.codes import (
    class_numbers,
    find_classes,
    read_codes,
    warn_if_mostly_unclassified,
)
from pointsure.labels.grid import Rows
from pointsure.labels.model import LabelModel
from pointsure.labels.nets.backbone import TrainingCloud
from pointsure.labels.nets.sampler import LogitSampler
from pointsure.labels.scale import checked_xyz_m, typical_spacing_m, unit_side_m, with_scale
from pointsure.labels.settings import METHODS, Device, Method, SegmenterSettings
from pointsure.labels.training.loop import TrainingLoop
from pointsure.labels.training.record import HeldOutScores, TrainingRecord, cloud_digest
from pointsure.labels.training.splits import SplitUnits, find_units, hold_out
from pointsure.labels.uncertainty.calibration import calibrate
from pointsure.labels.uncertainty.estimates import LabelCalibration, LogitSamples

LEAST_LABELS = 50
HELD_POINTS = 30_000
FEW_HELD_POINTS = 200


def fit(
    clouds: Sequence[Cloud],
    settings: SegmenterSettings,
    device: Device,
    checkpoint: Path | None = None,
) -> LabelModel:
    with stage("Preparing"):
        clouds_m = [checked_xyz_m(cloud) for cloud in clouds]
        codes = [read_codes(cloud, settings) for cloud in clouds]
        classes = find_classes(codes, settings.label_field)
        warn_if_mostly_unclassified(clouds, codes, settings.label_field)
        channels = Channels.learn(clouds, settings.inputs)
        scenes = [
            TrainingCloud(xyz_m, channels.encode(cloud), class_numbers(codes.pop(0), classes))
            for xyz_m, cloud in zip(clouds_m, clouds, strict=True)
        ]
        if (labelled := sum(int((scene.target >= 0).sum()) for scene in scenes)) < LEAST_LABELS:
            raise InputError(f"Only {labelled} points have a label. Label {LEAST_LABELS} or more.")
        spacing_m = typical_spacing_m(clouds_m)
        settings = with_scale(settings.completed(), clouds_m, spacing_m)
        units = find_units(clouds_m, [scene.target for scene in scenes], unit_side_m(settings))
        held = hold_out(units, settings.holdout, settings.seed)
        sampler = LogitSampler(settings, channels, len(classes), _parts(scenes, channels, classes))
        sampler.move_to(device)
        # Held-out blocks stay as surroundings, without their labels.
        taught = [
            replace(scene, target=np.where(np.isin(unit, held), -1, scene.target))
            for scene, unit in zip(scenes, units.of_point, strict=True)
        ]
        training = TrainingLoop(sampler, [scene for scene in taught if scene.target.max() >= 0])
    schedule = training.run(checkpoint, _fingerprint(scenes, settings) if checkpoint else "")
    with stage("Calibrating"):
        calibrations, held_out = _calibrate(sampler, scenes, units, held, classes)
    if units.block_m is None:
        held_out = replace(held_out, files=[clouds[unit].name for unit in sorted(held)])
    record = TrainingRecord(
        steps=schedule.step,
        seconds=round(schedule.seconds, 2),
        clouds=len(clouds),
        points=sum(map(len, clouds)),
        class_points=dict(zip(classes.tolist(), units.counts.sum(0).tolist(), strict=True)),
        inputs=channels.names,
        spacing_m=spacing_m,
        held_out=held_out,
        cloud_digests=[cloud_digest(xyz_m) for xyz_m in clouds_m],
    )
    return LabelModel(sampler, classes, calibrations, record)


def _parts(
    scenes: list[TrainingCloud], channels: Channels, classes: Rows
) -> NDArray[np.bool_] | None:
    if "category" not in channels.names:
        return None
    parts = np.zeros((CATEGORIES, len(classes)), bool)
    for scene in scenes:
        known = scene.target >= 0
        parts[channels.categories(scene.channels[known]), scene.target[known]] = True
    return parts | ~parts.any(1, keepdims=True)


def _fingerprint(scenes: list[TrainingCloud], settings: SegmenterSettings) -> str:
    digest = hashlib.sha256(repr(settings).encode())
    for scene in scenes:
        for values in (scene.xyz_m, scene.channels, scene.target):
            digest.update(np.ascontiguousarray(values).view(np.uint8).data if values.size else b"")
    return digest.hexdigest()


def _calibrate(
    sampler: LogitSampler, scenes: list[TrainingCloud], units: SplitUnits, held: Rows, classes: Rows
) -> tuple[dict[Method, LabelCalibration], HeldOutScores]:
    settings, points = sampler.settings, int(units.counts[held].sum())
    if points < FEW_HELD_POINTS:
        warn(
            f"Only {points} labelled points were held out, so confidence, sets and the scores "
            "are rough. Label more points."
        )
    half_of_unit = np.zeros(len(units.counts), np.int64)
    half_of_unit[held[1::2]] = 1
    rng = np.random.default_rng([settings.seed, 5])
    draws: dict[Method, list[LogitSamples]] = {method: [] for method in METHODS}
    truth, half, start = [], [], 0
    for scene, unit in zip(scenes, units.of_point, strict=True):
        wanted = np.flatnonzero(np.isin(unit, held) & (scene.target >= 0))
        if not len(wanted):
            continue
        size = min(len(wanted), -(-len(wanted) * HELD_POINTS // points))
        wanted = np.sort(rng.choice(wanted, size, replace=False))
        places = np.arange(start, start := start + size)
        truth.append(scene.target[wanted])
        half.append(half_of_unit[unit[wanted]])
        for method in METHODS:
            made = sampler.draws(
                scene.xyz_m,
                scene.channels,
                wanted,
                method,
                samples=settings.samples,
                seed=settings.seed,
                share_encoder=True,
            )
            draws[method] += [replace(draw, places=places[draw.places]) for draw in made]
    results = {
        method: calibrate(draws[method], np.concatenate(truth), np.concatenate(half), classes)
        for method in METHODS
    }
    scores = {method: result[1] for method, result in results.items()}
    held_out = HeldOutScores(points, len(held), units.block_m, [], scores)
    return {method: result[0] for method, result in results.items()}, held_out
