"""The trade's words, each explained for a client where the page first uses it."""

import re
from collections.abc import Iterator

from markupsafe import Markup

# The pattern that finds a term, the term, and its meaning.
_TERMS = (
    (r"95th", "95th percentile", "For 95% of the points, the error is no larger than this."),
    (
        r"\bLOA\d",
        "LOA",
        "The Level of Accuracy of the U.S. Institute of Building Documentation (USIBD). At LOA50, "
        "95% of the points are right to 1 mm; at "
        "LOA40, to 5 mm; at LOA30, to 15 mm; and at LOA20, to 50 mm. LOA10 is anything worse.",
    ),
    (r"\bRMS", "RMS, RMSE", "The root mean square: an average that weighs large errors more."),
    (
        r"\bbounds?\b",
        "Bound",
        "A cautious limit for the error of one point. For 95% of similar points, the error is "
        "under it.",
    ),
    (
        r"\bappl(y|ies|icable)\b",
        "Applicable",
        "A model applies to points that resemble those it learned from. Elsewhere its estimates "
        "do not count.",
    ),
    (r"\bnoise\b", "Noise", "The random scatter of the points about a surface."),
    (
        r"\bdrift\b",
        "Drift",
        "A slow error in the scanner’s position. It makes two passes over one surface disagree.",
    ),
    (r"\bblunders?\b", "Blunder", "An error far larger than the others, often from a mistake."),
    (r"\bheld-out\b", "Held-out", "Kept back from learning or fitting, so that the test is fair."),
    (
        r"\blevel of detection\b",
        "Level of detection",
        "The smallest movement that can be told from the scans’ own error, at 95% confidence.",
    ),
    (r"\bcore points?\b", "Core point", "A place at which change is measured."),
    (r"\bepochs?\b", "Epoch", "The scan of one date."),
    (r"\bthe normal\b", "Normal", "The direction at right angles to the surface."),
    (r"\bm?IoU\b", "IoU", "The overlap between the points given a class and those truly in it."),
)  # fmt: skip

_BLOCK = re.compile(r'(?=<(?:div|figure) class="block"|</section>)')
_UNREAD = re.compile(r'<div class="live".*?<figure|<script.*?</script>|<[^>]*>', re.DOTALL)


def explain_terms(sections: list[str]) -> Iterator[str]:
    """Add to each block of the page the meanings of the terms that are new in it."""
    left = list(_TERMS)

    def explained(block: str) -> str:
        words = _UNREAD.sub(" ", block)
        new = [row for row in left if re.search(row[0], words, re.IGNORECASE)]
        left[:] = [row for row in left if row not in new]
        rows = (Markup("<p><dfn>{}.</dfn> {}</p>").format(*row[1:]) for row in new)
        return f'{block}<aside class="terms">{"".join(rows)}</aside>' if new else block

    # The last section is the record, whose settings are not for a client.
    yield from ("".join(map(explained, _BLOCK.split(each))) for each in sections[:-1])
    yield sections[-1]
