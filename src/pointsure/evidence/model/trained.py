"""A trained error model, and its archive."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pointsure.core.modelfile import ModelArchive, open_archive, save_archive
from pointsure.core.plain import from_plain, plain
from pointsure.evidence.model.estimator import Estimator
from pointsure.evidence.model.learning.training import Training
from pointsure.evidence.model.sample import feature_names
from pointsure.evidence.model.settings import LONGEST_MM, ModelSettings
from pointsure.evidence.reference.settings import MatchSettings

_KIND = "error"


@dataclass(frozen=True, eq=False)
class TrainedErrorModel:
    estimator: Estimator
    matching: MatchSettings
    """How the distances that it learned were measured."""
    training: Training

    @property
    def settings(self) -> ModelSettings:
        return self.estimator.settings

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for array in self.estimator.arrays().values():
            digest.update(array.tobytes())
        return digest.hexdigest()[:16]

    def save(self, path: Path) -> None:
        manifest: dict[str, Any] = {
            "settings": self.settings,
            "matching": self.matching,
            "feature_names": feature_names(self.settings),
            "training": self.training,
        }
        save_archive(ModelArchive(_KIND, plain(manifest), self.estimator.arrays()), path)

    @classmethod
    def load(cls, path: Path) -> "TrainedErrorModel":
        with open_archive(path, _KIND) as archive:
            manifest = archive.manifest
            settings = ModelSettings(**manifest["settings"])
            if tuple(manifest["feature_names"]) != feature_names(settings):
                raise ValueError("its features are not those that its settings name")
            if settings.feature_set == "cells" and not settings.feature_cell_m:
                raise ValueError("the size of its cells is missing")
            estimator = Estimator.from_arrays(settings, archive.arrays)
            training = from_plain(Training, manifest["training"])
            if (
                not 0
                <= (training.reference_gap_mm or 0)
                < 10 * estimator.bound.calibration.median_mm
            ):
                raise ValueError("the reference's gap is out of range")
            if not 0 <= training.drift_mm < LONGEST_MM:
                raise ValueError("the training scan's drift is out of range")
            return cls(estimator, MatchSettings(**manifest["matching"]), training)
