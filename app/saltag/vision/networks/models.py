"""What a model is: where its weights come from, and how they become a prepared folder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

GRAPH_FILE = "model.onnx"

Progress = Callable[[str, int, int], None]
"""Told the stage in words, how much of it is done, and its total."""


@dataclass(frozen=True)
class Download:
    """A run of bytes from a file in the publisher's repository; often the whole file."""

    file: str
    size: int
    sha256: str
    start: int = 0

    @property
    def saved_as(self) -> str:
        return f"{self.file}.from-{self.start}" if self.start else self.file


@dataclass(frozen=True)
class Model:
    name: str
    build: int
    """Raise it with any change to what `prepare` writes."""
    repository: str
    revision: str
    downloads: tuple[Download, ...]
    prepare: Callable[[Path, Path], None]
    """Given the folder of downloads, fills an empty folder. It runs in a process of its own."""

    def folder(self, directory: Path) -> Path:
        return directory / f"{self.name}-v{self.build}"
