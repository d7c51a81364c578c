"""Measured samples of the real pairs, as the commands draw them."""

import warnings

import numpy as np

import pointsure
from benchmarks.common import pair
from pointsure.compare.matching import MATCHED
from pointsure.compare.measuring import measure
from pointsure.compare.references import CloudReference
from pointsure.compare.settings import MatchSettings
from pointsure.errormodel import sample as sampling
from pointsure.spatial.index import PointIndex
from pointsure.spatial.patch import Patch
from pointsure.spatial.tree import build_tree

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
    size, matched = settings.sample_size, np.sum(patch.known["status"] == MATCHED)
    drawn = sampling.draw(settings, sampling.share_for(size, matched), patch)
    return sampling.Sample.of(drawn)[:size]
