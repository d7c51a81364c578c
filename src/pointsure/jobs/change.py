"""What moved between two epochs, and whether that can be told from their error."""

from pathlib import Path
from typing import Any

from pointsure.changes.settings import ChangeSettings, Lod
from pointsure.core.errors import InputError
from pointsure.evidence.model.trained import TrainedErrorModel
from pointsure.jobs.common.inputs import CloudLike, Input
from pointsure.jobs.common.options import Options
from pointsure.jobs.common.pipeline import run_steps
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import MaybePath, start_run
from pointsure.jobs.error_model import ErrorModel
from pointsure.jobs.steps.change import MeasureChange
from pointsure.jobs.steps.registration import start_files, take_settings
from pointsure.summaries.change import ChangeSummary


def change(
    before: CloudLike,
    after: CloudLike,
    *,
    core_points: CloudLike | None = None,
    lod: Lod = ChangeSettings.lod,
    stable: CloudLike | None = None,
    register: bool = False,
    model: MaybePath | ErrorModel = None,
    normal_radius_m: float | None = None,
    cylinder_radius_m: float | None = None,
    max_depth_m: float | None = None,
    registration_error_mm: float | None = None,
    output: MaybePath = None,
    report: MaybePath = None,
    threads: int | None = None,
    **options: Any,
) -> Result[ChangeSummary]:
    """Measure the movement from ``before`` to ``after`` along the normal, at each core point.

    It takes clouds as ``assess`` does. The result's cloud is the ``core_points``, or else
    ``after``, with ``change_mm``, ``lod95_mm`` and ``significant``. ``stable`` is a cloud of ground
    that did not move. With ``register``, ``before`` is first brought into the frame of ``after``.
    Lengths that are not given are chosen from the data. The other ``options``
    are those of ``pointsure change``, as in ``tile_points=1_000_000``.
    """
    given = {
        "before": Input.of(before, "The earlier cloud"),
        "after": Input.of(after, "The later cloud"),
        "core_points": Input.of(core_points, "The core points"),
        "stable": Input.of(stable, "The stable ground"),
    }
    registering = take_settings(register, options)
    shared = Options.of(options)
    settings = ChangeSettings(
        lod=lod,
        normal_radius_m=normal_radius_m,
        cylinder_radius_m=cylinder_radius_m,
        max_depth_m=max_depth_m,
        registration_error_mm=registration_error_mm,
    )
    if lod == "m3c2" and (model is not None or (given["stable"] and not register)):
        unused = "--stable" if model is None else "--model"
        raise InputError(f"--lod m3c2 learns nothing, so {unused} has no use. Leave one out.")
    stored = [] if model is None or isinstance(model, ErrorModel) else [Path(model)]
    with start_run("change", threads, **given, **start_files(registering), model=stored) as run:
        trained = model._fitted() if isinstance(model, ErrorModel) else None
        trained = TrainedErrorModel.load(stored[0]) if stored else trained
        earlier, later = (given[role].open(shared.reading) for role in ("before", "after"))
        core, ground = (
            given[role].open(shared.reading) if given[role] else None
            for role in ("core_points", "stable")
        )
        steps = [MeasureChange(earlier, later, core, ground, settings, trained, registering)]
        return run_steps(
            run, core or later, steps, ChangeSummary, shared, output=output, report=report
        )
