"""The aggregation and the loss, against values worked by hand and a plain twin."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pointsure import PointsureError, guided_loss, nsa_aggregate
from pointsure.labels.training.loss import soft_iou_loss

PAIRS = np.array([[0, 0, 0], [0.1, 0, 0], [9, 0, 0], [9.1, 0, 0]])
# The first pair is sure and disagrees. The second agrees that it is unsure.
P = np.array([[1, 0], [0, 1], [0.5, 0.5], [0.5, 0.5]])


@pytest.mark.parametrize(("measure", "most"), [("pe", math.log(2)), ("std", 0.5)])
def test_disagreement_is_epistemic_and_shared_doubt_is_aleatoric(measure, most):
    found = nsa_aggregate(P, PAIRS, samples=2, measure=measure)
    assert found.total == pytest.approx([most] * 4)
    assert found.epistemic == pytest.approx([most, most, 0, 0], abs=1e-6)
    assert found.aleatoric == pytest.approx([0, 0, most, most], abs=1e-6)


def test_a_mixed_case_worked_by_hand():
    p, xyz = [[0.9, 0.1], [0.5, 0.5]], PAIRS[:2]
    entropy = nsa_aggregate(p, xyz, samples=2)
    # H(0.7) = 0.6109, H(0.9) = 0.3251 and H(0.5) = 0.6931.
    assert [entropy.total[0], entropy.aleatoric[0], entropy.epistemic[0]] == pytest.approx(
        [0.6109, 0.5091, 0.1018], abs=1e-4
    )
    variance = nsa_aggregate(p, xyz, samples=2, measure="std")
    # (0.18 + 0.5) / 2, and 2 x 0.2².
    assert [variance.total[0], variance.aleatoric[0], variance.epistemic[0]] == pytest.approx(
        [0.42, 0.34, 0.08], abs=1e-6
    )


@given(st.integers(0, 999), st.integers(1, 150), st.integers(2, 9), st.integers(1, 20))
def test_aggregation_equals_its_twin(seed, points, classes, samples):
    rng = np.random.default_rng(seed)
    xyz, p = rng.random((points, 3)), rng.dirichlet([0.3] * classes, points).clip(1e-12)
    near = np.linalg.norm(xyz[:, None] - xyz, axis=2).argsort(1)[:, :samples]
    drawn, mean = p[near], p[near].mean(1)

    entropy = nsa_aggregate(p, xyz, samples=samples)
    assert entropy.probabilities == pytest.approx(mean, abs=1e-5)
    assert entropy.total == pytest.approx(-(mean * np.log(mean)).sum(1), abs=1e-5)
    assert entropy.aleatoric == pytest.approx(-(drawn * np.log(drawn)).sum(2).mean(1), abs=1e-5)
    variance = nsa_aggregate(p, xyz, samples=samples, measure="std")
    assert variance.epistemic == pytest.approx(drawn.var(1).sum(1), abs=1e-5)
    assert variance.aleatoric == pytest.approx((drawn - drawn**2).sum(2).mean(1), abs=1e-5)
    for found in (entropy, variance):
        assert found.total == pytest.approx(found.aleatoric + found.epistemic, abs=1e-6)
        assert found.epistemic.min() >= 0


@pytest.mark.parametrize(
    ("p", "xyz", "words"),
    [
        (P * 3, PAIRS, "softmax"),
        (P * np.nan, PAIRS, "softmax"),
        (P, PAIRS[:3], "shape"),
        (P[0], PAIRS, "shape"),
        (P, PAIRS * np.nan, "NaN"),
    ],
)
def test_aggregation_refuses_bad_arrays(p, xyz, words):
    with pytest.raises(PointsureError, match=words):
        nsa_aggregate(p, xyz)


def test_guided_loss_worked_by_hand_and_its_weight_has_no_gradient():
    logits = torch.tensor([[0.9, 0.1], [0.5, 0.5]]).log().requires_grad_()
    loss = guided_loss(logits, torch.tensor([0, 1]), PAIRS[:2], samples=2)
    weight = 1 / (1 + 0.5 * 0.34)
    assert loss.item() == pytest.approx(-weight * (math.log(0.9) + math.log(0.5)) / 2)
    loss.backward()
    plain = np.array([[-0.1, 0.1], [0.5, -0.5]]) / 2
    assert logits.grad.numpy() == pytest.approx(weight * plain, abs=1e-6)


def test_guided_loss_without_weight_is_cross_entropy_and_skips_the_unlabelled():
    rng = np.random.default_rng(0)
    logits, target = torch.tensor(rng.normal(size=(50, 4))), torch.tensor(rng.integers(-1, 4, 50))
    plain = torch.nn.functional.cross_entropy(logits, target, ignore_index=-1)
    assert guided_loss(logits, target, rng.random((50, 3)), alpha=0).item() == pytest.approx(plain)


def test_clouds_of_a_batch_are_not_each_others_neighbours():
    rng = np.random.default_rng(0)
    logits = torch.tensor(rng.normal(size=(2, 30, 3)) * [[[0.1]], [[9]]])
    target, xyz = torch.tensor(rng.integers(0, 3, (2, 30))), rng.random((2, 30, 3))
    apart = [guided_loss(logits[i], target[i], xyz[i]).item() for i in range(2)]
    assert guided_loss(logits, target, xyz).item() == pytest.approx(np.mean(apart))


def test_soft_iou_worked_by_hand():
    p = torch.tensor([[0.8, 0.1, 0.1], [0.4, 0.5, 0.1], [0.1, 0.1, 0.8]])
    loss = soft_iou_loss(p.log(), torch.tensor([0, 1, -1]))
    assert loss.item() == pytest.approx(1 - (0.8 / 1.4 + 0.5 / 1.1) / 2)
