"""Keeping the points that are good enough to model from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.acceptance.conformity import deciding_mm
from pointsure.core.classes import ClassField
from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, check_positive
from pointsure.core.notices import stage, warn
from pointsure.core.threads import prefetch
from pointsure.formats.files import check_output, list_clouds, open_cloud, open_writer
from pointsure.jobs.common.options import Reading
from pointsure.jobs.common.run import start_run
from pointsure.summaries.files import FilterSummary
from pointsure.summaries.inputs import CloudRecord

_CHUNK_POINTS = 500_000


@dataclass(frozen=True, kw_only=True)
class Rules:
    """A point is kept if it meets all those that are given."""

    tolerance_mm: float | None = None
    min_confidence: float | None = None
    classes: tuple[int, ...] = ()
    class_field: str | None = None
    invert: bool = False

    def __post_init__(self) -> None:
        if self.tolerance_mm is None and self.min_confidence is None and not self.classes:
            raise InputError("Say what to keep: --tolerance-mm, --min-confidence or --classes.")
        if self.tolerance_mm is not None:
            check_positive("tolerance_mm", self.tolerance_mm)
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise InputError(f"--min-confidence is {self.min_confidence}; give 0 to 1, as in 0.9.")


def filter_points(
    paths: Sequence[Path], output: Path, rules: Rules, reading: Reading
) -> FilterSummary:
    files = list_clouds(paths)
    with start_run("filter", cloud=files) as run:
        draft = run.main_output(output)
        source = open_cloud(files, units=reading.units, columns=reading.columns)
        class_field = ClassField(source.template, rules.class_field)
        _check_fields(source.template, rules)
        check_output(output, source, {})
        kept, estimated, failing = 0, 0, Counter[str]()
        with (
            stage("Filtering", source.point_count) as advance,
            open_writer(draft, source, {}) as writer,
        ):
            for chunk in prefetch(source.chunks(_CHUNK_POINTS)):
                faults = _faults(chunk, rules, class_field)
                failing.update({cause: int(rows.sum()) for cause, rows in faults.items()})
                chosen = chunk.select(np.any(list(faults.values()), axis=0) == rules.invert)
                kept += len(chosen)
                if rules.tolerance_mm is not None:
                    estimated += len(chosen) - int(
                        np.isfinite(chosen.fields.get("c2c_mm", ())).sum()
                    )
                writer.write(chosen)
                advance(len(chunk))
        if not kept:
            warn(f"No point of {source.name} is kept, so {output} is empty.")
        summary = FilterSummary(
            run=run.record(**vars(rules), reading=reading),
            cloud=CloudRecord.of(source),
            kept=kept,
            kept_by_estimate=estimated * ("error_p95_mm" in source.template.fields),
            failing=dict(failing),
            class_field=class_field.name if rules.classes else None,
            written=run.outputs.paths,
        )
        return run.finish(summary)


def _check_fields(cloud: Cloud, rules: Rules) -> None:
    """Refuse a rule whose field the cloud lacks."""
    class_fields = [rules.class_field] if rules.class_field else ["label", "classification"]
    for given, option, names, remedy in [
        (rules.tolerance_mm, "--tolerance-mm", ["c2c_mm", "error_p95_mm"], "assess"),
        (rules.min_confidence, "--min-confidence", ["confidence"], "segment predict"),
        (rules.classes or None, "--classes", class_fields, "segment predict"),
    ]:
        if given is not None and not cloud.fields.keys() & names:
            raise InputError(
                f"{cloud.name} has no {' or '.join(names)} field, which {option} needs. "
                f"Run `pointsure {remedy}` on it first."
            )


def _faults(chunk: Cloud, rules: Rules, class_field: ClassField) -> dict[str, NDArray[np.bool_]]:
    faults = {}
    if rules.tolerance_mm is not None:
        sizes_mm = deciding_mm(chunk.fields)
        faults["over_tolerance"] = sizes_mm > np.float32(rules.tolerance_mm)
        faults["accuracy_unknown"] = np.isnan(sizes_mm)
    if rules.min_confidence is not None:
        if (chunk.fields["confidence"] > 1).any():
            raise InputError(
                f"The confidence field of {chunk.name} runs past 1, so it is not pointsure's. "
                "Run `pointsure segment predict` on it first."
            )
        faults["doubtful_label"] = ~(chunk.fields["confidence"] >= rules.min_confidence)
    if rules.classes:
        faults["other_class"] = ~np.isin(class_field.codes(chunk), rules.classes)
    return faults
