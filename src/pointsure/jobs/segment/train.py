"""Training a segmenter on labelled files."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pointsure.core.cloud import Cloud
from pointsure.core.modelfile import replaceable
from pointsure.core.notices import tell
from pointsure.jobs.common.run import start_run
from pointsure.jobs.segment.data import LabelledFiles
from pointsure.labels.codes import without_withheld
from pointsure.labels.model import LabelModel
from pointsure.labels.nets.sampler import require_torch
from pointsure.labels.settings import Device, SegmenterSettings, Split, with_preset
from pointsure.labels.training.data import TrainingSet
from pointsure.summaries.labels import SegmentTrainSummary


def train(
    paths: list[Path],
    output: Path,
    *,
    class_names: dict[int, str] | None = None,
    split: Split | None = None,
    device: Device = "auto",
    units: str | None = None,
    columns: str | None = None,
    **options: Any,
) -> SegmentTrainSummary:
    """Train and save a model. The other ``options`` are the settings of a ``Segmenter``."""
    settings = with_preset(**options)
    require_torch(device)
    data = LabelledFiles.find(paths, units, columns).part(split, "train", settings.preset)
    with start_run("segment train", labelled=data.files) as run:
        draft = run.main_output(replaceable(output))
        checkpoint = output.with_name(output.name + ".checkpoint")
        model = fit_clouds(data.clouds(settings.label_field), settings, device, checkpoint)
        names = data.class_names | (class_names or {})
        model = replace(model, class_names={c: n for c, n in names.items() if c in model.classes})
        model.save(draft)
        summary = SegmentTrainSummary(
            run=run.record(**asdict(model.settings), units=units),
            model=output,
            class_names=model.class_names,
            training=model.training,
        )
        return run.finish(summary)


def fit_clouds(
    clouds: Iterable[Cloud], settings: SegmenterSettings, device: Device, checkpoint: Path | None
) -> LabelModel:
    from pointsure.labels.training.fitting import fit  # It loads PyTorch.

    data = TrainingSet.of([without_withheld(cloud) for cloud in clouds], settings)
    try:
        return fit(data, device, checkpoint)
    except KeyboardInterrupt:
        if checkpoint and checkpoint.exists():
            tell(f"Training so far is kept in {checkpoint}. Repeat the command to resume.")
        raise
