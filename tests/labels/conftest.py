"""One small model, trained once on a simulated hall, serves most tests."""

import numpy as np
import pytest

import pointsure
from pointsure.core.threads import use_threads
from pointsure.labels.training import calibrating
from pointsure.simulate.hall import Hall

CODES = {1: 2, 2: 6, 3: 17, 4: 64, 5: 65, 6: 100, 7: 200}
"""Codes with gaps, and past 31, in place of the simulator's."""


def _hall(seed, points):
    cloud = Hall(seed).scan(points)
    codes = cloud.fields["classification"].copy()
    for own, code in CODES.items():
        codes[cloud.fields["classification"] == own] = code
    cloud.fields = {"intensity": cloud.fields["intensity"], "classification": codes}
    cloud.xyz = np.add(cloud.xyz, (500_000, 5_400_000, 300)).round(3)
    return cloud


@pytest.fixture(autouse=True)
def one_thread():
    with use_threads(1):
        yield


@pytest.fixture
def all_placings():
    """A test that judges the novelty of a model that it trains asks for this."""


@pytest.fixture(autouse=True)
def few_placings(request, monkeypatch):
    """Describing a dozen placings of its cloud, for novelty alone, is half of a short training."""
    if "all_placings" not in request.fixturenames:
        monkeypatch.setattr(calibrating, "_PLACINGS", 2)


@pytest.fixture(scope="session")
def taught():
    return _hall(0, 20_000)


@pytest.fixture(scope="session")
def unseen():
    return _hall(1, 20_000)


@pytest.fixture(scope="session")
def small():
    return _hall(2, 3_000)


@pytest.fixture(scope="session")
def model(taught):
    with use_threads(1):
        return pointsure.Segmenter(steps=120, width=24, batch_size=1).fit(taught)


@pytest.fixture(scope="session")
def files(tmp_path_factory, model, unseen, small):
    folder = tmp_path_factory.mktemp("segment")
    model.save(folder / "hall.model")
    pointsure.write(unseen, folder / "unseen.laz")
    pointsure.write(small, folder / "small.laz")
    return folder
