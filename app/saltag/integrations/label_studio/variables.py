"""Filling in the `$variables` of a labelling configuration from a task's data.

It follows `parseValue` in Label Studio's editor.
"""

import re
from collections.abc import Mapping
from typing import Any

_VARIABLE = re.compile(r"(\$[\w\[\].{}]+)", re.ASCII)
_MAX_COMPOSED_LENGTH = 4096


def resolve(value: str, data: Mapping[str, Any]) -> object:
    """`$a.b[0]` gives whatever is there, and a text with variables in it gives a text.

    None if a variable is missing.
    """
    if value.startswith("$") and value[1:] in data:
        return data[value[1:]]
    if _VARIABLE.fullmatch(value):
        return _look_up(value, data)
    text = ""
    for position, part in enumerate(_VARIABLE.split(value)):
        filled = _look_up(part, data) if position % 2 else part
        if not isinstance(filled, str | int) or len(text) + len(str(filled)) > _MAX_COMPOSED_LENGTH:
            return None
        text += str(filled)
    return text


def _look_up(variable: str, data: object) -> object:
    for step in re.findall(r"[^$.\[\]]+", variable):
        if isinstance(data, dict):
            data = data.get(step)
        elif isinstance(data, list) and re.fullmatch(r"[0-9]{1,9}", step) and int(step) < len(data):
            data = data[int(step)]
        else:
            return None
    return data
