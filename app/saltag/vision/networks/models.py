"""What a model is: where its weights come from, and how they become a prepared folder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

GRAPH_FILE = "model.onnx"

Progress = Callable[[str, int, int], None]
"""Told the stage in words, how much of it is done, and its total."""


@dataclass(frozen=True)
class Download:
    """A file in the publisher's repository, or the parts of it that a model needs."""

    file: str
    size: int
    sha256: str
    """Of the bytes that are fetched, in their order."""
    skip: range = range(0)
    """Bytes that are not fetched, and read as zeros."""

    @property
    def spans(self) -> list[range]:
        return [span for span in (range(self.skip.start), range(self.skip.stop, self.size)) if span]

    def bytes_before(self, position: int) -> int:
        """How many of the file's bytes before this position are fetched."""
        return sum(len(range(span.start, min(span.stop, position))) for span in self.spans)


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

    @property
    def download_bytes(self) -> int:
        return sum(download.bytes_before(download.size) for download in self.downloads)

    def folder(self, directory: Path) -> Path:
        return directory / f"{self.name}-v{self.build}"
