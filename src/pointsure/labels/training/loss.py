"""Losses: the uncertainty-guided cross-entropy (the paper's equation 4), and a soft IoU."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pointsure.core.errors import InputError, check_choice
from pointsure.labels.averages import sample_rows
from pointsure.labels.settings import ALPHA, GUIDE_MEASURE, SAMPLES, Measure
from pointsure.labels.uncertainty.measures import MEASURES, checked_xyz, spread

if TYPE_CHECKING:
    from torch import Tensor


def guided_loss(
    logits: "Tensor",
    target: "Tensor",
    xyz_m: ArrayLike,
    *,
    alpha: float = ALPHA,
    samples: int = SAMPLES,
    measure: Measure = GUIDE_MEASURE,
) -> "Tensor":
    """Return the mean over points of ``cross-entropy / (1 + alpha * aleatoric uncertainty)``.

    ``logits`` is (n, classes), ``target`` (n,) and ``xyz_m`` (n, 3); or each has a leading batch
    axis, and neighbours are found within each cloud. A negative target marks a point with no
    label. No gradient flows through the uncertainty, or the network would learn to be unsure.
    """
    check_choice("measure", measure, MEASURES)
    if not (hasattr(logits, "detach") and hasattr(target, "detach")):
        raise InputError("logits and target must be tensors. Pass torch.as_tensor(target).")
    if logits.ndim not in (2, 3) or logits.shape[:-1] != target.shape:
        raise InputError(
            f"logits has shape {tuple(logits.shape)} and target {tuple(target.shape)}; "
            "pass (n, classes) and (n,), or (batch, n, classes) and (batch, n)."
        )
    if not alpha >= 0:
        raise InputError(f"alpha is {alpha}; give 0 or more.")
    xyz = checked_xyz(xyz_m, (*target.shape, 3))
    logits, target = logits.float().flatten(0, -2), target.flatten().long()
    if (target >= logits.shape[1]).any():
        raise InputError(f"A target is too large for {logits.shape[1]} classes. Count from 0.")

    clouds = xyz if xyz.ndim == 3 else xyz[None]
    own = spread(logits.detach().softmax(1).cpu().numpy(), measure).reshape(clouds.shape[:2])
    aleatoric = np.concatenate(
        [u[sample_rows(cloud, samples)].mean(1) for u, cloud in zip(own, clouds, strict=True)]
    )
    labelled = target >= 0
    losses = -logits.log_softmax(1).gather(1, target.clamp(min=0)[:, None])[:, 0]
    guided = losses / (1 + alpha * logits.new_tensor(aleatoric))
    return guided[labelled].sum() / labelled.sum().clamp(min=1)


def soft_iou_loss(logits: "Tensor", target: "Tensor") -> "Tensor":
    """Return 1 minus the mean IoU of the classes present, with probabilities in place of labels.

    Cross-entropy weighs points. This weighs classes, so small ones get their share of the effort.
    """
    labelled = target >= 0
    p, target = logits[labelled].float().softmax(1), target[labelled]
    sizes = target.bincount(minlength=p.shape[1])
    shared = p.new_zeros(p.shape[1]).index_add(0, target, p.gather(1, target[:, None])[:, 0])
    present = sizes > 0
    return 1 - (shared[present] / (p.sum(0) + sizes - shared)[present]).mean()
