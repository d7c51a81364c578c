"""Keeping the labels out of a network's inputs, where they would score 100% and teach nothing."""

from collections.abc import Sequence

import numpy as np

from pointsure.core.cloud import Cloud
from pointsure.labels.channels import fields_of
from pointsure.labels.codes import NO_LABEL
from pointsure.labels.grid import Floats, Rows

ALIKE = 0.9
"""A copy need only be this alike, since labels are often corrected after they were copied."""
_SAMPLE = 5000


def holds_labels(
    name: str, clouds: Sequence[Cloud], codes: Sequence[Rows], label_field: str
) -> bool:
    """Say whether an input is read from the label field, or from a copy of it in any coding."""
    samples = []
    for cloud, own in zip(clouds, codes, strict=True):
        fields = fields_of(cloud, name)
        if label_field in fields:
            return True
        if fields:
            rows = _thinned(np.flatnonzero(own != NO_LABEL))
            samples.append(np.column_stack([own[rows], *(cloud.fields[f][rows] for f in fields)]))
    if len(samples) > 1:  # Each file may hold just one class.
        samples.append(_thinned(np.concatenate(samples)))
    return any(_has_copy(np.nan_to_num(sample)) for sample in samples)


def _thinned(rows: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(rows)[:_SAMPLE]


def _has_copy(sample: Floats) -> bool:
    """Compare the first column with each other one, and with all together, as in a palette."""
    parts = [*sample.T, sample[:, 1:]]
    label, *others = (np.unique(part, axis=0, return_inverse=True)[1].ravel() for part in parts)
    return any(_predicts(label, other) and _predicts(other, label) for other in others)


def _predicts(known: Rows, wanted: Rows) -> bool:
    """Say whether ``known`` removes nearly all wrong guesses (Goodman and Kruskal's lambda)."""
    pairs, counts = np.unique(known * len(known) + wanted, return_counts=True)
    commonest = np.zeros(len(known), np.int64)
    np.maximum.at(commonest, pairs // len(known), counts)
    # A value that is seen only once predicts nothing.
    wrong = len(known) - commonest[commonest > 1].sum()
    return wrong < (1 - ALIKE) * (len(known) - np.bincount(wanted).max())
