"""After training: a memory of the taught points, and calibration on the held-out ones."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Integers, Singles
from pointsure.core.notices import Advance, warn
from pointsure.labels.channels import TrainingCloud, count_targets
from pointsure.labels.grid import turned
from pointsure.labels.record import HeldOutScores
from pointsure.labels.sampler import LogitSampler
from pointsure.labels.scores import MainScores, ScoreCounts
from pointsure.labels.settings import METHODS, PAPER_METHODS, SET_COVERAGE, Method
from pointsure.labels.training.continuing import EarlierModel
from pointsure.labels.training.data import SplitUnits, TrainingSet
from pointsure.labels.uncertainty.combined import Combiner, cues_of
from pointsure.labels.uncertainty.measures import (
    ALWAYS_IN_SET,
    Estimates,
    LabelCalibration,
    LogitSamples,
    combine,
)
from pointsure.labels.uncertainty.novelty import (
    CELLS_IN_CLASS,
    Applicability,
    TrainingMemory,
    descriptions,
)
from pointsure.stats.metrics import conformal_quantile

HELD_POINTS = 30_000
FEW_HELD_POINTS = 200
_MEMORY_CLOUDS, _PLACINGS, _PLACED_POINTS = 64, 12, 4_000_000

_LOG_TEMPERATURES = np.linspace(-1.2, 2.0, 11)
_PRIOR_POINTS = 5
"""A pull towards a temperature of 1, which matters only when labels are very few."""
_CLASS_POINTS, _RARITY = 100, 0.15
_LOWEST_LIMIT = 0.005
"""Without it, one mislabelled object would put its class in nearly every set."""


class Calibrated(NamedTuple):
    calibrations: dict[Method, LabelCalibration]
    combiner: Combiner | None
    applicability: Applicability | None
    scores: HeldOutScores


def learn_memory(
    sampler: LogitSampler, taught: TrainingSet, earlier: LogitSampler | None, advance: Advance
) -> TrainingMemory:
    """Describe the cells of a few thousand taught points of each class. It advances by 1 in all."""
    rng = np.random.default_rng([taught.settings.seed, 7])
    clouds = taught.clouds[:: -(-len(taught.clouds) // _MEMORY_CLOUDS)]
    # Features depend a little on how a wall lies in the grid, which must not count as new.
    copies = min(
        -(-_PLACINGS // len(clouds)), 1 + _PLACED_POINTS // sum(len(c.target) for c in clouds)
    )
    side_m = taught.settings.voxel_m or 0.0
    clouds = [_placed(c, side_m, n % 2 == 1, rng) for n, c in enumerate(clouds * copies)]
    chance = np.r_[CELLS_IN_CLASS / np.maximum(count_targets(clouds, sampler.classes), 1), 0]
    drawn = [(c, np.flatnonzero(rng.random(len(c.target)) < chance[c.target])) for c in clouds]
    drawn = [(cloud, rows) for cloud, rows in drawn if len(rows)]

    networks = 2 if earlier and earlier.memory else 1

    def described(network: LogitSampler) -> Singles:
        found = []
        for cloud, rows in drawn:
            found.append(network.measured(cloud.xyz_m, cloud.channels, rows, descriptions))
            advance(1 / networks / len(drawn))
        return np.concatenate(found)[:, network.classes :]

    cells, target = described(sampler), np.concatenate([c.target[rows] for c, rows in drawn])
    by_class = [rng.permutation(np.unique(cells[target == n], axis=0)) for n in np.unique(target)]
    if earlier and earlier.memory:
        return earlier.memory.carried(described(earlier), cells, by_class)
    return TrainingMemory.learn(by_class)


def _placed(
    cloud: TrainingCloud, voxel_m: float, turn: bool, rng: np.random.Generator
) -> TrainingCloud:
    angle = rng.uniform(0, 2 * np.pi)
    xyz_m = turned(cloud.xyz_m - cloud.xyz_m[0], angle if turn else 0.0)
    return replace(cloud, xyz_m=xyz_m + rng.uniform(0, 16 * voxel_m, 3))


def calibrate_methods(
    sampler: LogitSampler,
    data: TrainingSet,
    units: SplitUnits,
    held: Integers,
    earlier: EarlierModel | None,
    advance: Advance,
) -> Calibrated:
    """Calibrate each method on the ``held`` units. It advances by 1 in all."""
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
    truths, halves, measured = [], [], []
    for scene, unit in zip(data.clouds, units.of_point, strict=True):
        wanted = np.flatnonzero(np.isin(unit, held) & (scene.target >= 0))
        if not len(wanted):
            continue
        share = len(wanted) / points
        size = min(len(wanted), -(-len(wanted) * HELD_POINTS // points))
        wanted = np.sort(rng.choice(wanted, size, replace=False))
        truths.append(scene.target[wanted])
        halves.append(half_of_unit[unit[wanted]])
        for method in PAPER_METHODS:
            draws[method].append(sampler.samples(scene.xyz_m, scene.channels, wanted, method))
            advance(share / len(PAPER_METHODS))
        if sampler.context:
            measured.append(sampler.measured(scene.xyz_m, scene.channels, wanted, sampler.context))
    truth, half = np.concatenate(truths), np.concatenate(halves)
    if half.min() == half.max():  # The other half held only a few strays.
        half = np.arange(len(half)) * 2 // len(half)
    before = earlier.calibrations(data.classes) if earlier else {}

    def calibrated(
        method: Method, samples: list[LogitSamples]
    ) -> tuple[LabelCalibration, MainScores]:
        return calibrate(samples, truth, half, data.classes, before.get(method))

    fitted = {method: calibrated(method, each) for method, each in draws.items()}
    combiner = applicability = None
    if measured:
        logits, context = np.hsplit(np.concatenate(measured), [sampler.classes])
        cues = cues_of(logits, combine(draws["nsa"], fitted["nsa"][0].temperature), context)
        kept, known = (
            (earlier.model.combiner, earlier.model.applicability) if earlier else (None, None)
        )
        if kept and earlier:
            combiner = kept.with_classes(earlier.new(data.classes))
        else:
            combiner = Combiner.fit(logits, cues, truth)
        applicability = (
            known.admitting(logits, context) if known else Applicability.fit(logits, context)
        )
        whole = combiner.tempered(logits, cues)
        fair = whole if kept else _cross_fitted(logits, cues, truth, half)
        alone = np.arange(len(truth))[:, None]
        fitted["combined"] = (
            calibrated("combined", [LogitSamples(whole, alone)])[0],
            calibrated("combined", [LogitSamples(fair, alone)])[1],
        )
    files = [] if units.block_m else [data.clouds[unit].name for unit in sorted(held)]
    scores = {method: fitted[method][1] for method in METHODS if method in fitted}
    calibrations = {method: fitted[method][0] for method in scores}
    held_out = HeldOutScores(points, len(held), units.block_m, files, scores)
    return Calibrated(calibrations, combiner, applicability, held_out)


def admit_guesses(
    limit: Applicability, sampler: LogitSampler, taught: TrainingSet
) -> Applicability:
    """The held-out labels may show a few classes only. So the model-labelled points count too."""
    assert sampler.context
    stride = 1 + sum(int(cloud.guessed.sum()) for cloud in taught.clouds) // HELD_POINTS
    found = [
        sampler.measured(cloud.xyz_m, cloud.channels, rows[::stride], sampler.context)
        for cloud in taught.clouds
        if len(rows := np.flatnonzero(cloud.guessed))
    ]
    return limit.admitting(*np.hsplit(np.concatenate(found), [sampler.classes])) if found else limit


def _cross_fitted(logits: Singles, cues: Singles, truth: Integers, half: Integers) -> Singles:
    """Temper each half with a combiner that was fitted on the other."""
    tempered = np.empty_like(logits)
    for side in (half == 0, half == 1):
        other = Combiner.fit(logits[~side], cues[:, ~side], truth[~side])
        tempered[side] = other.tempered(logits[side], cues[:, side])
    return tempered


def calibrate(
    draws: list[LogitSamples],
    truth: Integers,
    half: Integers,
    classes: Integers,
    earlier: LabelCalibration | None = None,
) -> tuple[LabelCalibration, MainScores]:
    """Calibrate on all the points. Score each ``half`` (0 or 1) as calibrated on the other.

    A few new labels may be easy ones. So an ``earlier`` model's temperature is never lowered, and
    a class with too few points keeps its limit.
    """
    rows = np.arange(len(truth))

    def means(temperature: float) -> Singles:
        return combine(draws, temperature)

    def brier(temperature: float) -> Singles:
        # The log loss is ruled by a few confident errors, and leaves all the rest too unsure.
        p = means(temperature)[:, : len(classes)]
        return (p**2).sum(1) - 2 * p[rows, truth]

    losses = np.array([brier(math.exp(t)) for t in _LOG_TEMPERATURES])

    def fit(used: Integers) -> tuple[LabelCalibration, Singles]:
        temperature = _best_temperature(losses[:, used].sum(1, dtype=float))
        fitted = means(temperature := max(temperature, earlier.temperature if earlier else 0))
        limits = _set_limits(fitted[used, truth[used]], truth[used], len(classes))
        if earlier:
            few = np.bincount(truth[used], minlength=len(classes)) < _CLASS_POINTS
            limits = np.where(few, earlier.least_by_class, limits).tolist()
        return LabelCalibration(temperature, limits), fitted

    tally = ScoreCounts(classes)
    for side in (0, 1):
        calibration, fitted = fit(rows[half != side])
        tally.add(Estimates.of(fitted[half == side]), truth[half == side], calibration)
    return fit(rows)[0], tally.headline()


def _best_temperature(losses: Floats) -> float:
    """Return the lowest point of the parabola through the best three of the grid."""
    losses = losses + _PRIOR_POINTS * _LOG_TEMPERATURES**2
    best = int(np.clip(losses.argmin(), 1, len(losses) - 2))
    near = slice(best - 1, best + 2)
    fine = np.linspace(_LOG_TEMPERATURES[best - 1], _LOG_TEMPERATURES[best + 1], 129)
    curve = np.polyval(np.polyfit(_LOG_TEMPERATURES[near], losses[near], 2), fine)
    return math.exp(fine[curve.argmin()])


def _set_limits(true_probability: Singles, truth: Integers, classes: int) -> list[float]:
    """Return the least probability with which each class is in a set.

    A class's limit holds its own coverage. Held-out points come as a few whole objects, which may
    be easy ones, so the limit is also lowered with the class's rarity.
    """
    common = min(_least_probability(true_probability), ALWAYS_IN_SET)
    counts = np.bincount(truth, minlength=classes)
    limits = _RARITY * np.sqrt(counts / len(truth))
    for code in np.flatnonzero(counts >= _CLASS_POINTS):
        limits[code] = min(limits[code], _least_probability(true_probability[truth == code]))
    return np.minimum(np.maximum(limits, _LOWEST_LIMIT), common).tolist()


def _least_probability(true_probability: Singles) -> float:
    """Return the probability that 95% of true classes reach, with the finite-sample margin."""
    if (len(true_probability) + 1) * (1 - SET_COVERAGE) < 1:  # Too few to rule any class out.
        return 0.0
    return min(-conformal_quantile(-true_probability, SET_COVERAGE), 1.0)
