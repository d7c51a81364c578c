"""What the report's tests share: the site's facts, and ways to read a page without a browser."""

import base64
import html
import json
import re
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from pointsure.verdict.accuracies import ACCURACIES
from pointsure.verdict.record import Finding

FROZEN = Path(__file__).parents[1] / "frozen"
ORIGIN = np.array([691_234.0, 5_334_567.0, 512.0])
SCAN_POINTS, VIEW_POINTS = 30_000, 12_000
SCAN_NAME = "<img src=x onerror=alert(1)> & {{ 7 * 7 }}.laz"
WALL_NAME = "</script><b id=injected>wall</b>"


def verdict_like(stored, result, least, most, *findings, basis="estimated", accuracy="absolute"):
    """A stored summary's verdict, with these findings in the place of its own."""
    share = Finding("share", {"share": (least + most) / 2, "least": least, "most": most})
    return replace(
        stored.verdict,
        result=result,
        basis=basis,
        accuracy=accuracy,
        results=dict.fromkeys(ACCURACIES, "undecided") | {accuracy: result},
        least_share=least,
        most_share=most,
        findings=[share, *findings],
    )


def text(page):
    """The words of a page, or of a piece of one."""
    markup = page if isinstance(page, str) else page.read_text(encoding="utf-8")
    markup = re.sub(r"<(script|style)\b.*?</\1>", "", markup, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def part(page, name):
    """The markup inside the element that has this id."""
    return re.search(rf'<(\w+)[^>]* id="{name}".*?>(.*?)</\1>', page.read_text("utf-8"), re.S)[2]


def table(page, name):
    """The rows below the head, by their first cell."""
    found = re.search(rf'<table id="{name}".*?</thead>(.*?)</table>', page.read_text("utf-8"), re.S)
    rows = [re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.S) for row in found[1].split("</tr>")]
    return {text(row[0]): [text(cell) for cell in row[1:]] for row in rows if row}


def shows(cell, value):
    """Whether the cell is that value, to as many decimals as it has."""
    if cell in ("<0.1%", ">99.9%"):
        return 0 < (value if cell[0] == "<" else 1 - value) <= 0.0005
    digits = cell.replace(",", "").replace("−", "-").removesuffix("%")
    scaled = 100 * value if cell.endswith("%") else value
    return abs(float(digits) - scaled) <= 0.5001 * 10.0 ** -len(digits.partition(".")[2])


def viewed(page):
    """What the 3D view was given, with its coordinates and fields unpacked."""
    data = json.loads(re.search(r'id="points">(.*?)</script>', page.read_text("utf-8"))[1])

    def unpack(packed, kind):
        planes = np.frombuffer(zlib.decompress(base64.b64decode(packed)), np.uint8)
        return planes.reshape(-1, data["count"]).T.copy().view(kind)[:, 0]

    steps = np.column_stack([unpack(column, "<f8") for column in data["xyz"]])
    fields = {field["name"]: unpack(field["values"], "<f4") for field in data["fields"]}
    return data | {"xyz": data["origin"] + steps / data["stepsPerUnit"], "fields": fields}
