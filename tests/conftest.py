from types import SimpleNamespace

import pytest
from hypothesis import settings
from support import run_json

import pointsure
from pointsure.simulate.hall import Hall

# Seeded, and with no deadline: the first example may have to compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A simulated scan and a reference of half of it, assessed once. Tests only read these."""
    folder = tmp_path_factory.mktemp("site")
    names = {"scan": "scan.laz", "reference": "reference.laz", "model": "m.zip", "output": "o.laz"}
    site = SimpleNamespace(**{role: folder / name for role, name in names.items()})
    pointsure.write(Hall(0).scan(100_000), site.scan)
    pointsure.write(Hall(0).reference(400_000), site.reference)
    site.learning = ["--reference", site.reference, "--sample-points", 9000, "--tolerance-mm", 60]
    site.learning += ["--accuracy", "local"]  # The reference covers only half of the hall.
    site.summary = run_json(
        "assess", site.scan, *site.learning, "-o", site.output, "--save-model", site.model
    )
    return site
