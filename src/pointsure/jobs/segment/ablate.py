"""Running the paper's ablations on any labelled data."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from pointsure.core.errors import InputError
from pointsure.formats.text.table import write_table
from pointsure.jobs.common.run import start_run
from pointsure.jobs.segment.data import LabelledFiles
from pointsure.labels.codes import read_codes
from pointsure.labels.evaluation import ablation
from pointsure.labels.sampler import require_torch
from pointsure.labels.settings import Device, Split, Study, with_preset
from pointsure.labels.training.data import TrainingSet
from pointsure.summaries.labels import AblateSummary


def ablate(
    paths: list[Path],
    output: Path | None = None,
    *,
    test_paths: list[Path] | None = None,
    studies: list[Study] | None = None,
    seeds: int = 1,
    corrupt: float = 0.0,
    split: Split | None = None,
    device: Device = "auto",
    units: str | None = None,
    columns: str | None = None,
    **options: Any,
) -> AblateSummary:
    """Train and score each arm. The other ``options`` are the settings of a ``Segmenter``."""
    settings = with_preset(**options)
    require_torch(device)
    data = LabelledFiles.find(paths, units, columns)
    tests = LabelledFiles.find(test_paths, units, columns) if test_paths else LabelledFiles([])
    if not test_paths and split != "all" and data.is_benchmark(settings.preset):
        tests = data.part("test", "test", settings.preset)
    data = data.part(split, "train", settings.preset)
    if both := {file.resolve() for file in data.files} & {file.resolve() for file in tests.files}:
        raise InputError(f"{min(both)} is given for both training and testing. Give it once.")
    with start_run("segment ablate", labelled=data.files, test=tests.files) as run:
        draft = output and run.main_output(output)
        clouds = list(data.clouds(settings.label_field))
        train = TrainingSet.of(clouds, settings)
        if tests.items:
            test = list(tests.clouds(settings.label_field))
            scored_on = f"{len(test):,} test cloud(s)"
            for cloud in test:  # A fault here must not wait until the first model is trained.
                read_codes(cloud, settings)
        else:
            train, test, scored_on = ablation.hold_out_quarter(clouds, train)
        chosen = [study for study in get_args(Study) if study in (studies or get_args(Study))]
        arms = ablation.ablate(
            train,
            test,
            chosen,
            seeds=seeds,
            corrupt=corrupt,
            device=device,
            same_clouds=not tests.items,
        )
        if draft:
            rows = [
                [arm.study, arm.name, name, score.mean, score.deviation]
                for arm in arms
                for name, score in arm.scores.items()
            ]
            write_table(draft, ["study", "arm", "score", "mean", "deviation"], rows)
        record = run.record(**asdict(train.settings), studies=chosen, units=units)
        return run.finish(
            AblateSummary(run=record, seeds=seeds, corrupt=corrupt, scored_on=scored_on, arms=arms)
        )
