"""Training a segmenter on labelled files."""

from dataclasses import asdict
from pathlib import Path

from pointsure.core.modelfile import replaceable
from pointsure.core.notices import tell
from pointsure.jobs.run import start_run
from pointsure.jobs.segment.data import LabelledFiles
from pointsure.labels.model import require_torch
from pointsure.labels.segmenter import Segmenter
from pointsure.labels.settings import Device, SegmenterSettings, Split
from pointsure.summaries.labels import SegmentTrainSummary


def train(
    paths: list[Path],
    output: Path,
    settings: SegmenterSettings,
    *,
    class_names: dict[int, str] | None = None,
    split: Split | None = None,
    device: Device = "auto",
    units: str | None = None,
    columns: str | None = None,
) -> SegmentTrainSummary:
    require_torch(device)
    data = LabelledFiles.find(paths, units, columns).part(split, "train", settings.preset)
    with start_run("segment train", labelled=data.files) as run:
        draft = run.main_output(replaceable(output))
        model = Segmenter(device=device, **asdict(settings))
        checkpoint = output.with_name(output.name + ".checkpoint")
        try:
            model.fit(data.clouds(settings.label_field), checkpoint=checkpoint)
        except KeyboardInterrupt:
            if checkpoint.exists():
                tell(f"Training so far is kept in {checkpoint}. Repeat the command to resume.")
            raise
        names = data.class_names | (class_names or {})
        model.class_names = {c: n for c, n in names.items() if c in model.classes_}
        model.save(draft)
        summary = SegmentTrainSummary(
            run=run.record(**asdict(model.settings_), units=units),
            model=output,
            class_names=dict(model.class_names),
            training=model.training_,
        )
        return run.finish(summary)
