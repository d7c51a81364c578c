"""A summary as flat tables, found from its types alone.

A list or a dict of records is a table, with a row for each. A record's own lists of numbers, such
as a histogram, are a table too. All the single values that are left form the ``overview``.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, get_args, get_type_hints

from pointsure.core.plain import plain

Columns = dict[str, list[Any]]
Row = dict[str, Any]

OVERVIEW = "overview"
_VECTORS = {"xyz": "{}", "centre": "{}", "places": "{}", "min": "min_{}", "max": "max_{}"} | {
    f"{name}_{unit}": f"{name}_{{}}_{unit}"
    for name, unit in [("size", "m"), ("vector", "mm"), ("shift", "mm"), ("turn", "mrad")]
}
"""The lists that hold x, y and z, and the names of their columns."""


def tables_of(summary: Any) -> dict[str, Columns]:
    """Name each table by its keys in the summary, as in ``overlap.unseen_regions``."""
    found = _Tables()
    entries = {name: each for name, each in _entries(summary).items() if name != "written"}
    singles = dict(found.walk(summary, entries, (), None))
    overview = {"name": [".".join(path) for path in singles], "value": list(singles.values())}
    return {OVERVIEW: overview} | {
        name: {column: [row.get(column) for row in found.rows[name]] for column in columns}
        for name, columns in found.columns.items()
    }


class _Tables:
    def __init__(self) -> None:
        self.rows: dict[str, list[Row]] = defaultdict(list)
        self.columns: dict[str, dict[str, None]] = defaultdict(dict)
        self._listed: set[tuple[str, ...]] = set()

    def walk(
        self, record: Any, entries: Mapping[Any, Any], path: tuple[str, ...], keys: Row | None
    ) -> Iterator[tuple[tuple[str, ...], Any]]:
        """Yield a record's single values by their paths, and keep the tables that it holds.

        ``keys`` are the first cells of the row that the record is in, if it is in one.
        """
        series, type_ = {}, record.__class__
        for name, value in entries.items():
            here = (*path, str(name))
            value = value.tolist() if hasattr(value, "tolist") else value
            if value is None and keys and (name in _VECTORS or _record_type(type_, name)):
                continue  # Its columns come from the rows that have it.
            if _is_record(value) or (isinstance(value, dict) and here[:2] == ("run", "settings")):
                yield from self.walk(value, _entries(value), here, keys)
            elif not isinstance(value, list | tuple | dict):
                yield here, plain(value)
            elif not value:
                self._add_empty(here, keys, record)
            elif isinstance(value, dict) and keys and not any(map(_is_record, value.values())):
                yield from self.walk(value, value, here, keys)
            elif isinstance(value, dict):
                self._add_rows(here, keys, "class" if "class" in "".join(here) else "key", value)
            elif _is_record(value[0]) or isinstance(value[0], list | tuple):
                self._add_rows(here, keys, "number", dict(enumerate(value, 1)))
            elif name in _VECTORS and len(value) == 3:
                for axis, number in zip("xyz", plain(value), strict=True):
                    yield (*path, _VECTORS[name].format(axis)), number
            else:
                series[str(name)] = plain(value)
        yield from self._add_series(record, path, keys, series)

    def _add_rows(self, path: tuple[str, ...], keys: Row | None, key: str, items: Any) -> None:
        key = f"{path[-1]}_{key}" if keys and key in keys else key
        self._listed.add(path)
        for label, item in items.items():
            own = (keys or {}) | {key: plain(label)}
            if _is_record(item) or isinstance(item, dict):
                entries = _entries(item)
            elif isinstance(item, list | tuple) and path[-1] not in _VECTORS:
                entries = {f"column_{n}": cell for n, cell in enumerate(item, 1)}
            else:
                entries = {path[-1] if path[-1] in _VECTORS else "value": item}
            found = self.walk(item, entries, path, own)
            if cells := {"_".join(place[len(path) :]): cell for place, cell in found}:
                self._add(path, own | cells)

    def _add_series(
        self, record: Any, path: tuple[str, ...], keys: Row | None, series: Columns
    ) -> Iterator[tuple[tuple[str, ...], Any]]:
        """Lists that run side by side are a table. Any other list is spelled out in place."""
        for name in [name for name in series if name.startswith("edges")]:
            edges, unit = series.pop(name), name.removeprefix("edges")
            if hasattr(record, "above"):
                edges = [None, *edges, None]
                series["counts"] = [record.below, *series["counts"], record.above]
            series = {f"from{unit}": edges[:-1], f"to{unit}": edges[1:]} | series
        lengths = {len(values) for values in series.values()}
        if len(series) > 1 and len(lengths) == 1 and (lengths.pop() > 3 or "counts" in series):
            # The record may itself be a row, of the table that has this path.
            table = (*path, "values") if path in self._listed or not path else path
            for cells in zip(*series.values(), strict=True):
                self._add(table, (keys or {}) | dict(zip(series, cells, strict=True)))
            return
        for name, values in series.items():
            if all(isinstance(value, str) for value in values):
                yield (*path, name), "; ".join(values)
            else:
                labels = (
                    ["low", "high"]
                    if "interval" in name and len(values) == 2
                    else range(1, len(values) + 1)
                )
                for label, value in zip(labels, values, strict=True):
                    yield (*path, name, str(label)), value

    def _add_empty(self, path: tuple[str, ...], keys: Row | None, record: Any) -> None:
        """A list of no records is still a table, so that no regions is not taken for no table."""
        if not keys and (row := _record_type(record.__class__, path[-1])):
            patterns = ["number", *(_VECTORS.get(each.name, each.name) for each in fields(row))]
            self.columns[_table_name(path)] = {
                p.format(axis): None for p in patterns for axis in "xyz"
            }

    def _add(self, path: tuple[str, ...], row: Row) -> None:
        self.rows[name := _table_name(path)].append(row)
        self.columns[name] |= dict.fromkeys(row)


def _table_name(path: tuple[str, ...]) -> str:
    """A word is not said twice: ``check_points.points`` is ``check_points``."""
    return ".".join(name for n, name in enumerate(path) if not (n and path[n - 1].endswith(name)))


@cache
def _record_type(owner: type, name: str) -> Any:
    """The type of record that an entry holds if it is not None or empty."""
    kinds = get_args(get_type_hints(owner).get(name)) if is_dataclass(owner) else ()
    return next(filter(is_dataclass, kinds), None)


def _is_record(value: Any) -> bool:
    return is_dataclass(value) or hasattr(value, "_asdict")


def _entries(record: Any) -> Mapping[Any, Any]:
    if is_dataclass(record):
        return {each.name: getattr(record, each.name) for each in fields(record)}
    return record if isinstance(record, dict) else record._asdict()
