from types import SimpleNamespace

import pytest
from hypothesis import settings
from support import run_json

import pointsure
from pointsure.simulate.hall import Hall

# Seeded, and with no deadline: the first example may have to compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

# One worker starts with the manual, which compiles most kernels, while the other reads formats,
# which needs none. The slow folders follow, so that both workers end together, on quick files.
_FIRST = ("test_docs.py", "formats", "labels", "reporting", "engine", "cli", "verdict", "evidence")
_LAST = ("geometry", "frozen", "simulate", "stats", "core")
_SHARING_FIXTURES = ("labels", "reporting", "app")
"""Each of these folders goes to one worker, so that its model or its site is made only once."""


def _folder(nodeid):
    return nodeid.partition("::")[0].removeprefix("tests/").partition("/")[0]


def pytest_collection_modifyitems(items):
    ranks = {name: n - len(_FIRST) for n, name in enumerate(_FIRST)}
    ranks |= {name: n + 1 for n, name in enumerate(_LAST)}
    items.sort(key=lambda item: ranks.get(_folder(item.nodeid), 0))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    from xdist.scheduler import LoadFileScheduling

    class Scheduling(LoadFileScheduling):
        def _split_scope(self, nodeid):
            folder = _folder(nodeid)
            return folder if folder in _SHARING_FIXTURES else super()._split_scope(nodeid)

    config.option.loadscopereorder = False  # It would put the files with the most tests first.
    return Scheduling(config, log)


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
