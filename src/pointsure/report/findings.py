"""What one page is about: the summary of a job, or of both halves, in JSON's types."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pointsure.acceptance.conformity import MOST, deciding_mm
from pointsure.core.cloud import Cloud

Json = dict[str, Any]

ACCURACY_JOBS = ("assess", "validate", "distance")
LABEL_JOB, EVALUATION_JOB = "segment predict", "segment evaluate"
JUDGED = "judged_mm"
"""The page's own field: the measured distance, or else the bound."""
LISTED_REGIONS = 10

_LABEL_FIELDS = ("label", "confidence", "u_total", "u_aleatoric", "u_epistemic", "set_size")
_MOST_PROBABILITIES = 32


@dataclass(frozen=True)
class Findings:
    summaries: list[Json]
    """In the order of the work."""
    class_names: Mapping[int, str] = field(default_factory=dict)

    def of(self, *jobs: str) -> Json | None:
        return next((each for each in self.summaries if each["run"]["job"] in jobs), None)

    @property
    def accuracy(self) -> Json | None:
        return self.of(*ACCURACY_JOBS)

    @property
    def labels(self) -> Json | None:
        return self.of(LABEL_JOB)

    @property
    def frame(self) -> Json | None:
        """A stated frame comes before an assumed one: a file in between may have lost its units."""
        frames = [each["frame"] for each in self.summaries if "frame" in each]
        return min(reversed(frames), key=lambda frame: frame["assumed"], default=None)

    @property
    def tolerance_mm(self) -> float | None:
        return (self.accuracy and self.accuracy["run"]["settings"].get("tolerance_mm")) or None

    @property
    def trusted(self) -> bool:
        assessed = self.of("assess")
        return not assessed or assessed["applicability"]["share"] >= MOST

    @property
    def class_field(self) -> str | None:
        classes = self.accuracy and self.accuracy.get("classes")
        return "label" if self.labels else classes["field"] if classes else None

    def class_name(self, code: int | str) -> str:
        own = (self.of(LABEL_JOB, EVALUATION_JOB) or {}).get("class_names", {})
        return self.class_names.get(int(code)) or own.get(str(code)) or f"class {code}"

    @property
    def regions(self) -> list[Json]:
        """Those that the page lists, each with its ``kind`` and a ``tag`` such as R1."""
        accuracy, labels = self.accuracy or {}, self.labels or {}
        lists = {
            ("rescan", "R"): accuracy.get("regions", [])[:LISTED_REGIONS],
            ("unseen", "U"): (accuracy.get("overlap") or {}).get("unseen_regions", [])[:3],
            ("review", "D"): labels.get("regions", [])[:LISTED_REGIONS],
        }
        return [
            region | {"kind": kind, "tag": f"{letter}{number}"}
            for (kind, letter), regions in lists.items()
            for number, region in enumerate(regions, 1)
        ]

    @property
    def field_names(self) -> list[str]:
        """The fields that these jobs wrote. A cloud may hold others, from older runs."""
        names = []
        if accuracy := self.accuracy:
            job, reference = accuracy["run"]["job"], accuracy["reference"]
            if job == "validate":
                names += ["c2c_mm", "residual_mm", "abs_error_mm", "fold"]
            elif reference:
                signed = job == "distance" or reference["method"] != "c2c"
                names += ["c2c_mm", "unmatched", *["distance_mm"] * signed]
            if job != "distance":
                names += ["error_mm", "error_p95_mm", "applicable", *["loa"] * (job == "assess")]
            names += ["within_tolerance"] * bool(self.tolerance_mm)
        if labels := self.labels:
            names += _LABEL_FIELDS
            if labels["run"]["settings"]["probabilities"]:
                by_size = sorted(labels["classes"], key=lambda c: -labels["classes"][c]["points"])
                names += [f"p_{code}" for code in sorted(by_size[:_MOST_PROBABILITIES], key=int)]
        elif self.class_field:
            names.append(self.class_field)
        return names

    def with_judged(self, chunk: Cloud) -> Cloud:
        if not self.accuracy:
            return chunk
        judged_mm = deciding_mm(chunk.fields)
        return chunk.with_fields({JUDGED: judged_mm.astype(np.float32)})
