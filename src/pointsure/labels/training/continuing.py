"""Going on from an earlier model: its weights, and its labels where the user gave none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.errors import InputError, option
from pointsure.core.notices import stage, warn
from pointsure.geometry.patch import Patch
from pointsure.labels.channels import TrainingCloud, count_targets
from pointsure.labels.model import LabelModel
from pointsure.labels.nets.dense import Weights
from pointsure.labels.record import Continuation, TrainingRecord, cloud_digest
from pointsure.labels.settings import DOUBTFUL_BELOW, Method, PredictSettings
from pointsure.labels.training.data import SplitUnits, TrainingSet
from pointsure.labels.training.transfer import rehearsal
from pointsure.labels.uncertainty.measures import ALWAYS_IN_SET, Estimates, LabelCalibration
from pointsure.labels.uncertainty.novelty import warn_if_unfamiliar

GUESS_ABOVE = 0.8
"""A point takes the earlier model's label only with more confidence than this."""
GUESS_VIEWS = 3
CONFUSED_SHARE, ENOUGH_LABELS = 0.2, 100
COPIED_SHARE = 0.8
"""True labels agree with about half of a model's doubtful ones. This much shows a copy."""
NEW_CLASS_LIMIT = 0.01
FEW_EXAMPLES, CUT_OUT_SHARE = 20, 0.9
_REHEARSED = "a simulated scan"


