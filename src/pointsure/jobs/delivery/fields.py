"""Choosing which fields are written."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase

from laspy import PointFormat
from numpy.typing import DTypeLike

from pointsure.core.errors import SettingError
from pointsure.core.notices import warn
from pointsure.formats.source import Source
from pointsure.jobs.delivery.settings import Delivery, listed

NewFields = Mapping[str, DTypeLike]

_STANDARD = {*PointFormat(5).dimension_names, *PointFormat(10).dimension_names}
_QUALIFIED_BY = {
    "error_p95_mm": "applicable",
    "error_mm": "applicable",
    "confidence": "label_applicable",
}


def field_named(option: str, name: str, known: Collection[str]) -> str:
    """Return the field as it is spelled. Case counts only where two fields differ by it alone."""
    alike = [each for each in known if each.casefold() == name.casefold()]
    if name in known or len(alike) == 1:
        return name if name in known else alike[0]
    close = "".join(f" Did you mean {each}?" for each in get_close_matches(name, list(known), 1))
    raise SettingError(
        f"{option} names {name!r}, which the points do not have.{close} "
        f"Choose from {', '.join(known) or 'nothing: they have no fields'}."
    )


def left_out(delivery: Delivery, scan: Source, new: Collection[str]) -> set[str]:
    """The fields, of the input or ``new``, that are not to be written."""
    # In a folder of outputs, each file also keeps the fields that the others lack.
    own = [*scan.template.fields, *(name for each in scan.readers for name in each.template.fields)]
    known = list(dict.fromkeys([*own, *new]))
    groups = {
        "standard": _STANDARD,
        "input": own,
        "none": (),
        "x": (),
        "y": (),
        "z": (),
    }

    def meant(option: str) -> set[str]:
        found: set[str] = set()
        for word in listed(getattr(delivery, option)):
            if word not in known and word.lower() in groups:
                if option == "drop_fields" and len(word) == 1:
                    raise SettingError(f"drop_fields names {word}, but coordinates always stay.")
                found.update(groups[word.lower()])
            else:
                fitting = [n for n in known if fnmatchcase(n.lower(), word.lower())] * ("*" in word)
                found.update(fitting or [field_named(option, word, known)])
        return found

    kept = set(known if delivery.fields is None else meant("fields")) - meant("drop_fields")
    named = meant("drop_fields") | (_STANDARD if "none" in listed(delivery.fields) else set())
    if lost := [name for name in known if name in _STANDARD - kept - named]:
        warn(
            f"These standard fields are left out, and are blank in a LAS file: {', '.join(lost)}. "
            "To keep them, add the word standard to --fields."
        )
    for name, flag in _QUALIFIED_BY.items():
        if name in kept and flag in set(known) - kept:
            warn(f"{flag} is left out, so the output does not show where its estimates hold.")
    return set(known) - kept


def without(names: Collection[str], source: Source, new: NewFields) -> tuple[Source, NewFields]:
    """Return what a writer is to be opened with. It may then be given whole chunks."""
    if not names:
        return source, new
    kept = {name: empty for name, empty in source.template.fields.items() if name not in names}
    narrow = source.with_template(replace(source.template, fields=kept))
    return narrow, {name: new[name] for name in new if name not in names}
