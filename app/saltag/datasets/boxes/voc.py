"""Pascal VOC: an XML file for each picture, with corners in pixels."""

import re
from functools import partial
from xml.etree.ElementTree import Element, ParseError, SubElement, TreeBuilder, indent, tostring

from defusedxml.ElementTree import DefusedXMLParser

from saltag.datasets.boxes.model import (
    MAX_SIDECAR_BYTES,
    BoxedPicture,
    Corners,
    Drawing,
    number,
    read_start,
    rotated,
    stated_size,
)
from saltag.datasets.listing import File
from saltag.errors import InvalidDataset

_ROOT = re.compile(r"<annotation[\s>/]")
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_MAX_ELEMENTS = 100_000


def is_voc(file: File) -> bool:
    return file.suffix == ".xml" and _ROOT.search(read_start(file, 4096)) is not None


def read(file: File) -> Drawing:
    root, lines = _parse(file)
    # Files are often renamed in pairs, which leaves the name inside stale.
    stated_name = (root.findtext("filename") or "").strip()
    same_kind = f"{file.stem}.{stated_name.rpartition('.')[2]}"
    size = stated_size(root.findtext("size/width"), root.findtext("size/height"))
    drawing = Drawing(file, [same_kind, file.stem, stated_name], size)
    for element in root.iter("object"):
        drawing.add(f"Line {lines[element]}", partial(_read_object, element))
    return drawing


def _read_object(element: Element) -> tuple[str, Corners]:
    left, top, right, bottom = (number(element.findtext(f"bndbox/{name}")) for name in _CORNERS)
    degrees = number(element.findtext("attributes/attribute[name='rotation']/value") or 0)
    return element.findtext("name") or "", rotated((left, top, right, bottom), degrees)


def _parse(file: File) -> tuple[Element, dict[Element, int]]:
    """The root, and the line on which each element starts."""
    lines: dict[Element, int] = {}

    def new_element(tag: str, attributes: dict[str, str]) -> Element:
        if len(lines) == _MAX_ELEMENTS:
            raise InvalidDataset(f"It has more than {_MAX_ELEMENTS:,} elements.")
        element = Element(tag.rpartition("}")[2], attributes)
        lines[element] = parser.parser.CurrentLineNumber
        return element

    parser = DefusedXMLParser(target=TreeBuilder(new_element))
    try:
        parser.feed(file.read(MAX_SIDECAR_BYTES))
        return parser.close(), lines
    except (ParseError, LookupError, ValueError) as error:
        raise InvalidDataset(f"It is not XML that Saltag can read ({error}).") from error


def write(picture: BoxedPicture) -> str:
    """In whole pixels, since many loaders take nothing else."""
    root = Element("annotation")
    _add(root, filename=picture.name)
    _add(SubElement(root, "size"), width=picture.width, height=picture.height, depth=3)
    for drawn in picture.objects:
        element, box = SubElement(root, "object"), drawn.box
        _add(element, name=drawn.label, pose="Unspecified", truncated=0, difficult=0)
        left, top = min(round(box.x), picture.width - 1), min(round(box.y), picture.height - 1)
        right = max(left + 1, round(box.x + box.width))
        bottom = max(top + 1, round(box.y + box.height))
        _add(SubElement(element, "bndbox"), xmin=left, ymin=top, xmax=right, ymax=bottom)
    indent(root)
    return tostring(root, encoding="unicode") + "\n"


def _add(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = str(value)
