"""Filling ``classification`` from the labels, but for the classes to keep and the doubtful."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Integers
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import InputError, option
from pointsure.core.notices import warn
from pointsure.core.tally import Tally
from pointsure.labels.codes import code_type, field_list
from pointsure.labels.settings import PredictSettings


@dataclass(frozen=True)
class Classified:
    """Where the points' ``classification`` came from. Each point counts once."""

    labelled_points: int
    kept_classes: list[int]
    kept_points: int
    doubtful_class: int | None
    doubtful_points: int


class Classifier(Tally):
    summed = ("_kept", "_doubtful", "_points")

    def __init__(self, template: Cloud, codes: Integers, asked: PredictSettings) -> None:
        if code_type(codes) is not np.uint8:
            raise InputError(
                f"The model's codes run from {codes[0]} to {codes[-1]}, but "
                f"classification holds 0 to 255. Leave out {option('classify')}, and use the label "
                "field."
            )
        if asked.keep_classes and "classification" not in template.fields:
            raise InputError(
                f"{template.name} has no classification (found: {field_list(template)}), so it "
                f"has no classes to keep. Leave out {option('keep_classes')}."
            )
        self.largest_class = max(int(codes[-1]), asked.doubtful_class or 0, *asked.keep_classes)
        self._name, self._asked = template.name, asked
        self._kept, self._doubtful, self._points = dict.fromkeys(asked.keep_classes, 0), 0, 0

    def classification(self, chunk: Cloud, found: Fields) -> NDArray[np.uint8]:
        """Return a chunk's codes. A class that is kept stays, however doubtful its label is."""
        codes, doubtful = found["label"].copy(), np.zeros(len(chunk), bool)
        if self._asked.doubtful_class is not None:
            doubtful = found["confidence"] < self._asked.doubtful_below
            codes[doubtful] = self._asked.doubtful_class
        for code in self._kept:
            kept = chunk.fields["classification"] == code
            codes[kept], doubtful[kept] = code, False
            self._kept[code] += int(kept.sum())
        self._doubtful += int(doubtful.sum())
        self._points += len(chunk)
        return codes

    def record(self) -> Classified:
        if absent := [str(code) for code, points in self._kept.items() if not points]:
            warn(
                f"{option('keep_classes')} names {', '.join(absent)}, which no point of "
                f"{self._name} has."
            )
        kept, doubtful = sum(self._kept.values()), self._doubtful
        labelled = self._points - kept - doubtful
        return Classified(labelled, [*self._kept], kept, self._asked.doubtful_class, doubtful)
