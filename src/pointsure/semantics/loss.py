"""The uncertainty-guided cross-entropy: equation 4 of the NSA-MC dropout paper."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pointsure.errors import InputError, check_choice
from pointsure.semantics.settings import ALPHA, GUIDE_MEASURE, SAMPLES, Measure
from pointsure.semantics.uncertainty import MEASURES, checked_xyz, sample_rows, spread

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
        raise InputError(f"A target is past the last of {logits.shape[1]} classes. Count from 0.")

    clouds = xyz if xyz.ndim == 3 else xyz[None]
    own = spread(logits.detach().softmax(1).cpu().numpy(), measure).reshape(clouds.shape[:2])
    aleatoric = np.concatenate(
        [u[sample_rows(cloud, samples)].mean(1) for u, cloud in zip(own, clouds, strict=True)]
    )
    labelled = target >= 0
    losses = -logits.log_softmax(1).gather(1, target.clamp(min=0)[:, None])[:, 0]
    guided = losses / (1 + alpha * logits.new_tensor(aleatoric))
    return guided[labelled].sum() / labelled.sum().clamp(min=1)
