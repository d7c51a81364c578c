from contextlib import nullcontext
from types import SimpleNamespace

import numba
import pytest

from pointsure.cli import precompile
from pointsure.core.threads import use_threads
from pointsure.evidence.model.applicability import _nearest
from pointsure.evidence.model.trees.kernel import _sweep
from pointsure.geometry._kernels.features.shape import describe, describe_fixed


def test_it_compiles_the_very_kernels_that_a_job_uses(site):
    kernels = describe_fixed, describe, _sweep, _nearest
    before = [list(kernel.signatures) for kernel in kernels]
    precompile.compile_kernels()
    assert all(before) and [kernel.signatures for kernel in kernels] == before


@pytest.mark.parametrize(("wanted", "threads", "count"), [(1, 2, 1), (1, 1, 0), (0, 2, 0)])
def test_one_process_is_started_and_none_outlives_the_job(monkeypatch, wanted, threads, count):
    events = []

    def start(*_, **__):
        events.append("started")
        return nullcontext(SimpleNamespace(kill=lambda: events.append("killed")))

    monkeypatch.setattr(precompile, "_started", False)
    monkeypatch.setattr(precompile.subprocess, "Popen", start)
    with use_threads(threads), precompile.compiling_ahead(wanted):
        assert not events
        for _ in range(2):
            numba.njit(lambda: 1)()
    assert events == ["started", "killed"] * count
