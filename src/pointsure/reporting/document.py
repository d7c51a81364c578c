"""What a result says, apart from how it is shown: one answer, and sections of blocks.

The subjects build a document, and ``terminal`` and ``page`` render it. All its text is plain, so
whatever a user named stays text.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pointsure.reporting.words import Term

Style = Literal[
    "strong",
    "code",
    "alarm",
    "doubt",
    "good",
    "short",  # A share that misses its mark.
    "aside",  # A second line of a cell.
    "more",  # The short answer leaves it out.
    "page",  # It is true only of the page.
    "turning",  # It is true only while the 3D view runs.
]


@dataclass(frozen=True)
class Span:
    text: str
    style: Style | None = None
    link: str = ""
    """The id of a part of the document."""
    hint: str = ""


@dataclass(frozen=True)
class Jump:
    """The name of a place, which shows the box from ``low`` to ``high`` in the 3D view."""

    text: str
    low: Sequence[float]
    high: Sequence[float]
    field: str = ""
    """The one to colour the points by."""
    pinned: bool = False
    """Its pin on a map leads here."""
    name: str = ""
    """What the view calls it, if ``text`` is only a tag."""
    reach_m: float = 0
    """How far outside the box its points may lie."""
    only: tuple[str, int] | None = None
    """A field and its value, which tell its points from the others in the box."""
    toured: bool = False
    """The view's button for the next worst place stops here."""


@dataclass(frozen=True)
class Swatch:
    colour: str


@dataclass(frozen=True)
class Bar:
    """Shares side by side, by their colours. What they leave stays blank."""

    shares: Mapping[str, float]


Inline = str | Span | Jump | Swatch | Bar
Text = Inline | list[Inline]


def pieces(text: Text) -> list[Inline]:
    return text if isinstance(text, list) else [text]


@dataclass(frozen=True)
class Paragraph:
    text: Text
    id: str = ""


@dataclass(frozen=True)
class Note:
    """Small print on the table or the picture before it."""

    text: Text


@dataclass(frozen=True)
class Facts:
    rows: Mapping[str, Text]


@dataclass(frozen=True)
class Settings(Facts):
    """Many short facts, in small print."""


@dataclass(frozen=True)
class Cautions:
    title: str
    items: Sequence[str]


@dataclass(frozen=True)
class Verbatim:
    text: str
    id: str = ""


@dataclass(frozen=True)
class Table:
    """The first cell of a row names it."""

    id: str
    headings: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    total: Sequence[Text] | None = None
    spanning: Mapping[str, int] = field(default_factory=dict)
    """Headings above the headings, each with its number of columns. The first column has none."""
    wordy: Sequence[int] = ()
    """The columns that hold words, and not figures."""
    on_page: bool = True


@dataclass(frozen=True)
class Histogram:
    title: str
    edges_mm: Sequence[float]
    counts: Sequence[int]
    below: int
    above: int
    estimated: bool = False
    tolerance_mm: float | None = None

    @property
    def points(self) -> int:
        return self.below + sum(self.counts) + self.above


class Picture:
    """A block that only the page can show. Its template has a macro of the subclass's name."""


@dataclass(frozen=True)
class Pair:
    """Blocks that stand side by side where there is room."""

    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Folded:
    """Blocks that most readers do not need. Paper shows them all the same."""

    title: str
    blocks: Sequence["Block"]
    open: bool = False


Block = Paragraph | Note | Facts | Cautions | Verbatim | Table | Histogram | Picture | Pair | Folded


@dataclass(frozen=True)
class Group:
    """Blocks that belong on one sheet of paper."""

    blocks: Sequence[Block]
    title: str = ""
    id: str = ""
    terms: Sequence[Term] = ()
    """The trade's words that it uses. The page explains each where it first stands."""


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    groups: Sequence[Group]


@dataclass(frozen=True)
class Card:
    """The few figures of one kind of evidence that decides."""

    id: Literal["checked", "measured", "estimated"]
    title: str
    extent: str
    figures: Mapping[str, str]
    notes: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The first screen. It repeats no warning, since those are shown beside it."""

    sentence: str
    detail: str = ""
    result: Literal["pass", "fail", "undecided"] | None = None
    facts: Mapping[str, Sequence[Text]] = field(default_factory=dict)
    """Lines under short labels of the job's own."""
    rests_on: Sequence[Text] = ()
    cards: Sequence[Card] = ()
    findings: Sequence[Text] = ()
    """The worst first."""
    limits: Sequence[Text] = ()
    """What was not seen, or not judged."""
    next_steps: Sequence[Text] = ()
    remarks: Sequence[str] = ()
    """The short answer leaves these out."""
    terms: Sequence[Term] = ()


@dataclass(frozen=True)
class Document:
    answer: Answer
    sections: Sequence[Section] = ()
    written: Sequence[Path] = ()
