"""The user's class codes, and the class numbers that networks use in their place."""

from collections.abc import Sequence

import numpy as np

from pointsure.core.arrays import Integers
from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, option
from pointsure.core.notices import warn
from pointsure.labels.settings import MAX_CLASSES, SegmenterSettings

NO_LABEL = np.iinfo(np.int64).min
_MOSTLY = 0.6


def read_codes(cloud: Cloud, settings: SegmenterSettings) -> Integers:
    """Return each point's code, or ``NO_LABEL`` where it is NaN or to be ignored."""
    field = settings.label_field
    if field not in cloud.fields:
        raise missing_labels(cloud, field)
    values = np.asarray(cloud.fields[field])
    numeric = values.shape == (len(cloud),) and values.dtype.kind in "biuf"
    known = ~np.isnan(values) if numeric else np.zeros(0, bool)
    if (
        not numeric
        or (abs(values[known].astype(float)) >= 2**31).any()
        or (values[known] % 1).any()
    ):
        raise InputError(
            f"The {field} field of {cloud.name} does not hold one whole number for each point. "
            f"Name the field that holds its class codes with {option('label_field')}."
        )
    codes = np.full(len(cloud), NO_LABEL)
    codes[known] = values[known]
    # LAS stores 0 for a point that was never classified.
    if field == "classification" and not codes.any() and not settings.whole_shapes:
        raise InputError(
            f"{cloud.name} is unlabelled: no point has a {field} other than 0. "
            "Classify it first, or leave it out."
        )
    codes[np.isin(codes, settings.ignore)] = NO_LABEL
    if (codes == NO_LABEL).all():
        raise InputError(
            f"{cloud.name} is unlabelled: every point's {field} is NaN or a code to ignore. "
            "Classify it first, or leave it out."
        )
    return codes


def missing_labels(cloud: Cloud, field: str) -> InputError:
    return InputError(
        f"{cloud.name} is unlabelled: it has no {field} field (found: {field_list(cloud)}). "
        "Give a classified cloud, or name the field that holds its classes with "
        f"{option('label_field')}."
    )


def field_list(cloud: Cloud) -> str:
    return ", ".join(["x", "y", "z", *cloud.fields])


def find_classes(codes: Sequence[Integers], field: str) -> Integers:
    classes = np.unique(np.concatenate([np.unique(each) for each in codes]))
    classes = classes[classes != NO_LABEL]
    if len(classes) < 2:
        raise InputError(
            f"The labels hold a single class ({field} {classes[0]}), and a segmenter needs two "
            "or more. Label some points of another class, or ignore fewer codes."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"The {field} field holds {len(classes):,} codes, over the limit of {MAX_CLASSES} "
            f"classes. Name the field that holds the classes with {option('label_field')}."
        )
    return classes


def warn_if_mostly_unclassified(
    clouds: Sequence[Cloud], codes: Sequence[Integers], field: str
) -> None:
    """Catch a partly labelled file whose other points still have LAS's codes for no class."""
    if field != "classification":
        return
    for cloud, own in zip(clouds, codes, strict=True):
        for code in (0, 1):
            if (share := np.sum(own == code) / np.sum(own != NO_LABEL)) > _MOSTLY:
                warn(
                    f"{share:.0%} of the points of {cloud.name} have the code {code}, which is "
                    "learned as a class. If it means that they have no label, give "
                    f"{option('ignore', int(code))}; if the classes are in another field, give "
                    f"{option('label_field')}."
                )
                return


def class_numbers(codes: Integers, classes: Integers) -> Integers:
    """Return each code's place among the sorted classes, or -1 if it is none of them."""
    places = np.minimum(np.searchsorted(classes, codes), len(classes) - 1)
    return np.where(classes[places] == codes, places, -1)


def code_type(classes: Integers) -> type[np.integer]:
    return np.uint8 if classes[0] >= 0 and classes[-1] < 256 else np.int32


def require_cloud(cloud: object) -> None:
    if not isinstance(cloud, Cloud):
        raise InputError(
            f"A {type(cloud).__name__} is not a cloud. Pass what pointsure.read returns."
        )


def without_withheld(cloud: Cloud) -> Cloud:
    """Return the points that take part in training and scoring."""
    require_cloud(cloud)
    withheld = cloud.fields.get("withheld", 0)
    return cloud.select(withheld == 0) if np.any(withheld) else cloud
