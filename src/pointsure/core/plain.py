"""Dataclasses to JSON's own types and back, for summaries and model manifests."""

import json
import math
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from msgspec import inspect

Record = TypeVar("Record")


def plain(value: Any) -> Any:
    """Return the value in JSON's own types. NaN and infinity become None."""
    # msgspec's own JSON refuses the file names that are not valid Unicode.
    text = json.dumps(msgspec.to_builtins(value, enc_hook=_encode))
    return json.loads(text, parse_constant=lambda _: None)


def from_plain(kind: type[Record], entries: Any) -> Record:
    """Undo ``plain``. Entries that do not fit the type raise a ValueError that says where.

    Unknown entries are ignored, and missing ones take their defaults.
    """
    try:
        entries = _with_nan(entries, inspect.type_info(kind))
        return msgspec.convert(entries, kind, str_keys=True, dec_hook=_decode)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from error


def _encode(value: Path | np.ndarray | np.generic) -> Any:
    return str(value) if isinstance(value, Path) else value.tolist()


def _decode(kind: type, value: Any) -> Path | np.ndarray:
    return Path(value) if kind is Path else np.array(value, np.float64)


def _with_nan(value: Any, kind: inspect.Type) -> Any:
    """Put NaN back wherever None stands in the place of a float."""
    match kind, value:
        case inspect.FloatType(), None:
            return math.nan
        case inspect.UnionType(types=types), dict() | list():
            for each in types:
                value = _with_nan(value, each)
        case inspect.DataclassType(fields=fields), dict():
            return value | {
                f.name: _with_nan(value[f.name], f.type) for f in fields if f.name in value
            }
        case inspect.DictType(value_type=each), dict():
            return {key: _with_nan(item, each) for key, item in value.items()}
        case inspect.CollectionType(item_type=each), list():
            return [_with_nan(item, each) for item in value]
        case inspect.TupleType(item_types=types), list() if len(types) == len(value):
            return list(map(_with_nan, value, types))
    return value
