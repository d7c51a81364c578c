"""QGIS styles. QGIS applies one by itself if it has the name of its layer, and ends in .qml."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

_QGIS_VERSION = "3.28.0"
"""QGIS would convert the style from that of its oldest release, if it named none."""
_MOST_BYTES = 2**22
_POINT = {"pointSize": "1", "pointSizeUnit": "MM", "maximumScreenError": "0.15"}
"""In mm on the screen. With the usual error of 0.3, a surface is drawn full of holes."""


class Swatch(NamedTuple):
    value: float
    colour: str
    """As #rrggbb."""
    label: str


class Legend(NamedTuple):
    swatches: Sequence[Swatch]
    """In rising order."""
    blended: bool
    """If not, the values are codes, and one that has no swatch is not drawn."""


def style_path(layer: Path) -> Path:
    return layer.with_suffix(".qml")


def is_replaceable(path: Path) -> bool:
    """Whether there is no such file, or it is a style of ours that nobody has changed."""
    if not os.path.lexists(path):
        return True
    try:
        if not path.is_file() or path.stat().st_size > _MOST_BYTES:
            return False
        content = path.read_bytes()
    except OSError:
        return False
    return os.access(path, os.W_OK) and content == _signed(content.partition(b"\n")[2])


def raster_style(legend: Legend) -> bytes:
    """Of the first band."""
    pipe = Element("pipe")
    renderer = SubElement(pipe, "rasterrenderer", band="1", opacity="1", alphaBand="-1")
    if legend.blended:
        low, high = _ends(legend)
        renderer.attrib.update(
            type="singlebandpseudocolor", classificationMin=low, classificationMax=high
        )
        SubElement(renderer, "rastershader").append(_shader(legend))
    else:
        renderer.set("type", "paletted")
        palette = SubElement(renderer, "colorPalette")
        for each in legend.swatches:
            SubElement(palette, "paletteEntry", _entry(each))
    return _document(pipe)


def cloud_style(attribute: str, legend: Legend) -> bytes:
    renderer = Element("renderer", _POINT, attribute=attribute)
    if legend.blended:
        low, high = _ends(legend)
        renderer.attrib.update(type="ramp", min=low, max=high)
        renderer.append(_shader(legend))
    else:
        renderer.set("type", "classified")
        categories = SubElement(renderer, "categories")
        for value, colour, label in legend.swatches:
            entry = {"value": str(int(value)), "color": _channels(colour), "label": label}
            SubElement(categories, "category", entry, render="true")
    return _document(renderer)


def true_colour_style(brightest: int) -> bytes:
    renderer = Element("renderer", _POINT, type="rgb", red="Red", green="Green", blue="Blue")
    for channel in ("red", "green", "blue"):
        stretch = SubElement(renderer, f"{channel}ContrastEnhancement")
        parts = {"minValue": 0, "maxValue": brightest, "algorithm": "StretchToMinimumMaximum"}
        for name, value in parts.items():
            SubElement(stretch, name).text = str(value)
    return _document(renderer)


def _shader(legend: Legend) -> Element:
    low, high = _ends(legend)
    shader = Element(
        "colorrampshader", colorRampType="INTERPOLATED", minimumValue=low, maximumValue=high
    )
    # The items colour the layer. The gradient is what QGIS starts from when a user edits them.
    first, *inner, last = legend.swatches
    stops = (
        f"{(each.value - first.value) / (last.value - first.value)!r};{_channels(each.colour)}"
        for each in inner
    )
    gradient = SubElement(shader, "colorramp", type="gradient", name="[source]")
    options = SubElement(gradient, "Option", type="Map")
    values = _channels(first.colour), _channels(last.colour), ":".join(stops)
    for name, value in zip(("color1", "color2", "stops"), values, strict=True):
        SubElement(options, "Option", type="QString", name=name, value=value)
    for each in legend.swatches:
        SubElement(shader, "item", _entry(each))
    # A continuous legend would name only its two ends, and not the tolerance.
    SubElement(shader, "rampLegendSettings", useContinuousLegend="0")
    return shader


def _entry(swatch: Swatch) -> dict[str, str]:
    value, colour, label = swatch
    return {"value": repr(value), "color": colour, "alpha": "255", "label": label}


def _ends(legend: Legend) -> tuple[str, str]:
    return repr(legend.swatches[0].value), repr(legend.swatches[-1].value)


def _channels(colour: str) -> str:
    return ",".join(map(str, (*bytes.fromhex(colour[1:]), 255)))


def _document(content: Element) -> bytes:
    root = Element("qgis", version=_QGIS_VERSION, styleCategories="Symbology")
    root.append(content)
    indent(root)
    return _signed(tostring(root) + b"\n")


def _signed(body: bytes) -> bytes:
    checksum = hashlib.sha256(body).hexdigest()[:16]
    remark = f"<!-- Written by pointsure, which replaces it unless it is changed: {checksum} -->"
    return remark.encode() + b"\n" + body
