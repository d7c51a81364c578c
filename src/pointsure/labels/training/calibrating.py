"""After training: a memory of the taught points, and calibration on the held-out ones."""

from dataclasses import replace

import numpy as np

from pointsure.core.notices import warn
from pointsure.labels.evaluation.scores import MainScores
from pointsure.labels.grid import Rows, Singles
from pointsure.labels.nets.sampler import LogitSampler
from pointsure.labels.settings import METHODS, PAPER_METHODS, Method
from pointsure.labels.training.data import TrainingSet
from pointsure.labels.training.record import HeldOutScores
from pointsure.labels.training.splits import SplitUnits
from pointsure.labels.uncertainty.calibration import calibrate
from pointsure.labels.uncertainty.combined import Combiner, cues_of
from pointsure.labels.uncertainty.estimates import LabelCalibration, LogitSamples, combine
from pointsure.labels.uncertainty.novelty import CELLS_IN_CLASS, TrainingMemory, descriptions

HELD_POINTS = 30_000
FEW_HELD_POINTS = 200
_MEMORY_CLOUDS = 64


def learn_memory(sampler: LogitSampler, taught: TrainingSet) -> TrainingMemory:
    """Describe the cells of a few thousand taught points of each class."""
    rng = np.random.default_rng([taught.settings.seed, 7])
    clouds = taught.clouds[:: -(-len(taught.clouds) // _MEMORY_CLOUDS)]
    counts = replace(taught, clouds=clouds).class_points()
    chance, found, targets = np.r_[CELLS_IN_CLASS / np.maximum(counts, 1), 0], [], []
    for cloud in clouds:
        if len(rows := np.flatnonzero(rng.random(len(cloud.target)) < chance[cloud.target])):
            found.append(sampler.measured(cloud.xyz_m, cloud.channels, rows, descriptions))
            targets.append(cloud.target[rows])
    cells, target = np.concatenate(found)[:, sampler.classes :], np.concatenate(targets)
    by_class = [np.unique(cells[target == number], axis=0) for number in np.unique(target)]
    return TrainingMemory.learn([rng.permutation(each) for each in by_class])


def calibrate_methods(
    sampler: LogitSampler, data: TrainingSet, units: SplitUnits, held: Rows
) -> tuple[dict[Method, LabelCalibration], Combiner | None, HeldOutScores]:
    settings, points = data.settings, int(units.counts[held].sum())
    if points < FEW_HELD_POINTS:
        warn(
            f"Only {points} labelled points were held out, so confidence, sets and the scores "
            "are imprecise. Label more points."
        )
    half_of_unit = np.zeros(len(units.counts), np.int64)
    half_of_unit[held[1::2]] = 1
    rng = np.random.default_rng([settings.seed, 5])
    draws: dict[Method, list[LogitSamples]] = {method: [] for method in PAPER_METHODS}
    truths, halves, own = [], [], []
    for scene, unit in zip(data.clouds, units.of_point, strict=True):
        wanted = np.flatnonzero(np.isin(unit, held) & (scene.target >= 0))
        if not len(wanted):
            continue
        size = min(len(wanted), -(-len(wanted) * HELD_POINTS // points))
        wanted = np.sort(rng.choice(wanted, size, replace=False))
        truths.append(scene.target[wanted])
        halves.append(half_of_unit[unit[wanted]])
        for method in PAPER_METHODS:
            draws[method].append(sampler.samples(scene.xyz_m, scene.channels, wanted, method))
        if sampler.context:
            own.append(sampler.measured(scene.xyz_m, scene.channels, wanted, sampler.context))
    truth, half, combiner = np.concatenate(truths), np.concatenate(halves), None
    fitted = {method: calibrate(each, truth, half, data.classes) for method, each in draws.items()}
    if sampler.memory:
        logits, surroundings = np.hsplit(np.concatenate(own), [sampler.classes])
        cues = cues_of(logits, combine(draws["nsa"], fitted["nsa"][0].temperature), surroundings)
        combiner, fitted["combined"] = _combined(logits, cues, truth, half, data.classes)
    files = [] if units.block_m else [data.clouds[unit].name for unit in sorted(held)]
    scores = {method: fitted[method][1] for method in METHODS if method in fitted}
    calibrations = {method: fitted[method][0] for method in scores}
    return calibrations, combiner, HeldOutScores(points, len(held), units.block_m, files, scores)


def admit_guesses(combiner: Combiner, sampler: LogitSampler, taught: TrainingSet) -> Combiner:
    """The held-out labels may show a few classes only. What the earlier model knew stays known."""
    assert sampler.context
    stride = 1 + sum(int(cloud.guessed.sum()) for cloud in taught.clouds) // HELD_POINTS
    found = [
        sampler.measured(cloud.xyz_m, cloud.channels, rows[::stride], sampler.context)
        for cloud in taught.clouds
        if len(rows := np.flatnonzero(cloud.guessed))
    ]
    if not found:
        return combiner
    return combiner.admitting(*np.hsplit(np.concatenate(found), [sampler.classes]))


def _combined(
    logits: Singles, cues: Singles, truth: Rows, half: Rows, classes: Rows
) -> tuple[Combiner, tuple[LabelCalibration, MainScores]]:
    """Fit on all the points. Score each half with a combiner that was fitted on the other."""

    def calibrated(tempered: Singles) -> tuple[LabelCalibration, MainScores]:
        samples = LogitSamples(tempered, np.arange(len(truth))[:, None])
        return calibrate([samples], truth, half, classes)

    whole, crossed = Combiner.fit(logits, cues, truth), np.empty_like(logits)
    for side in (half == 0, half == 1):
        other = Combiner.fit(logits[~side], cues[:, ~side], truth[~side])
        crossed[side] = other.tempered(logits[side], cues[:, side])
    return whole, (calibrated(whole.tempered(logits, cues))[0], calibrated(crossed)[1])
