import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from numpy.typing import NDArray

from pointsure.core.plain import from_plain, plain


@dataclass(frozen=True)
class Part:
    shares: dict[int, float]
    span: tuple[float, float]


@dataclass(frozen=True)
class Whole:
    path: Path | None
    size: float
    maybe: float | None
    parts: list[Part] | None
    curve: NDArray[np.float64]
    later: tuple[float, ...] = ()


ENTRIES = {
    "path": "caf\udce9.laz",
    "size": None,
    "maybe": None,
    "parts": [{"shares": {"2": 0.5, "6": None}, "span": [None, 1.0]}],
    "curve": [1.0, None],
    "later": [None],
}


def test_numpy_values_paths_and_nan_become_json():
    part = Part({np.int64(2): np.float32(0.5), 6: np.float64("nan")}, (-math.inf, 1.0))
    whole = Whole(Path("caf\udce9.laz"), math.nan, None, [part], np.array([1, np.nan]), (np.nan,))
    assert json.dumps(plain(whole)) == json.dumps(ENTRIES)


def test_null_comes_back_as_nan_only_where_none_is_not_allowed():
    whole = from_plain(Whole, ENTRIES)
    assert whole.maybe is None and whole.path == Path("caf\udce9.laz")
    (part,) = whole.parts
    assert np.isnan([whole.size, part.shares[6], part.span[0], whole.curve[1], *whole.later]).all()
    assert plain(whole) == ENTRIES


def test_entries_may_be_newer_or_older_than_the_type():
    entries = {name: value for name, value in ENTRIES.items() if name != "later"}
    assert from_plain(Whole, entries | {"unknown": 1}).later == ()


@pytest.mark.parametrize(
    "wrong", [{"size": "1"}, {"path": 3}, {"curve": ["a"]}, {"parts": [{}]}, {"parts": {}}]
)
def test_a_wrong_entry_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        from_plain(Whole, ENTRIES | wrong)
