"""What makes a label valid, and when two spellings are one label."""

import unicodedata
from collections.abc import Iterable

from saltag.errors import InvalidLabel

DEFAULT_MAX_LABEL_LENGTH = 200


def is_plain_text(text: str) -> bool:
    """False for control characters and lone surrogates, which no database or terminal takes."""
    return not any(unicodedata.category(character) in ("Cc", "Cs") for character in text)


def clean_label(text: str, max_length: int = DEFAULT_MAX_LABEL_LENGTH) -> str:
    """The label as it is stored: trimmed and in NFC."""
    label = unicodedata.normalize("NFC", text).strip()
    if not label:
        raise InvalidLabel("A label is empty. Give it at least one character besides spaces.")
    if len(label) > max_length:
        raise InvalidLabel(
            f"The label starting {label[:30]!r} has {len(label)} characters; "
            f"the limit is {max_length} (SALTAG_MAX_LABEL_LENGTH)."
        )
    if not is_plain_text(label):
        raise InvalidLabel(f"The label {label!r} holds a control character. Remove it.")
    return label


def fold_label(label: str) -> str:
    """The form in which labels are compared: letter case makes no new label."""
    return unicodedata.normalize("NFC", label.casefold())


def clean_labels(texts: Iterable[str], max_length: int = DEFAULT_MAX_LABEL_LENGTH) -> list[str]:
    """Clean labels in their order, without repeats; the first spelling stays."""
    spellings: dict[str, str] = {}
    for text in texts:
        label = clean_label(text, max_length)
        spellings.setdefault(fold_label(label), label)
    return list(spellings.values())


def same_labels(some: Iterable[str], others: Iterable[str]) -> bool:
    return set(map(fold_label, some)) == set(map(fold_label, others))
