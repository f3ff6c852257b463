"""Text in spreadsheet cells: several labels in one, and the apostrophe that keeps text as it is.

`labels_in(label_cell(label)) == [label]` and `text_in(text_cell(text)) == text`.
"""

import re

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_REWRITTEN_NUMBER = re.compile(r"0\d+|\d{12,}|\d+\.\d*0|\d+e[+-]?\d+|\d+([-/:]\d+)+", re.I)
# Spreadsheets' errors, in any language, and what databases and data frames write for a gap.
_NO_VALUE = re.compile(r"#([^\sa-z]/[^\sa-z]|NV|[^\sa-z]+[!?]|##+)|Err:\d+|N/?A|NaN|NULL|\\N")
# The semicolon of an HTML entity, as in text copied from a web shop, separates nothing.
_SEPARATOR = re.compile(r"(?<!&amp)(?<!&nbsp)(?<!&quot)(?<!&#39);|[|\r\n]")
_COMMA_OUTSIDE_NUMBER = re.compile(r"(?<!\d),|,(?!\d)")
_QUOTED = r"""'[^']*'|"[^"]*\""""
_PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s*(?:,\s*)?)*\]")


def text_cell(text: str) -> str:
    """A cell that a spreadsheet neither runs as a formula nor rewrites as a number or date."""
    return f"'{text}" if _is_fragile(text) else text


def text_in(cell: str) -> str:
    return cell.removeprefix("'") if _is_fragile(cell) else cell


def label_cell(label: str) -> str:
    return f"'{label}" if _needs_apostrophe(label) else label


def stands_for_no_value(cell: str) -> bool:
    return _NO_VALUE.fullmatch(cell.strip()) is not None


def labels_in(cell: str) -> list[str]:
    cell = cell.strip()
    if cell.startswith("'") and _needs_apostrophe(cell):
        return [cell[1:]]
    return [label for piece in _pieces(cell) if (label := piece.strip())]


def _pieces(cell: str) -> list[str]:
    if _PRINTED_LIST.fullmatch(cell):
        return [quoted[1:-1] for quoted in re.findall(_QUOTED, cell)]
    if _SEPARATOR.search(cell):
        return _SEPARATOR.split(cell)
    # "milk 1,5%" is one label, and "3,14,15" is three class numbers.
    has_words = any(character.isalpha() for character in cell)
    return _COMMA_OUTSIDE_NUMBER.split(cell) if has_words else cell.split(",")


def _is_fragile(text: str) -> bool:
    bare = text.lstrip("'")
    return bool(_FORMULA.match(bare) or _REWRITTEN_NUMBER.fullmatch(bare))


def _needs_apostrophe(label: str) -> bool:
    bare = label.lstrip("'")
    return _is_fragile(bare) or stands_for_no_value(bare) or _pieces(bare) != [bare]
