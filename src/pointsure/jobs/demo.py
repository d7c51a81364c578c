"""A whole job on a simulated hall, where the true error is known."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from pointsure.core.notices import stage
from pointsure.core.outputs import Outputs
from pointsure.formats.files import write
from pointsure.jobs.adjust import adjust
from pointsure.jobs.assess import assess
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.result import Result
from pointsure.jobs.options import DemoOptions
from pointsure.jobs.report import report
from pointsure.simulate.hall import Hall
from pointsure.simulate.scene import CLASS_NAMES
from pointsure.simulate.survey import SURVEY_ERROR_MM, survey
from pointsure.summaries.accuracy import DEMO_NOTE, DemoSummary, DriftDemo

_SCAN_POINTS, _REFERENCE_POINTS, _SAMPLE_POINTS = 400_000, 2_000_000, 30_000
_TOLERANCE_MM, _DRIFT_MM = 30.0, 30.0
_TAUGHT_POINTS, _STEPS, _VOXEL_M = 100_000, 60, 0.15


@job(DemoOptions)
def demo(options: DemoOptions) -> Result[DemoSummary]:
    """Simulate a scanned hall, assess it and write its report, all in the folder ``output``."""
    folder, seed = Path(options.output), options.seed
    scan, reference, output, page = (
        folder / name
        for name in ("simulated-scan.laz", "simulated-reference.laz", "assessed.laz", "report.html")
    )
    points = folder / "simulated-check-points.csv"
    with Outputs() as outputs, stage("Simulating a hall"):
        outputs.add_folder(folder)
        hall = Hall(seed)
        write(hall.scan(_SCAN_POINTS), scan)
        write(hall.reference(_REFERENCE_POINTS), reference)
        # The reference covers one half. Only a survey can say where the other half stands.
        rows = (f"CP{n},{x:.4f},{y:.4f},{z:.4f}" for n, (x, y, z) in enumerate(survey(hall), 1))
        outputs.add(points).write_text("\n".join(["id,x,y,z", *rows, ""]))
    if labelled := find_spec("torch") is not None:
        scan = _label(scan, seed)
    result = assess(
        scan,
        reference=reference,
        check_points=points,
        survey_error_mm=(SURVEY_ERROR_MM, SURVEY_ERROR_MM),
        tolerance_mm=_TOLERANCE_MM,
        output=output,
        save_model=folder / "error-model.zip",
        sample_points=_SAMPLE_POINTS,
        class_field="label" if labelled else None,
        class_names=CLASS_NAMES,
        seed=seed,
        device="cpu",
    )
    report(
        output,
        output=page,
        title="Simulated industrial hall",
        note=DEMO_NOTE,
        class_names=CLASS_NAMES,
    )

    summary, fields = result.summary, result.cloud.fields
    covered = (fields["true_error_mm"] <= fields["error_p95_mm"])[np.isnan(fields["c2c_mm"])]
    right = float(np.mean(fields["label"] == fields["classification"])) if labelled else None
    shown = DemoSummary(
        **vars(summary),
        true_coverage=float(covered.mean()),
        label_accuracy=right,
        drift=_mend_drift(hall, folder),
        report=page,
    )
    return Result(shown, result._points, result._tables)


def _mend_drift(hall: Hall, folder: Path) -> DriftDemo:
    """Scan the hall again with drift, and find and mend it with no reference."""
    scan, output = folder / "drifted-scan.laz", folder / "drifted-assessed.laz"
    write(drifted := hall.scan(_SCAN_POINTS, drift_mm=_DRIFT_MM), scan)
    summary = assess(scan, tolerance_mm=_TOLERANCE_MM, output=output).summary
    page = folder / "drift-report.html"
    report(
        output,
        output=page,
        title="Simulated hall with drift",
        note=DEMO_NOTE,
        class_names=CLASS_NAMES,
    )
    mended = adjust(scan, output=folder / "adjusted.laz").cloud
    true_m = hall.scan(_SCAN_POINTS, drift_mm=0).xyz
    before_mm, after_mm = (
        1000 * float(np.sqrt(np.mean(np.sum((cloud.xyz - true_m) ** 2, axis=1))))
        for cloud in (drifted, mended)
    )
    assert summary.passes and summary.verdict
    return DriftDemo(summary.passes.drift_rms_mm, summary.verdict.result, before_mm, after_mm, page)


def _label(scan: Path, seed: int) -> Path:
    """Learn the classes in another hall, and label this one."""
    from pointsure.jobs.segment.predict import segment_predict
    from pointsure.jobs.segment.segmenter import Segmenter

    model_path, output = scan.with_name("segmenter.zip"), scan.with_name("labelled.laz")
    other = Hall(seed + 1).scan(_TAUGHT_POINTS)
    model = Segmenter(steps=_STEPS, batch_size=1, voxel_m=_VOXEL_M, seed=seed, device="cpu")
    model.fit(other)
    model.class_names = dict(CLASS_NAMES)
    model.save(model_path)
    segment_predict(scan, model_path, output=output, seed=seed, device="cpu")
    return output
