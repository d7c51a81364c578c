"""Importing this does once what every run would otherwise begin with. Runs are forked from it."""

import gc
from contextlib import suppress
from importlib import import_module

from pointsure.reporting.page import load_templates

_MAIN_JOBS = ("assess", "adjust", "clean", "change", "coverage", "measure", "register")

import_module("pointsure.app.showing")
for _job in _MAIN_JOBS:
    import_module(f"pointsure.jobs.{_job}")
load_templates()
with suppress(ImportError, AttributeError):  # It only saves time, and is no promise of Numba's.
    import_module("numba.core.registry").cpu_target.target_context.refresh()
gc.freeze()
