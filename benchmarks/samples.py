"""Measured samples of the real pairs, as the commands draw them."""

import warnings

import numpy as np

import pointsure
from benchmarks.common import pair
from pointsure.core.fields import MATCHED
from pointsure.evidence.model import sample as sampling
from pointsure.evidence.reference.measuring import measure
from pointsure.evidence.reference.references import CloudReference
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.geometry.index import PointIndex
from pointsure.geometry.patch import Patch
from pointsure.geometry.samples import share_for
from pointsure.geometry.tree import build_tree

warnings.filterwarnings("ignore", category=pointsure.PointsureWarning)


def read_pair(name):
    scan, reference = map(pointsure.read, pair(name))
    return scan, reference.xyz


def measured(scan, reference_m):
    """Return the scan as a measured patch, and which of its points are matched."""
    patch, surface = Patch.of(scan.xyz, scan.fields), PointIndex.of(build_tree(reference_m))
    patch.known.update(measure(CloudReference(surface), MatchSettings(method="c2c"), patch))
    return patch, patch.known["status"] == MATCHED


def sample_of(patch, settings):
    """The settings of the set ``cells`` must come from ``with_cells_for``."""
    size, matched = settings.sample_size, np.sum(patch.known["status"] == MATCHED)
    drawn = sampling.draw(settings, share_for(size, matched), patch)
    return sampling.TrainingSample.of(drawn)[:size]
