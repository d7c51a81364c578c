"""Going on from an earlier model: its weights, and its labels where the user gave none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.notices import stage, warn
from pointsure.labels.grid import Flags, Rows
from pointsure.labels.model import LabelModel
from pointsure.labels.settings import PredictSettings
from pointsure.labels.training.data import TrainingCloud, TrainingSet
from pointsure.labels.training.record import Continuation, TrainingRecord, cloud_digest
from pointsure.labels.training.splits import SplitUnits
from pointsure.spatial.patch import Patch

GUESS_ABOVE = 0.8
"""A point takes the earlier model's label only with more confidence than this."""
GUESS_VIEWS = 3


@dataclass(frozen=True)
class EarlierModel:
    model: LabelModel
    unlabelled: Sequence[TrainingCloud] = ()

    def new(self, classes: Rows) -> Flags:
        return ~np.isin(classes, self.model.classes)

    def units(self, data: TrainingSet) -> SplitUnits:
        """Return what may be held out: the clouds that the model did not learn from, if any."""
        known = self._known(data)
        clouds = [
            replace(cloud, target=np.full_like(cloud.target, -1)) if seen else cloud
            for cloud, seen in zip(data.clouds, known, strict=True)
        ]
        return (data if all(known) else replace(data, clouds=clouds)).units()

    def check_split(self, data: TrainingSet, units: SplitUnits, held: Rows) -> None:
        before, counts = self.model.training.held_out, units.counts[held].sum(0)
        split = counts.sum(), len(held), units.block_m
        if all(self._known(data)) and split != (before.points, before.parts, before.block_m):
            warn(
                "The earlier model may have learned from the points that are held out now, so the "
                "scores and the confidence may be too high. Add a labelled cloud that is new to it."
            )
        if absent := data.classes[counts == 0].tolist():
            warn(
                f"No held-out point has the code {', '.join(map(str, absent))}, so the scores and "
                "the calibration say nothing of that class. Label it in several places."
            )
        if ignored := [code for code in self.model.settings.ignore if code in data.classes]:
            codes = ",".join(map(str, ignored))
            warn(
                f"The earlier model ignored the code {codes}, which is now learned as a class. "
                f"If it means that a point has no label, give --ignore {codes}."
            )

    def weights(self, classes: Rows, fresh: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """Return the model's weights. The last layers keep ``fresh`` rows for new classes."""
        weights, old = dict(self.model.sampler.weights), ~self.new(classes)
        for name in fresh:
            if name.startswith(("out.", "out_coarse.")):
                fresh[name][old], weights[name] = weights[name], fresh[name]
        return weights

    def with_guesses(self, data: TrainingSet, hidden: Sequence[Flags]) -> TrainingSet:
        """Hide some labels, and give the points that never had one the model's sure labels.

        That keeps a few new labels from making the model forget all else.
        """
        number = np.flatnonzero(~self.new(data.classes))
        clouds = [*data.clouds, *self.unlabelled]
        with stage("Labelling the rest", len(clouds)) as advance:
            for place, cloud in enumerate(clouds):
                target = np.where(place < len(hidden) and hidden[place], -1, cloud.target)
                if len(wanted := np.flatnonzero(cloud.target < 0)):
                    label, sure = self._guess(cloud, wanted)
                    target[wanted[sure]] = number[label[sure]]
                clouds[place] = replace(
                    cloud, target=target, guessed=(cloud.target < 0) & (target >= 0)
                )
                advance(1)
        return replace(data, clouds=[cloud for cloud in clouds if cloud.target.max() >= 0])

    def record(self, own: TrainingRecord, taught: TrainingSet) -> TrainingRecord:
        guessed = sum(int(cloud.guessed.sum()) for cloud in taught.clouds)
        return replace(
            own,
            cloud_digests=[*dict.fromkeys(self.model.training.cloud_digests + own.cloud_digests)],
            continued=Continuation(taught.classes[self.new(taught.classes)].tolist(), guessed),
        )

    def _known(self, data: TrainingSet) -> list[bool]:
        return [cloud_digest(c.xyz_m) in self.model.training.cloud_digests for c in data.clouds]

    def _guess(self, cloud: TrainingCloud, wanted: Rows) -> tuple[Rows, Flags]:
        patch, asked = Patch.of(cloud.xyz_m), PredictSettings(views=GUESS_VIEWS)
        found = self.model.run(patch, cloud.channels[patch.order], asked)(wanted)
        sure = found.probabilities.max(1) > GUESS_ABOVE
        return found.probabilities.argmax(
            1
        ), sure if found.applicable is None else sure & found.applicable
