"""A summary as a small piece of HTML, for a notebook."""

from html import escape

from pointsure.reporting.findings import Findings
from pointsure.reporting.sections.verdict import headline
from pointsure.reporting.text import describe
from pointsure.summaries.run import Summary


def html_fragment(summary: Summary) -> str:
    """Return the page's headline, the warnings, and the text that the command prints."""
    parts = [f"<p><b>Warning:</b> {escape(warning)}</p>" for warning in summary.run.warnings]
    if found := headline(Findings([summary])):
        parts.insert(0, f"<p><b>{escape(found.sentence)}</b> {escape(found.detail)}</p>")
    parts.append(f"<pre>{escape(describe(summary))}</pre>")
    # Notebooks would otherwise read the text between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
