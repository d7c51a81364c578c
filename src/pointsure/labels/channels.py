"""What a network is given beside positions: which fields, how scaled, and never the labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask, Singles
from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, option
from pointsure.core.notices import warn
from pointsure.labels.codes import NO_LABEL, field_list
from pointsure.labels.settings import INPUT_FIELDS

CATEGORIES = 16
LIT = ("colour", "intensity")
"""Inputs that change with the light and the scanner. They come first."""
_WIDTHS = {"colour": 3, "intensity": 1, "returns": 3, "normals": 3, "category": CATEGORIES}
_STAND_INS = {"intensity": "reflectance"}
_SAMPLE = 100_000

Peaks = dict[str, float]

ALIKE = 0.9
"""A copy need only be this alike, since labels are often corrected after they were copied."""
_LEAK_SAMPLE = 5000


def field_names(inputs: Iterable[str]) -> list[str]:
    """Return every field from which these inputs may be read."""
    names = [field for name in inputs for field in INPUT_FIELDS[name]]
    return names + [_STAND_INS[name] for name in names if name in _STAND_INS]


def fields_of(cloud: Cloud, name: str) -> list[str]:
    """Return the fields from which this cloud gives an input, or none if it lacks one."""
    fields = [f if f in cloud.fields else _STAND_INS.get(f, f) for f in INPUT_FIELDS[name]]
    if any(field not in cloud.fields for field in fields):
        return []
    for field in fields:
        values = np.asarray(cloud.fields[field])
        if values.shape != (len(cloud),) or values.dtype.kind not in "biuf":
            raise InputError(
                f"The {field} field of {cloud.name} does not hold one number for each point. "
                f"Export it again, or leave it out of {option('inputs')}."
            )
    return fields


def _columns(cloud: Cloud, name: str) -> Singles:
    columns = [cloud.fields[field] for field in fields_of(cloud, name)]
    return np.stack(columns, axis=1, dtype=np.float32)


def find_peaks(cloud: Cloud, names: Sequence[str]) -> Peaks:
    """Return the largest size of value in each input that the cloud has.

    It tells a blank field, and the depth of colour. Chunks' peaks merge by their maximum.
    """
    return {
        name: float(np.fmax.reduce(abs(_columns(cloud, name)), None, initial=0))
        for name in names
        if fields_of(cloud, name)
    }


def _has(peaks: Peaks, name: str) -> bool:
    return name in peaks and (peaks[name] > 0 or name == "category")


def _raw(cloud: Cloud, name: str, peak: float) -> Singles:
    values = _columns(cloud, name)
    values[~np.isfinite(values)] = np.nan
    if name == "colour":
        return values / np.float32(1 if peak <= 1 else 255 if peak < 256 else 65535)
    if name == "returns":
        number, count = values.T
        return np.stack([number > 1, number < count, np.minimum(count, 4)], 1, dtype=np.float32)
    if name == "category":
        if not np.isin(values, np.arange(CATEGORIES)).all():
            raise InputError(f"{cloud.name} has an unknown category. Use 0 to {CATEGORIES - 1}.")
        return (values == np.arange(CATEGORIES)).astype(np.float32)
    return values


@dataclass(frozen=True)
class NetworkInput:
    name: str
    mean: list[float]
    deviation: list[float]
    optional: bool
    """Some training clouds lacked it, so the network is also told whether it is there."""


@dataclass(frozen=True)
class Channels:
    inputs: tuple[NetworkInput, ...]

    @classmethod
    def learn(cls, clouds: Sequence[Cloud], wanted: Sequence[str], required: bool) -> "Channels":
        """Find the scale of each input. Unless they are required, useless ones are left out."""
        names = [name for name in INPUT_FIELDS if name in wanted]
        peaks = [find_peaks(cloud, names) for cloud in clouds]
        stride = slice(None, None, 1 + sum(map(len, clouds)) // _SAMPLE)
        inputs = []
        for name in names:
            samples = []
            for cloud, peak in zip(clouds, peaks, strict=True):
                if _has(peak, name):
                    samples.append(_raw(cloud.select(stride), name, peak[name]))
                elif required:
                    raise _missing(
                        cloud, name, peak, f"{option('inputs')} asks for it", "leave it out"
                    )
            if not samples:
                continue
            values = np.ma.masked_invalid(np.concatenate(samples).astype(float))
            mean, deviation = values.mean(0).filled(0), values.std(0).filled(0)
            if name not in LIT:
                mean, deviation = 0 * mean, np.ones_like(deviation)
            # A field that never varies, such as one return for every pulse, teaches nothing.
            if required or values.std(0).filled(0).any():
                deviation[deviation == 0] = 1
                partly = len(samples) < len(clouds)
                inputs.append(NetworkInput(name, mean.tolist(), deviation.tolist(), partly))
        return cls(tuple(inputs))

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.inputs]

    @property
    def width(self) -> int:
        return sum(_WIDTHS[each.name] + each.optional for each in self.inputs)

    @property
    def lit_width(self) -> int:
        return sum(_WIDTHS[name] for name in self.names if name in LIT)

    def require(self, cloud: Cloud, peaks: Peaks | None = None) -> None:
        """Refuse a cloud that lacks an input, or, given its ``peaks``, whose input is blank."""
        peaks = dict.fromkeys(find_peaks(cloud, self.names), 1.0) if peaks is None else peaks
        for each in self.inputs:
            if not (each.optional or _has(peaks, each.name)):
                remedy = f"train a new model with other {option('inputs')}"
                raise _missing(cloud, each.name, peaks, "this model needs it", remedy)

    def encode(self, cloud: Cloud, peaks: Peaks | None = None) -> Singles:
        """Return (n, width). For a part of a cloud, give the ``peaks`` of the whole."""
        peaks = find_peaks(cloud, self.names) if peaks is None else peaks
        self.require(cloud, peaks)
        columns, flags = [np.empty((len(cloud), 0), np.float32)], []
        for each in self.inputs:
            there = _has(peaks, each.name)
            if there:
                values = _raw(cloud, each.name, peaks[each.name])
                values -= np.array(each.mean, np.float32)
                values /= np.array(each.deviation, np.float32)
                columns.append(np.nan_to_num(values.clip(-6, 6), copy=False))
            else:
                columns.append(np.zeros((len(cloud), _WIDTHS[each.name]), np.float32))
            if each.optional:
                flags.append(np.full((len(cloud), 1), there, np.float32))
        return np.concatenate(columns + flags, axis=1)

    def categories(self, channels: Singles) -> Integers:
        """Read each point's category back from its channels. It is the last input."""
        stop = sum(_WIDTHS[name] for name in self.names)
        return channels[:, stop - CATEGORIES : stop].argmax(1)

    def check_light(self, cloud: Cloud, peaks: Peaks | None = None) -> None:
        """Warn if colour or intensity is on another scale than in training, as 12-bit colour is."""
        peaks = find_peaks(cloud, self.names) if peaks is None else peaks
        for each in self.inputs:
            if each.name in LIT and _has(peaks, each.name):
                values = _raw(cloud, each.name, peaks[each.name]).astype(float)
                here = float(np.sqrt(np.nanmean(values**2)))
                learned = float(np.hypot(each.mean, each.deviation).mean())
                if here and not 0.2 < here / learned < 5:
                    warn(
                        f"The {each.name} of {cloud.name} is about {here:.3g}, but the model "
                        f"learned from about {learned:.3g}, so labels and confidence may be wrong. "
                        f"Export it on the same scale, or leave it out of {option('inputs')}."
                    )


