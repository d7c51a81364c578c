"""Running the paper's ablations on any labelled data."""

from dataclasses import asdict
from pathlib import Path
from typing import get_args

from pointsure.core.errors import InputError
from pointsure.formats.text.table import write_table
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run
from pointsure.jobs.options import SegmentAblateOptions
from pointsure.jobs.segment.data import LabelledFiles
from pointsure.labels.codes import read_codes
from pointsure.labels.evaluation import ablation
from pointsure.labels.sampler import require_torch
from pointsure.labels.settings import SegmenterSettings, Study, with_preset
from pointsure.labels.training.data import TrainingSet
from pointsure.summaries.labels import AblateSummary


@job(SegmentAblateOptions)
def segment_ablate(options: SegmentAblateOptions) -> Result[AblateSummary]:
    """Train and score each arm of the paper's ablation studies."""
    settings = with_preset(**options.given(SegmenterSettings))
    require_torch(options.device)
    data = LabelledFiles.find(options.clouds, options)
    tests = LabelledFiles.find_any(options.test, options)
    if not tests.items and options.split != "all" and data.is_benchmark(settings.preset):
        tests = data.part("test", "test", settings.preset)
    data = data.part(options.split, "train", settings.preset)
    if both := {file.resolve() for file in data.files} & {file.resolve() for file in tests.files}:
        raise InputError(f"{min(both)} is given for both training and testing. Give it once.")
    with start_run(options, labelled=data.files, test=tests.files) as run:
        draft = run.main_output(Path(options.output)) if options.output else None
        clouds = list(data.clouds(settings.label_field))
        train = TrainingSet.of(clouds, settings)
        if tests.items:
            test = list(tests.clouds(settings.label_field))
            scored_on = f"{len(test):,} test cloud(s)"
            for cloud in test:  # A fault here must not wait until the first model is trained.
                read_codes(cloud, settings)
        else:
            train, test, scored_on = ablation.hold_out_quarter(clouds, train)
        chosen = [study for study in get_args(Study) if study in (options.study or get_args(Study))]
        arms = ablation.ablate(
            train,
            test,
            chosen,
            seeds=options.seeds,
            corrupt=options.corrupt,
            device=options.device,
            same_clouds=not tests.items,
        )
        if draft:
            rows = [
                [arm.study, arm.name, name, score.mean, score.deviation]
                for arm in arms
                for name, score in arm.scores.items()
            ]
            write_table(draft, ["study", "arm", "score", "mean", "deviation"], rows)
        record = run.record(**asdict(train.settings), studies=chosen, units=options.units)
        summary = AblateSummary(
            run=record, seeds=options.seeds, corrupt=options.corrupt, scored_on=scored_on, arms=arms
        )
        return Result(run.finish(summary))
