"""Which field holds a cloud's classes, when it has both ``label`` and ``classification``."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, option
from pointsure.core.notices import warn


class ClassField:
    """The field that the user chose, or else ``label``, or else ``classification``.

    Reviewers correct ``classification``, which leaves ``label`` out of date. So unless the user
    has chosen, the two are compared while the codes are read.
    """

    def __init__(self, template: Cloud, chosen: str | None = None) -> None:
        usable = [name for name, values in template.fields.items() if values.ndim == 1]
        if chosen is not None and chosen not in usable:
            raise InputError(
                f"{template.name} has no {chosen} field (found: {', '.join(usable) or 'none'}). "
                f"Give {option('class_field')} the name of the field that holds its classes."
            )
        names = [chosen] if chosen else [n for n in ("label", "classification") if n in usable]
        self.name = names[0] if names else None
        self._cloud_name, self._compared = template.name, len(names) == 2
        self.needed = [*names, "withheld"] if self._compared and "withheld" in usable else names
        """The fields that each chunk must have."""
        self._differ = False
        self._blank = {0, 1}  # LAS's codes for no class, while one of them is all that was seen.

    def codes(self, chunk: Cloud) -> NDArray[Any]:
        """Return the class code of each point. Warn once, if the two fields disagree."""
        if self._compared:
            self._compare(chunk)
        return chunk.fields[self.needed[0]]

    def _compare(self, chunk: Cloud) -> None:
        # A withheld point keeps its classification when the others are labelled.
        active = np.broadcast_to(chunk.fields.get("withheld", 0) == 0, len(chunk))
        label, given = chunk.fields["label"][active], chunk.fields["classification"][active]
        self._differ |= bool((label != given).any())
        self._blank = {code for code in self._blank if (given == code).all()}
        self._warn_if_they_differ()

    def __iadd__(self, other: Self) -> Self:
        self._differ, self._blank = self._differ or other._differ, self._blank & other._blank
        self._warn_if_they_differ()
        return self

    def _warn_if_they_differ(self) -> None:
        if self._compared and self._differ and not self._blank:
            self._compared = False
            warn(
                f"In {self._cloud_name}, label and classification disagree, and label is used. "
                "If classification was corrected by hand, give "
                f"{option('class_field', 'classification')}. To keep label, give "
                f"{option('class_field', 'label')}."
            )
