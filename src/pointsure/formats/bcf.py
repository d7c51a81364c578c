"""BCF 2.1, the file in which BIM viewers exchange issues. Its coordinates are metres."""

import io
import re
import uuid
import zipfile
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element as Node
from xml.etree.ElementTree import SubElement, tostring

import numpy as np

from pointsure.formats.mesh.model import Element

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_IFC_GUID = re.compile(r"[\w$]{22}", re.ASCII)
_SIGHT, _UP = np.array([[2, 2, -1], [1, 1, 4]]) / np.sqrt([[9], [18]])


class Topic(NamedTuple):
    element: Element
    label: str
    title: str
    description: str


def encode_topics(topics: Iterable[Topic]) -> bytes:
    """A topic's id follows from its element's, so that a viewer updates it after a new scan."""
    content, now = io.BytesIO(), datetime.now(UTC).isoformat(timespec="seconds")
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        version = Node("Version", VersionId="2.1")
        _add(version, DetailedVersion="2.1")
        files = {"bcf.version": version}
        for index, topic in enumerate(topics, 1):
            guid = uuid.uuid5(uuid.NAMESPACE_OID, f"pointsure {topic.element.global_id!a}")
            while f"{guid}/markup.bcf" in files:  # Some models give two elements one GlobalId.
                guid = uuid.uuid5(guid, "next")
            view = str(uuid.uuid5(guid, "view"))
            files[f"{guid}/markup.bcf"] = _markup(topic, str(guid), view, index, now)
            files[f"{guid}/viewpoint.bcfv"] = _viewpoint(topic.element, view)
        for name, root in files.items():
            if name.endswith("/markup.bcf"):  # The specification asks for an entry for each folder.
                archive.mkdir(name.removesuffix("markup.bcf"))
            archive.writestr(name, tostring(root, "UTF-8", xml_declaration=True))
    return content.getvalue()


def _add(parent: Node, **children: object) -> None:
    """Add children in this order, which the schema fixes. An array is a point or a direction."""
    for tag, value in children.items():
        child = SubElement(parent, tag)
        if isinstance(value, np.ndarray):
            _add(child, **dict(zip("XYZ", value.round(6).tolist(), strict=True)))
        else:
            child.text = _NOT_XML.sub("\ufffd", str(value))


def _markup(topic: Topic, guid: str, view: str, index: int, date: str) -> Node:
    root = Node("Markup")
    _add(SubElement(SubElement(root, "Header"), "File"), Filename=topic.element.file)
    _add(
        SubElement(root, "Topic", Guid=guid, TopicType="Issue", TopicStatus="Open"),
        Title=topic.title,
        Index=index,
        Labels=topic.label,
        CreationDate=date,
        CreationAuthor="pointsure",
        Description=topic.description,
    )
    _add(SubElement(root, "Viewpoints", Guid=view), Viewpoint="viewpoint.bcfv")
    return root


def _viewpoint(element: Element, guid: str) -> Node:
    """Select the element, look at it from above, and cut away all but what is next to it."""
    root, box_m = Node("VisualizationInfo", Guid=guid), np.reshape(element.box_m, (2, 3))
    components = SubElement(root, "Components")
    if _IFC_GUID.fullmatch(element.global_id):
        SubElement(SubElement(components, "Selection"), "Component", IfcGuid=element.global_id)
    SubElement(components, "Visibility", DefaultVisibility="true")
    distance_m = 1.2 * np.linalg.norm(box_m[1] - box_m[0]) + 2
    _add(
        SubElement(root, "PerspectiveCamera"),
        CameraViewPoint=box_m.mean(0) - distance_m * _SIGHT,
        CameraDirection=_SIGHT,
        CameraUpVector=_UP,
        FieldOfView=60,
    )
    planes = SubElement(root, "ClippingPlanes")
    for corner_m, sign in zip(box_m, (-1, 1), strict=True):
        for axis in sign * np.eye(3):
            _add(SubElement(planes, "ClippingPlane"), Location=corner_m + axis / 2, Direction=axis)
    return root
