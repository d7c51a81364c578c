"""The measured tables in ``benchmarks/results/``, and the page that is made from them.

A benchmark has one JSON file there, with an entry for each of its tables. The title, the method
and the data of a table are written by hand. A run replaces only what it ``measured``.
``python -m benchmarks.stored`` writes ``docs/results.md``.
"""

import textwrap
from pathlib import Path

import msgspec

FOLDER = Path(__file__).with_name("results")
PAGE = Path(__file__).parents[1] / "docs" / "results.md"
CELL_BORDER = " | "
PAGE_WIDTH = 120

CHAPTERS = {
    "Real scans with a known truth": ("real_scans",),
    "Verdicts": ("verdicts", "shift", "check_points", "designs"),
    "Error models": ("tables", "ablation", "transfer", "no_gain"),
    "Noise and drift": ("passes", "drift"),
    "What does not belong": ("clean",),
    "Registration": ("registration",),
    "Change": ("change",),
    "Coverage": ("coverage",),
    "Measuring a building": ("measure",),
    "Labels": ("built_in", "semantics_quality", "paper_arms", "backbones"),
    "Speed and memory": ("end_to_end", "scale", "many_files", "semantics", "kernels", "meshes"),
    "The app": ("app",),
    "Files for a GIS": ("gis", "copc"),
}
"""Every benchmark, under its heading on the page."""
NAMES = tuple(name for names in CHAPTERS.values() for name in names)


class Measured(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    command: str
    machine: str
    lines: list[str] = []
    """The header and then the rows, with ``CELL_BORDER`` between the cells."""
    remarks: list[str] = []
    """Paragraphs on these very figures, written by hand. The next run drops them."""


class Table(msgspec.Struct, forbid_unknown_fields=True):
    title: str
    method: str
    data: str
    measured: Measured


def load(benchmark):
    return msgspec.json.decode((FOLDER / f"{benchmark}.json").read_bytes(), type=dict[str, Table])


def save(benchmark, tables):
    content = msgspec.json.format(msgspec.json.encode(tables))
    (FOLDER / f"{benchmark}.json").write_bytes(content + b"\n")


def markdown(lines):
    header, *rows = (f"| {line} |" for line in lines)
    return "\n".join([header, "|" + "---|" * len(lines[0].split(CELL_BORDER)), *rows])


def paragraph(text):
    return textwrap.fill(text, PAGE_WIDTH, break_long_words=False, break_on_hyphens=False)


def section(table):
    measured = table.measured
    yield f"### {table.title}"
    yield paragraph(table.method)
    if measured.lines:
        yield markdown(measured.lines)
    yield from map(paragraph, measured.remarks)
    yield paragraph(
        f"*Data:* {table.data} *Command:* `{measured.command}`. *Machine:* {measured.machine}."
    )


def page():
    blocks = [(FOLDER / "introduction.md").read_text("utf-8").strip()]
    for chapter, names in CHAPTERS.items():
        blocks.append(f"## {chapter}")
        for name in names:
            for table in load(name).values():
                blocks.extend(section(table))
    return "\n\n".join(blocks) + "\n"


def write_page():
    PAGE.write_text(page(), "utf-8", newline="\n")


if __name__ == "__main__":
    write_page()
