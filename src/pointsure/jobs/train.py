"""Learning one error model from one or several pairs of scan and reference."""

from collections.abc import Sequence
from pathlib import Path

from pointsure.compare.settings import MatchSettings
from pointsure.core.errors import InputError
from pointsure.core.modelfile import replaceable
from pointsure.engine.settings import Tiling
from pointsure.engine.workspace import open_workspace
from pointsure.errormodel import training
from pointsure.errormodel.learners import choose_device
from pointsure.errormodel.sample import Sample, require_inputs
from pointsure.errormodel.settings import MIN_POINTS, ModelSettings
from pointsure.errormodel.trained import TrainedErrorModel
from pointsure.formats.units import describe_frame
from pointsure.jobs.pairs import draw_sample, list_pair, measure_pair, open_pair
from pointsure.jobs.reading import Reading
from pointsure.jobs.run import start_run
from pointsure.summaries.accuracy import PairRecord, TrainSummary
from pointsure.summaries.inputs import CloudRecord


def train(
    paths: Sequence[tuple[Path, Path]],
    output: Path,
    settings: ModelSettings,
    matching: MatchSettings,
    reading: Reading,
    tiling: Tiling,
) -> TrainSummary:
    """Each pair gives an equal part of the sample, whatever its size."""
    files = [list_pair([scan], [reference]) for scan, reference in paths]
    scans = [file for each in files for file in each["scan"]]
    references = [file for each in files for file in each["reference"]]
    with start_run("train", scan=scans, reference=references) as run:
        checksums = [each.sha256 for each in run.inputs[: len(scans)]]
        if twice := [s for s, c in zip(scans, checksums, strict=True) if checksums.count(c) > 1]:
            raise InputError(
                f"{twice[0]} is the scan of two pairs, so leaving one out would test nothing. "
                "Give it once, with its references in one folder."
            )
        draft = run.main_output(replaceable(output))
        settings = settings.on(choose_device(settings.device))
        pairs = [open_pair(each["scan"], each["reference"], matching, reading) for each in files]
        if len({pair.matching.method for pair in pairs}) > 1:
            raise InputError("Some references are meshes and some clouds. Give one kind only.")
        for pair in pairs:
            require_inputs(settings, pair.scan.template)
        matching, samples, records = pairs[0].matching, [], []
        size = max(settings.sample_size // len(pairs), 2 * MIN_POINTS)
        identity = run.identity(model=settings, matching=matching, reading=reading, pairs=files)
        with open_workspace(tiling, output, identity) as workspace:
            workspace.require_room([each for pair in pairs for each in pair.sources], None, {})
            while pairs:
                measured = measure_pair(workspace, pairs.pop(0), settings.input_fields)
                sample, reference = draw_sample(workspace, measured, settings, size)
                scan, counts = measured.pair.scan, (measured.matched, len(sample))
                frame = describe_frame(scan.template)
                records.append(PairRecord(CloudRecord.of(scan), frame, reference, *counts))
                samples.append(sample)
                del measured  # Frees this pair before the next is read.
        names = [record.scan.name for record in records]
        estimator, report = training.train(Sample.join(samples), settings, names)
        TrainedErrorModel(estimator, matching, report).save(draft)
        record = run.record(model=settings, matching=matching, reading=reading)
        return run.finish(
            TrainSummary(run=record, pairs=records, training=report, written=run.outputs.paths)
        )
