"""Labels on a picture that is 100 wide. Each stands whole and clear, or not at all."""

from collections.abc import Sequence
from itertools import takewhile
from string import ascii_letters, digits
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np

_LETTER_WIDTH, _LINE_HEIGHT = 0.62, 1.25
"""Of a font with letters of one width, in font sizes."""
_DOT = 0.6
_LEAST_SHARED_LETTERS = 6


class Label(NamedTuple):
    x: float
    y: float
    """The left end of its middle line."""
    text: str
    spot: int
    """The row of the spot that it names."""


def place_labels(
    spots: Sequence[tuple[float, float]], texts: Sequence[str], size: float, height: float
) -> list[Label]:
    """The first get the first choice. No label covers a spot, even one that has no text."""
    taken = np.tile(np.reshape(spots, (-1, 2)), 2) + _DOT * np.array([-1, -1, 1, 1])
    labels, tall, gap = [], _LINE_HEIGHT * size, 1.2 * _DOT
    for row, ((x, y), text) in enumerate(zip(spots, texts, strict=True)):
        letters = sum(2 if east_asian_width(each) in "WF" else 1 for each in text)
        wide = _LETTER_WIDTH * size * letters
        lefts = x + gap, x - gap - wide, min(max(x - wide / 2, 0), 100 - wide)
        corners = [(left, top) for left in lefts for top in (y + gap, y - gap - tall)]
        corners += [(left, y - tall / 2) for left in lefts[:2]]
        for left, top in corners if text else ():
            box = np.array([left, top, left + wide, top + tall])
            covers = ((box[:2] < taken[:, 2:]) & (box[2:] > taken[:, :2])).all(1).any()
            if not covers and box.min() >= 0 and box[2] <= 100 and box[3] <= height:
                taken = np.vstack([taken, box])
                labels.append(Label(round(left, 2), round(top + tall / 2, 2), text, row))
                break
    return labels


def shared_start(names: Sequence[str]) -> str:
    """The words that all of them start with, if those are worth saying only once."""
    columns = zip(*(name[:-1] for name in names), strict=False) if names[1:] else ()
    start = "".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, columns))
    start = start.rstrip(digits)
    if not all(name[len(start) :][:1].isdigit() for name in names):
        start = start.rstrip(ascii_letters + digits)
    return start if len(start) >= _LEAST_SHARED_LETTERS else ""
