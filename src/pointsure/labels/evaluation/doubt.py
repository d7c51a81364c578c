"""How much to doubt a given label, from what a model says of it and of the labels round it.

A model's own mistakes lie scattered along borders. People's mistakes come as whole patches, or
as single labels that are plainly impossible.
"""

import numpy as np

from pointsure.labels.grid import Floats, Rows, Singles, cell_means, cells
from pointsure.labels.uncertainty.measures import sample_rows

PATCH_VOXELS, PATCH_CELLS = (4, 8), 12
"""A patch is this many cells, of each of these sizes."""
LONE_ODDS = 50
"""A label alone gets a doubt of one half if another class is this many times as likely."""

UNCLASSIFIED, UNCLASSIFIED_WEIGHT = (0, 1), 1 / 3
"""In LAS, these codes are what is left when nobody gave a class. Objects are often left in them,
so the models learn to suggest them too often."""


def class_weights(codes: Rows, label_field: str) -> Singles:
    """Return how much the models' probability of each class counts."""
    left_over = np.isin(codes, UNCLASSIFIED) & (label_field == "classification")
    return np.where(left_over, UNCLASSIFIED_WEIGHT, 1).astype(np.float32)


def rival_share(probabilities: Singles, given: Rows) -> Singles:
    """Return the chance of the likeliest other class, if it and the given one were all there is."""
    rows, others = np.arange(len(given)), probabilities.copy()
    others[rows, given] = 0
    return others.max(1) / (others.max(1) + probabilities[rows, given])


def label_doubt(xyz_m: Floats, given: Rows, rival: Singles, voxel_m: float) -> Floats:
    """Return the greater of each label's doubt as a part of a patch, and alone."""
    shares = [_patch_share(xyz_m, given, rival, side * voxel_m) for side in PATCH_VOXELS]
    alone = rival / (rival + LONE_ODDS * (1 - rival))
    return np.maximum(np.sqrt(rival * np.mean(shares, 0)), alone)


def _patch_share(xyz_m: Floats, given: Rows, rival: Singles, side_m: float) -> Floats:
    """Return the share of the points nearby that have the same label, and a rival to it."""
    cell, count = cells(xyz_m, side_m)
    near, share = sample_rows(cell_means(xyz_m, cell, count), PATCH_CELLS), np.empty(len(cell))
    points = np.bincount(cell)[near].sum(1)
    for code in np.unique(given):
        own = cell[rows := given == code]
        share[rows] = (np.bincount(own, rival[rows], count)[near].sum(1) / points)[own]
    return share
