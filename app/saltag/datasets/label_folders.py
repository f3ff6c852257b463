"""Labels from the names of folders."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from saltag.datasets.listing import File, Parts, require_decoded, shown
from saltag.datasets.model import Skipped
from saltag.datasets.splits import Splits, is_split_name
from saltag.errors import InvalidDataset
from saltag.labels import fold_label

_NO_LABEL_FOLDER = (
    "It is not in a label's folder. Move it into one, list it in a labels.csv, or give a label."
)
_CHOOSE_LEVEL = (
    "Give --label-level 2 (label_level in a request) to label by the folders above, "
    "or --label-level 1 to label by these."
)
_NEVER_A_LABEL = re.compile(r"(jpeg)?images|imgs?")
# These can be labels beside others, such as `drawings`.
_NO_LABEL_ALONE = re.compile(r"image|photos?|pictures?|pics")


class LabelFolders:
    """The folders that name the labels of these pictures."""

    def __init__(
        self, pictures: Sequence[File], top_name: str | None, splits: Splits, label_level: int
    ) -> None:
        self.labels: dict[File, list[str]] = {}
        self.skipped: list[Skipped] = []
        self._top_name = top_name
        self._examples: dict[Parts, Parts] = {}
        """For each label's folder, written without splits, a path that it has in the source."""

        label_folders = {
            folder: _above(splits.without_splits(folder), label_level - 1)
            for folder in {picture.folder for picture in pictures}
        }
        sizes = Counter(
            folder for picture in pictures if (folder := label_folders[picture.folder]) is not None
        )
        around_splits = set(map(splits.without_splits, splits.kinds))
        wrappers, self._crowded = _wrappers(sizes, around_splits)

        def label_of(folder: Parts) -> str | None:
            label_folder = label_folders[folder]
            if label_folder is None or label_folder in wrappers:
                return None
            # In data/train/1.jpg, `data` wraps a split; cats/train beside dogs/train is a label.
            if len(sizes) == 1 and _above(folder, label_level - 1) in splits.kinds:
                return None
            if not label_folder and (top_name is None or is_split_name(top_name)):
                return None
            self._examples.setdefault(label_folder, folder)
            return self._name(label_folder)

        names = {folder: label_of(folder) for folder in sorted(label_folders)}
        for picture in pictures:
            if (name := names[picture.folder]) is None:
                self.skipped.append(Skipped(picture.path, _NO_LABEL_FOLDER))
            else:
                require_decoded((name,))
                self.labels[picture] = [name]

    def doubts(self) -> list[str]:
        """Notes on labels that may be meant otherwise. Raises where that is as likely as not."""
        by_label: dict[str, list[Parts]] = defaultdict(list)
        for folder in self._examples:
            by_label[fold_label(self._name(folder).strip())].append(folder)
        for label, (folder, *_) in by_label.items():
            if _NEVER_A_LABEL.fullmatch(label) or (
                len(by_label) == 1 and _NO_LABEL_ALONE.fullmatch(label)
            ):
                raise InvalidDataset(
                    f"The name of {self._path(folder)} does not say what its pictures show. "
                    f"{_CHOOSE_LEVEL} Or give --label, or add a labels.csv."
                )
        return [*self._repeated(by_label), *self._nested()]

    def _repeated(self, by_label: dict[str, list[Parts]]) -> list[str]:
        """cats/edited beside dogs/edited has the shape of monday/cats beside tuesday/cats."""
        for first, *others in by_label.values():
            if other := next((folder for folder in others if folder[:-1] != first[:-1]), None):
                doubt = f"{self._path(first)} and {self._path(other)} give the same label."
                if len(by_label) <= len({folder[:-1] for folder in self._examples}):
                    raise InvalidDataset(f"{doubt} {_CHOOSE_LEVEL}")
                return [f"{doubt} To label by the folders above, give --label-level 2."]
        return []

    def _nested(self) -> list[str]:
        if self._crowded:
            raise InvalidDataset(
                f"There are pictures both in {shown(self._crowded)} and in the folder above it. "
                "Give --label (label in a request) to learn them all under one label, "
                "or --label-level 1 to label each by its own folder."
            )
        for folder in self._examples:
            if any(folder[:end] in self._examples for end in range(1, len(folder))):
                return [
                    f"Folders inside a label's folder, such as {self._path(folder)}, are labels "
                    "of their own. To join two labels, rename one to the other."
                ]
        return []

    def _name(self, folder: Parts) -> str:
        return folder[-1] if folder else self._top_name or ""

    def _path(self, folder: Parts) -> str:
        return shown(self._examples[folder] or (self._name(folder),))


def _above(folder: Parts, steps: int) -> Parts | None:
    return folder[: len(folder) - steps] if steps <= len(folder) else None


def _wrappers(sizes: Counter[Parts], around_splits: set[Parts]) -> tuple[set[Parts], Parts | None]:
    """The folders that hold all the others, and whose own pictures are covers or strays.

    Also returns the single folder, if any, that has too many pictures beside it to tell.
    """
    remaining = sorted(sizes, reverse=True)
    wrappers: set[Parts] = set()
    # What lies below a folder sorts next to it, so the two ends of the list decide.
    while len(remaining) > 1 and remaining[0][: len(remaining[-1])] == remaining[-1]:
        outer = remaining.pop()
        has_only_a_cover = sizes[outer] == 1 < sizes[remaining[0]]
        if len(remaining) == 1 and not has_only_a_cover and outer not in around_splits:
            return wrappers, remaining[0]
        wrappers.add(outer)
    return wrappers, None
