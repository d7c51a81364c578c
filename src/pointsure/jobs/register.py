"""Moving a scan into the frame of a reference."""

from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from pointsure.core.history import History
from pointsure.formats.mesh.model import Mesh
from pointsure.formats.units import describe_frame
from pointsure.jobs.common.history import history_beside, recorded
from pointsure.jobs.common.inputs import CloudLike, Input
from pointsure.jobs.common.options import Options
from pointsure.jobs.common.pipeline import run_steps
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import MaybePath, start_run
from pointsure.jobs.steps.registration import Register, start_files
from pointsure.registration.record import RegistrationSettings
from pointsure.summaries.alignment import RegisterSummary
from pointsure.summaries.inputs import CloudRecord


def register(
    scan: CloudLike,
    reference: CloudLike,
    *,
    initial_matrix: MaybePath | ArrayLike = None,
    picked_pairs: MaybePath | ArrayLike = None,
    scale_factor: float = 1.0,
    seed: int = 0,
    output: MaybePath = None,
    report: MaybePath = None,
    threads: int | None = None,
    **options: Any,
) -> Result[RegisterSummary]:
    """Move a scan onto a reference cloud or mesh, from any heading and distance.

    The result's cloud has the reference's CRS and units, and ``summary.registration`` has the
    matrix and its uncertainty. A pose that is weak or has a rival raises ``RegistrationError``.
    To choose between rivals, give a 4 x 4 ``initial_matrix`` in the clouds' own coordinates, or
    three or more ``picked_pairs`` as (n, 6) in metres, the scan's first. Both may be files.
    """
    given, reference = Input.of(scan, "The scan"), Input.of(reference, "The reference")
    settings = Options.of(options)
    asked = RegistrationSettings(
        initial_matrix=initial_matrix,
        picked_pairs=picked_pairs,
        scale_factor=scale_factor,
        seed=seed,
    )
    starts = start_files(asked)
    with start_run("register", threads, scan=given, reference=reference, **starts) as run:
        source = recorded(given.open(settings.reading), history_beside(scan, run))
        step = Register(source, reference, settings.reading, asked)
        if isinstance(fixed := step.reference, Mesh):
            record, triangles = (
                CloudRecord(step.frame.name, len(step.frame), {}),
                len(fixed.triangles),
            )
        else:
            record, triangles = CloudRecord.of(fixed), None
        own_frame = describe_frame(source.template)
        summarise = partial(
            RegisterSummary, scan_frame=own_frame, reference=record, triangles=triangles
        )
        moved = recorded(step.to_reference_frame(source), History(registered_to=(record.points,)))
        return run_steps(run, moved, [step], summarise, settings, output=output, report=report)
