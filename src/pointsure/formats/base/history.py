"""A cloud's history as the JSON that every format stores."""

from pathlib import Path

import msgspec

from pointsure.core.history import History
from pointsure.formats.base.reader import MAX_COORDINATE, damaged

HISTORY_WORDS = "the record of what adjust, register or filter did"


def history_text(history: History) -> str:
    """It is empty if there is nothing to record."""
    return "" if history == History() else msgspec.json.encode(history).decode()


def read_history(path: Path, text: str | bytes) -> History:
    """Entries that a later release may add are ignored."""
    refusal = damaged(path, f"{HISTORY_WORDS} cannot be read")
    try:
        history = msgspec.json.decode(text, type=History)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise refusal from None
    if any(abs(value) >= MAX_COORDINATE for place in history.control_m for value in place):
        raise refusal
    return history
