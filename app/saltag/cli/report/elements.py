"""Building HTML and SVG as a tree, so that labels and file names stay text."""

from xml.etree.ElementTree import Element


def tag(name: str, /, *children: Element | str, **attributes: str | float) -> Element:
    """`class_` is written as `class`, and `text_anchor` as `text-anchor`."""
    element = Element(name)
    for key, value in attributes.items():
        text = value if isinstance(value, str) else f"{value:.5g}"
        element.set(key.rstrip("_").replace("_", "-"), text)
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + child
        else:
            element.text = (element.text or "") + child
    return element
