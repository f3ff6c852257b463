"""Copying pictures into a folder for each answer, for `--sort`."""

import filecmp
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import TypeVar

from saltag.cli.outputs import Mirror
from saltag.cli.terminal import say
from saltag.datasets.export import folder_name
from saltag.errors import SaltagError
from saltag.wording import counted

A = TypeVar("A")


class Sorter:
    """Never moves, deletes or overwrites a file, and copies nothing twice if it is run again."""

    def __init__(self, folder: Path, files: Sequence[Path]) -> None:
        self._folder = folder
        self._groups = [path for path in folder.glob("*") if path.is_dir()]
        sorted_before = {group.resolve() for group in self._groups}
        self.sources = [file for file in files if file.parent.resolve() not in sorted_before]
        """Without the copies of an earlier run."""
        if not self.sources:
            raise SaltagError(f"These pictures are in {folder} already. Sort into another folder.")
        self._mirror = Mirror(Path(), self.sources)
        self._namesakes = Counter(file.name.casefold() for file in self.sources)

    def sorting(
        self, outcomes: Iterable[tuple[str, A | str]], group_of: Callable[[A], str]
    ) -> Iterator[tuple[str, A | str]]:
        """Passes the outcomes on, and copies each file that has an answer."""
        elsewhere = 0
        for file, answer in outcomes:
            if not isinstance(answer, str):
                copy = self._copy(Path(file), self._folder / folder_name(group_of(answer)))
                others = (group / copy.name for group in self._groups if group != copy.parent)
                elsewhere += any(_is_copy(other, copy) for other in others)
            yield file, answer
        if elsewhere:
            say(
                f"An earlier run left {counted(elsewhere, 'picture')} in another of the folders in "
                f"{self._folder}. Nothing is deleted: sort into a new folder to be rid of those.",
                style="yellow",
                stderr=True,
            )

    def _copy(self, file: Path, group: Path) -> Path:
        group.mkdir(parents=True, exist_ok=True)
        has_namesake = self._namesakes[file.name.casefold()] > 1
        name = Path("_".join(self._mirror.path(file).parts) if has_namesake else file.name)
        numbered = (f"{name.stem}-{n}{name.suffix}" if n > 1 else name for n in count(1))
        path = next(p for p in map(group.joinpath, numbered) if _is_free(p) or _is_copy(p, file))
        if _is_free(path):
            with file.open("rb") as source, path.open("xb") as target:
                shutil.copyfileobj(source, target)
        return path


def _is_free(path: Path) -> bool:
    return not (path.exists() or path.is_symlink())


def _is_copy(path: Path, file: Path) -> bool:
    return path.is_file() and filecmp.cmp(path, file, shallow=False)
