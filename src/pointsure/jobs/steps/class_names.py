"""Names for the class codes, which a cloud's own file cannot hold."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from pointsure.core.errors import InputError
from pointsure.jobs.common.pipeline import JobStep
from pointsure.summaries.run import Summary


def checked_names(names: Mapping[int, str]) -> dict[int, str]:
    if not isinstance(names, Mapping) or not all(
        isinstance(code, Integral) and isinstance(name, str) for code, name in names.items()
    ):
        raise InputError('class_names must map codes to names, as in {1: "floor", 2: "wall"}.')
    return {int(code): name for code, name in names.items()}


class NameClasses(JobStep):
    """Takes the user's names, and otherwise those of the job that wrote the scan."""

    def __init__(self, given: Mapping[int, str] | None, earlier: Iterable[Summary]) -> None:
        last = next(iter(earlier), None)
        self._names = getattr(last, "class_names", {}) | checked_names(given or {})
        self.settings = {"class_names": self._names} if self._names else {}

    def summary(self) -> dict[str, Any]:
        return {"class_names": self._names}
