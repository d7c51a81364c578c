"""Moving a scan into the frame of a reference."""

from pointsure.core.history import History
from pointsure.engine.inputs import CloudRecord, Input
from pointsure.engine.settings import Reading
from pointsure.formats.mesh.model import Mesh
from pointsure.formats.units import describe_frame
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.history import history_beside, recorded
from pointsure.jobs.common.pipeline import Pipeline
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run
from pointsure.jobs.options import RegisterOptions
from pointsure.registration.settings import RegistrationSettings
from pointsure.registration.step import find_pose, open_target, prepare_registration
from pointsure.summaries.alignment import RegisterSummary


@job(RegisterOptions)
def register(options: RegisterOptions) -> Result[RegisterSummary]:
    """Move a scan onto a reference cloud or mesh, from any heading and distance.

    The result's cloud has the reference's CRS and units, and ``summary.registration`` has the
    matrix and its uncertainty. A pose that is weak, has a rival or rests on one movable thing
    raises ``RegistrationError``.

    To choose between rivals, give a 4 x 4 ``initial_matrix`` in the clouds' own coordinates, or
    three or more ``picked_pairs`` as (n, 6) in metres, the scan's first. Both may be files.
    """
    scan, reference = (
        Input.of(options.scan, "The scan"),
        Input.of(options.reference, "The reference"),
    )
    with start_run(options, scan=scan, reference=reference) as run:
        source = recorded(scan.open(options.part(Reading)), history_beside(options.scan, run))
        target = open_target(reference, options.part(Reading))
        asked = prepare_registration(source, target, options.part(RegistrationSettings))
        pose = find_pose(asked)
        record = CloudRecord.of(target)
        moved = recorded(pose.to_reference_frame(source), History(registered_to=(record.points,)))

        pipeline = Pipeline(run, moved, options, [asked.plan])
        if earlier := pipeline.finished_before():
            return earlier
        with pipeline.load() as work:
            points = pipeline.write_points(work, [])
            summary = RegisterSummary(
                **pipeline.header(work),
                scan_frame=describe_frame(source.template),
                reference=record,
                triangles=len(target.triangles) if isinstance(target, Mesh) else None,
                registration=pose.record,
            )
            return pipeline.deliver(summary, points, pose.tables)
