"""The parts of a project's labelling configuration that Saltag can answer and learn from."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Literal
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from saltag.errors import InvalidParameter
from saltag.integrations.label_studio.messages import Task
from saltag.labels import fold_label

Kind = Literal["choices", "rectanglelabels"]

_KINDS: dict[str, Kind] = {"choices": "choices", "rectanglelabels": "rectanglelabels"}
_MAX_CONFIG_LENGTH = 2_000_000


@dataclass(frozen=True)
class Control:
    kind: Kind
    name: str
    image_name: str
    data_key: str
    takes_several: bool
    options: dict[str, str]
    """From a folded label to what Label Studio stores for it: its alias, or else its value."""

    def option_for(self, label: str | None) -> str | None:
        return self.options.get(fold_label(label)) if label else None

    def label_for(self, option: str) -> str:
        qualified = _qualified(self.name, option)
        return qualified if fold_label(qualified) in self.options else option

    def address_in(self, task: Task) -> str | None:
        address = task.data.get(self.data_key)
        return address if address and isinstance(address, str) else None


def read_controls(config: str) -> list[Control]:
    """Each `Choices` and `RectangleLabels` that is about one whole `Image`."""
    if len(config) > _MAX_CONFIG_LENGTH:
        raise InvalidParameter(
            f"The labelling configuration has more than {_MAX_CONFIG_LENGTH:,} characters."
        )
    try:
        root: Element = ElementTree.fromstring(config.strip(), forbid_dtd=True)
    except (ParseError, DefusedXmlException) as error:
        raise InvalidParameter(f"The labelling configuration is not plain XML: {error}") from error
    data_keys = {
        tag.get("name", ""): value.removeprefix("$")
        for tag in root.iter()
        if tag.tag.lower() == "image" and (value := tag.get("value", "").strip()).startswith("$")
    }
    controls = [
        Control(
            kind=kind,
            name=tag.get("name", ""),
            image_name=image_name,
            data_key=data_keys[image_name],
            takes_several=tag.get("choice") == "multiple",
            options=_options(tag),
        )
        for tag in root.iter()
        if (kind := _KINDS.get(tag.tag.lower()))
        and (image_name := tag.get("toName", "")) in data_keys
        and tag.get("perRegion", "").lower() != "true"
    ]
    return _with_distinct_options(controls)


def _with_distinct_options(controls: list[Control]) -> list[Control]:
    """A picture has one set of labels, in which `Yes` must still say which question it answers."""
    uses = Counter(
        (c.image_name, key) for c in controls if c.kind == "choices" for key in c.options
    )

    def key_in(control: Control, key: str) -> str:
        is_shared = control.kind == "choices" and uses[control.image_name, key] > 1
        return fold_label(_qualified(control.name, key)) if is_shared else key

    return [
        replace(c, options={key_in(c, key): stored for key, stored in c.options.items()})
        for c in controls
    ]


def _qualified(control_name: str, option: str) -> str:
    return f"{control_name.strip()}: {option.strip()}"


def _options(control: Element) -> dict[str, str]:
    options: dict[str, str] = {}
    waiting = list(control)
    while waiting:
        tag = waiting.pop()
        if tag.tag.lower() == "view":
            waiting.extend(tag)
        elif tag.tag.lower() in ("choice", "label") and (value := tag.get("value")):
            stored = tag.get("alias") or value
            options.setdefault(fold_label(value.strip()), stored)
            options[fold_label(stored.strip())] = stored
    return options
