"""Scores and calibration, against scikit-learn and cases with a known answer."""

import numpy as np
import pytest
from sklearn import metrics

from pointsure.labels.evaluation.scoring import shape_iou
from pointsure.labels.scores import ScoreCounts, ranking_agreement, ranking_voxels
from pointsure.labels.training.calibrating import calibrate
from pointsure.labels.training.data import deal, find_units, hold_out
from pointsure.labels.training.loop import Schedule
from pointsure.labels.uncertainty.measures import (
    Estimates,
    LabelCalibration,
    LogitSamples,
    softmax,
    with_spreads,
)


def _honest(points):
    """Return probabilities, and true classes that are drawn from them."""
    rng = np.random.default_rng(0)
    p = rng.dirichlet([0.5, 0.3, 0.2, 0.2], points).clip(1e-9).astype(np.float32)
    return p, (p.cumsum(1)[:, :-1] < rng.random((points, 1))).sum(1)


def test_scores_counted_in_parts_equal_those_of_the_whole():
    p, truth = _honest(6000)
    truth[truth == 3] = 0  # A class that is given as a label, but absent from the truth.
    tally = ScoreCounts(np.array([2, 5, 6, 64]))
    for rows in np.array_split(np.arange(6000), 3):
        tally.add(
            Estimates.of(with_spreads(p[rows])),
            truth[rows],
            LabelCalibration(1, [0.1] * p.shape[1]),
            rows % 50,
        )
    scores, label, entropy = tally.scores(), p.argmax(1), -(p * np.log(p)).sum(1)
    right, present = label == truth, {"labels": [0, 1, 2], "average": None}

    iou = metrics.jaccard_score(truth, label, **present)
    assert scores.iou == pytest.approx(dict(zip([2, 5, 6], iou, strict=True)))
    assert scores.miou == pytest.approx(iou.mean())
    assert scores.oacc == pytest.approx(right.mean())
    assert scores.macc == pytest.approx(metrics.recall_score(truth, label, **present).mean())
    assert scores.confusion == pytest.approx(
        metrics.confusion_matrix(truth, label, normalize="true")
    )
    assert scores.error_auroc == pytest.approx(metrics.roc_auc_score(~right, -p.max(1)), abs=1e-3)
    bins = np.digitize(p.max(1), np.arange(1, 15) / 15)
    gaps = [abs((p.max(1) - right)[bins == each].sum()) for each in range(15)]
    assert scores.calibration_error == pytest.approx(sum(gaps) / 6000, abs=1e-5)
    assert scores.set_coverage == pytest.approx((p[np.arange(6000), truth] >= 0.1).mean())
    assert scores.mean_set_size == pytest.approx((p >= 0.1).sum(1).mean())
    assert scores.class_coverage[6] == pytest.approx((p[truth == 2, 2] >= 0.1).mean())
    by_entropy = scores.uncertainty["pe"]
    assert by_entropy.error_auroc == pytest.approx(metrics.roc_auc_score(~right, entropy), abs=1e-3)
    assert by_entropy.class_uncertainty[5] == pytest.approx(entropy[truth == 1].mean(), abs=1e-5)
    curve = by_entropy.precision_recall
    twin = [right[entropy.argsort()[: round(share * 6000)]].mean() for share in curve["kept"]]
    assert curve["oacc"] == pytest.approx(twin, abs=2e-3)


def test_ranking_iou_worked_by_hand():
    error = np.arange(10.0)
    iou, overlap = ranking_agreement(error, np.array([1, 0, 9, 2, 3, 4, 5, 6, 7, 8.0]))
    assert overlap == pytest.approx([0, 2 / 3, 4 / 5, 6 / 7])
    assert iou == pytest.approx([0, 2 / 4, 4 / 6, 6 / 8])
    # Where no region has an error, their order in the file must not pass for agreement.
    assert ranking_agreement(0 * error, error)[1] == pytest.approx([0.1, 0.3, 0.5, 0.7])


def test_about_200_voxels_are_ranked(unseen):
    assert 150 <= len(np.unique(ranking_voxels(unseen.xyz))) <= 250


def test_a_part_absent_from_both_sides_scores_one():
    found = shape_iou(np.array([4, 4, 5, 5]), np.array([4, 5, 5, 5]), [4, 5, 6])
    assert found == pytest.approx((1 / 2 + 2 / 3 + 1) / 3)


def test_calibration_undoes_overconfidence_and_sets_cover_95_percent():
    p, truth = _honest(20_000)
    draws = [LogitSamples(2.5 * np.log(p), np.arange(len(p))[:, None])]
    calibration, scores = calibrate(draws, truth, np.arange(20_000) % 2, np.arange(4))
    assert calibration.temperature == pytest.approx(2.5, rel=0.05)
    assert 0.95 <= scores.set_coverage < 0.985
    assert scores.calibration_error < 0.02


def test_sets_hold_for_a_rare_class_and_an_unsure_point_has_several_classes():
    rng, shares = np.random.default_rng(0), np.array([0.9, 0.09, 0.01])
    truth = rng.choice(3, 60_000, p=shares)
    logits = np.float32(4 * (rng.normal(size=(60_000, 3)) / 2 + np.eye(3)[truth]) + np.log(shares))
    known, rest = slice(30_000), slice(30_000, None)
    draws = [LogitSamples(logits[known], np.arange(30_000)[:, None])]
    calibration, _ = calibrate(draws, truth[known], np.arange(30_000) % 2, np.arange(3))
    p = softmax(logits[rest], calibration.temperature)

    def coverage(sets):
        return min(sets[truth[rest] == code, code].mean() for code in range(3))

    # One limit for all classes, which holds 95% of all points and any class as likely as 5%.
    common = LabelCalibration(
        1, [min(np.quantile(p[np.arange(30_000), truth[rest]], 0.05), 0.05)] * 3
    )
    assert coverage(calibration.sets(p)) > 0.92 > 0.85 > coverage(common.sets(p))
    assert calibration.sets(p).sum(1).mean() < 1.5
    assert calibration.sets(np.float32([[0.5, 0.3, 0.2]])).all()


def test_whole_blocks_are_held_out_and_every_class_stays_in_training(taught):
    target = np.unique(taught.fields["classification"], return_inverse=True)[1]
    units = find_units([taught.xyz], [target], 7, 10.0)
    held = np.isin(units.of_point[0], hold_out(units, 0.15, 0))
    assert 0.08 < held.mean() < 0.22
    assert (np.bincount(target[~held]) >= np.bincount(target) / 2).all()
    squares = np.floor(taught.xyz[:, :2] / units.block_m) @ [1, 1j]
    assert not set(squares[held]) & set(squares[~held])
    assert np.bincount(deal(units, 3, 0)[units.of_point[0]]).min() > len(target) / 5


def _rates(schedule, step_s):
    rates = []
    while schedule.share_done < 1:
        rates.append(schedule.rate())
        schedule.advance(step_s(schedule.step))
    return rates


def test_a_timed_run_takes_the_same_steps_as_one_given_their_number():
    timed = Schedule(None, 60)
    rates = _rates(timed, lambda step: 0.1)
    assert 50 < timed.seconds <= 60 and not timed.hurried
    assert rates == _rates(Schedule(timed.step, None), lambda step: 7)


def test_a_machine_that_slows_still_ends_in_time_with_the_rate_down():
    timed = Schedule(None, 60)
    rates = _rates(timed, lambda step: 0.1 if step < 200 else 0.3)
    assert timed.hurried and timed.seconds < 60.5 and rates[-1] < 0.02
