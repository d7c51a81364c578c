"""Choosing which fields are written."""

from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches
from fnmatch import fnmatchcase

from laspy import PointFormat

from pointsure.core.errors import InputError, option
from pointsure.core.notices import warn
from pointsure.engine.steps import FieldTypes
from pointsure.formats.source import Source
from pointsure.jobs.delivery.settings import FieldChoice

_STANDARD = {*PointFormat(5).dimension_names, *PointFormat(10).dimension_names}
_QUALIFIED_BY = {
    "error_p95_mm": "applicable",
    "error_mm": "applicable",
    "confidence": "label_applicable",
}


def field_named(asked_by: str, name: str, known: Collection[str]) -> str:
    """Return the field as it is spelled. Case counts only where two fields differ by it alone."""
    alike = [each for each in known if each.casefold() == name.casefold()]
    if name in known or len(alike) == 1:
        return name if name in known else alike[0]
    close = "".join(f" Did you mean {each}?" for each in get_close_matches(name, list(known), 1))
    raise InputError(
        f"{option(asked_by)} names {name!r}, which the points do not have.{close} "
        f"Choose from {', '.join(known) or 'nothing: they have no fields'}."
    )


def left_out(delivery: FieldChoice, scan: Source, new: Collection[str]) -> set[str]:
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

    def meant(asked_by: str) -> set[str]:
        found: set[str] = set()
        for word in getattr(delivery, asked_by):
            if word not in known and word.lower() in groups:
                if asked_by == "drop_fields" and len(word) == 1:
                    raise InputError(
                        f"{option(asked_by)} names {word}, but coordinates always stay."
                    )
                found.update(groups[word.lower()])
            else:
                fitting = [n for n in known if "*" in word and fnmatchcase(n.lower(), word.lower())]
                found.update(fitting or [field_named(asked_by, word, known)])
        return found

    kept = set(known if delivery.fields is None else meant("fields")) - meant("drop_fields")
    named = meant("drop_fields") | (_STANDARD if "none" in (delivery.fields or ()) else set())
    if lost := [name for name in known if name in _STANDARD - kept - named]:
        warn(
            f"These standard fields are left out, and are blank in a LAS file: {', '.join(lost)}. "
            f"To keep them, add the word standard to {option('fields')}."
        )
    for name, flag in _QUALIFIED_BY.items():
        if name in kept and flag in set(known) - kept:
            warn(f"{flag} is left out, so the output does not show where its estimates hold.")
    return set(known) - kept


def without(names: Collection[str], source: Source, new: FieldTypes) -> tuple[Source, FieldTypes]:
    """Return what a writer is to be opened with. It may then be given whole chunks."""
    if not names:
        return source, new
    kept = {name: empty for name, empty in source.template.fields.items() if name not in names}
    narrow = source.with_template(replace(source.template, fields=kept))
    return narrow, {name: new[name] for name in new if name not in names}
