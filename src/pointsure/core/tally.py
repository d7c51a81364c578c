"""Counts that can be taken for each chunk apart, and added up afterwards."""

from typing import Any, ClassVar, Self


class Tally:
    summed: ClassVar[tuple[str, ...]] = ()
    """The attributes that count: numbers, arrays, lists, other tallies, or dictionaries of them."""

    def include(self, other: Self) -> None:
        for name in self.summed:
            setattr(self, name, _added(getattr(self, name), getattr(other, name)))

    def __iadd__(self, other: Self) -> Self:
        self.include(other)
        return self


def _added(total: Any, more: Any) -> Any:
    if isinstance(total, dict):
        for key, each in more.items():
            total[key] = _added(total[key], each) if key in total else each
    elif isinstance(total, bool):
        total |= bool(more)
    elif total is not None:
        total += more
    return total