@dataclass(frozen=True)
class EarlierModel:
    model: LabelModel
    unlabelled: Sequence[TrainingCloud] = ()

    def new(self, classes: Integers) -> Mask:
        return ~np.isin(classes, self.model.classes)

    def without_copies(self, data: TrainingSet) -> TrainingSet:
        """Drop the doubtful labels that the model itself wrote. They would make it too sure."""
        targets = []
        for cloud, seen in zip(data.clouds, self._known(data), strict=True):
            targets.append(target := cloud.target)
            if seen:
                continue
            p = self._estimates(cloud, 1).probabilities
            doubtful = (target >= 0) & (p.max(1) < DOUBTFUL_BELOW)
            same = doubtful & (data.classes[target] == self.model.classes[p.argmax(1)])
            if same.sum() >= max(COPIED_SHARE * doubtful.sum(), ENOUGH_LABELS):
                warn(
                    f"Most labels of {cloud.name} seem to be the earlier model's own, so the "
                    "held-out scores are too good, and the confidence may be too high. Keep "
                    "only the labels that you checked, and give the rest a code to "
                    f"{option('ignore')}."
                )
                targets[-1] = np.where(same, -1, target)
        return data.with_targets(targets)

    def calibrations(self, classes: Integers) -> dict[Method, LabelCalibration]:
        """Return the model's calibrations, with a limit for each of these classes."""
        found, limits = dict(self.model.calibrations), np.full(len(classes), NEW_CLASS_LIMIT)
        for method, each in found.items():
            # A limit that leaves a likely class out is not carried over.
            own = np.array(each.least_by_class)
            limits[~self.new(classes)] = np.where(own <= ALWAYS_IN_SET, own, NEW_CLASS_LIMIT)
            found[method] = replace(each, least_by_class=limits.tolist())
        return found

    def units(self, data: TrainingSet) -> SplitUnits:
        """Return what may be held out: the clouds that the model did not learn from, if any."""
        known = self._known(data)
        clouds = [
            replace(cloud, target=np.full_like(cloud.target, -1)) if seen else cloud
            for cloud, seen in zip(data.clouds, known, strict=True)
        ]
        return (data if all(known) else replace(data, clouds=clouds)).units()

    def check_split(self, data: TrainingSet, units: SplitUnits, held: Integers) -> None:
        before, counts = self.model.training.held_out, units.counts[held].sum(0)
        split = counts.sum(), len(held), units.block_m
        if all(self._known(data)) and split != (before.points, before.parts, before.block_m):
            warn(
                "The earlier model may have learned from the points that are held out now, so the "
                "scores and the confidence may be too high. Add a labelled cloud that is new to it."
            )
        if hidden := np.intersect1d(self.model.classes, data.settings.ignore).tolist():
            warn(
                f"{option('ignore')} names {_codes(hidden)} of the model. Points that have such a "
                "code count as unlabelled, but the model keeps the class."
            )
        if absent := np.setdiff1d(data.classes[counts == 0], hidden).tolist():
            warn(
                f"No held-out point has {_codes(absent)}, so the scores leave that out. "
                "Label each class that matters in several places."
            )
        totals = data.class_points()
        if (
            self.new(data.classes)[totals.argmax()]
            and np.count_nonzero(totals) > 2
            and 2 * totals.max() > totals.sum()
        ):
            code = data.classes[totals.argmax()]
            warn(
                f"Most labelled points have the new code {code}, which is learned as a class. "
                f"If it means that they have no label, give {option('ignore', int(code))}."
            )
        if ignored := [code for code in self.model.settings.ignore if code in data.classes]:
            codes = ",".join(map(str, ignored))
            warn(
                f"The earlier model ignored the code {codes}, which is now learned as a class. "
                f"If it means that a point has no label, give {option('ignore', codes)}."
            )

    def prepare(self, data: TrainingSet, hidden: Sequence[Mask]) -> tuple[TrainingSet, Weights]:
        """Return the labels to learn from, and the weights to start with.

        Points that never had a label get the model's sure ones. That keeps a few new labels from
        making it forget all else. A new class starts as a copy of the class it is taken for.
        """
        new, clouds = self.new(data.classes), [*data.clouds, *self.unlabelled]
        number, guesses = np.flatnonzero(~new), []
        with stage("Labelling the rest", len(clouds)) as advance:
            for cloud in clouds:
                guesses.append(self._guess(cloud))
                advance(1)
        targets = [np.where(rows, -1, t) for rows, t in zip(hidden, data.targets, strict=True)]
        taken_for = np.zeros((len(new), len(number)))
        for target, (label, _) in zip(targets, guesses, strict=False):
            np.add.at(taken_for, (target[target >= 0], label[target >= 0]), 1)
        trusted, taught = _trusted(data.classes, new, taken_for), []
        targets += [cloud.target.copy() for cloud in self.unlabelled]
        for cloud, target, (label, sure) in zip(clouds, targets, guesses, strict=True):
            guessed = sure & trusted[label] & (cloud.target < 0)
            target[guessed] = number[label[guessed]]
            if target.max() >= 0:
                taught.append(replace(cloud, target=target, guessed=guessed))
        if self.model.training.can_rehearse:
            for cloud in rehearsal(data):
                cloud.target[np.isin(cloud.target, number[~trusted])] = -1
                taught.append(replace(cloud, name=_REHEARSED))
        else:
            self._refuse_to_forget(count_targets(taught, len(new))[~new])
        source = np.where(new, taken_for.argmax(1), np.cumsum(~new) - 1)
        weights = {
            name: values[source] if name.startswith(("out.", "out_coarse.")) else values
            for name, values in self.model.sampler.weights.items()
        }
        return replace(data, clouds=taught), weights

    def record(self, own: TrainingRecord, taught: TrainingSet) -> TrainingRecord:
        real = [cloud for cloud in taught.clouds if cloud.name is not _REHEARSED]
        guessed = sum(int(cloud.guessed.sum()) for cloud in real)
        new = taught.classes[self.new(taught.classes)].tolist()
        return replace(
            own,
            cloud_digests=[*dict.fromkeys(self.model.training.cloud_digests + own.cloud_digests)],
            continued=Continuation(new, guessed, len(taught.clouds) - len(real)),
        )

    def refuse_cut_outs(self, data: TrainingSet) -> None:
        """A network knows a thing by its surroundings. Without them, it unlearns all else."""
        new = np.append(self.new(data.classes), False)
        own = [(cloud.name, new[cloud.target].mean()) for cloud in data.clouds]
        own = [(name, share) for name, share in own if share]
        if own and min(share for _, share in own) > CUT_OUT_SHARE:
            raise InputError(
                f"{own[0][0]} holds hardly anything but {_codes(data.classes[new[:-1]].tolist())}, "
                f"so the model would forget its own classes. {_keep_the_scan()}"
            )

    def _refuse_to_forget(self, examples: Integers) -> None:
        """A model does not hold its training points, which may be a client's."""
        classes, lacking = self.model.classes, examples < FEW_EXAMPLES
        points = np.array([self.model.training.class_points.get(code, 0) for code in classes])
        if lacking.mean() > 0.5 and 2 * points[lacking].sum() > points.sum():
            raise InputError(
                f"These clouds show nothing of {_codes(classes[lacking].tolist())}, which the "
                f"model would forget. {_keep_the_scan()} Or add its training files."
            )

    def _known(self, data: TrainingSet) -> list[bool]:
        return [cloud_digest(c.xyz_m) in self.model.training.cloud_digests for c in data.clouds]

    def _estimates(self, cloud: TrainingCloud, views: int) -> Estimates:
        patch, asked = Patch.of(cloud.xyz_m), PredictSettings(views=views)
        return self.model.run(patch, cloud.channels[patch.order], asked)(slice(None))

    def _guess(self, cloud: TrainingCloud) -> tuple[Integers, Mask]:
        found = self._estimates(cloud, GUESS_VIEWS)
        sure = found.probabilities.max(1) > GUESS_ABOVE
        if found.applicable is not None:
            sure &= found.applicable
            if cloud.target.max() < 0:
                warn_if_unfamiliar({cloud.name: float(found.applicable.mean())})
        return found.probabilities.argmax(1), sure


def _keep_the_scan() -> str:
    return (
        "Leave the labelled points in their scan, and give its other points a code to "
        f"{option('ignore')}."
    )


def _trusted(classes: Integers, new: Mask, taken_for: Floats) -> Mask:
    """Return the old classes whose guesses are used.

    The guesses of a class that a new one is taken for hold the new one too. The user's labels of
    that class are better, if there are any.
    """
    confused = (taken_for[new] > CONFUSED_SHARE * taken_for[new].sum(1, keepdims=True)).any(0)
    labelled = taken_for[~new].sum(1) >= ENOUGH_LABELS
    if lacking := classes[~new][confused & ~labelled].tolist():
        warn(
            f"The earlier model takes {_codes(classes[new].tolist())} for {_codes(lacking)}. "
            "Label some points of both, so that they are told apart better."
        )
    return ~(confused & labelled)


def _codes(codes: list[int]) -> str:
    noun = "classes" if len(codes) > 1 else "class"
    return f"the {noun} {', '.join(map(str, codes))}"