@dataclass
class TrainingCloud:
    """A cloud as the networks take it."""

    xyz_m: Floats
    channels: Singles
    target: Integers
    """The class number of each point, or -1 where there is nothing to learn."""
    guessed: Mask
    """Which targets an earlier model gave, and not the user."""
    name: str = ""

    @classmethod
    def of(cls, cloud: Cloud, xyz_m: Floats, channels: Channels, target: Integers) -> Self:
        return cls(xyz_m, channels.encode(cloud), target, np.zeros(len(cloud), bool), cloud.name)


def count_targets(clouds: Sequence[TrainingCloud], classes: int) -> Integers:
    """Return how many points each class has."""
    return np.sum([np.bincount(c.target + 1, minlength=classes + 1) for c in clouds], 0)[1:]


def _missing(cloud: Cloud, name: str, peaks: Peaks, need: str, other_way: str) -> InputError:
    lack = "is 0 for every point" if name in peaks else f"is missing (found: {field_list(cloud)})"
    return InputError(
        f"In {cloud.name}, {name} {lack}, but {need}. "
        f"Export the cloud again with {', '.join(INPUT_FIELDS[name])}, or {other_way}."
    )


def holds_labels(
    name: str, clouds: Sequence[Cloud], codes: Sequence[Integers], label_field: str
) -> bool:
    """Say whether an input is read from the label field, or from a copy of it in any coding.

    Such an input would score 100% and teach nothing.
    """
    samples = []
    for cloud, own in zip(clouds, codes, strict=True):
        fields = fields_of(cloud, name)
        if label_field in fields:
            return True
        if fields:
            rows = _thinned(np.flatnonzero(own != NO_LABEL))
            samples.append(np.column_stack([own[rows], *(cloud.fields[f][rows] for f in fields)]))
    if len(samples) > 1:  # Each file may hold just one class.
        samples.append(_thinned(np.concatenate(samples)))
    return any(_has_copy(np.nan_to_num(sample)) for sample in samples)


def _thinned(rows: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(rows)[:_LEAK_SAMPLE]


def _has_copy(sample: Floats) -> bool:
    """Compare the first column with each other one, and with all together, as in a palette."""
    parts = [*sample.T, sample[:, 1:]]
    label, *others = (np.unique(part, axis=0, return_inverse=True)[1].ravel() for part in parts)
    return any(_predicts(label, other) and _predicts(other, label) for other in others)


def _predicts(known: Integers, wanted: Integers) -> bool:
    """Say whether ``known`` removes nearly all wrong guesses (Goodman and Kruskal's lambda)."""
    pairs, counts = np.unique(known * len(known) + wanted, return_counts=True)
    commonest = np.zeros(len(known), np.int64)
    np.maximum.at(commonest, pairs // len(known), counts)
    # A value that is seen only once predicts nothing.
    wrong = len(known) - commonest[commonest > 1].sum()
    return wrong < (1 - ALIKE) * (len(known) - np.bincount(wanted).max())
