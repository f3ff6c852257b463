"""Labels from the names of folders."""

from collections.abc import Collection, Sequence

from saltag.datasets.listing import File, Parts, require_decoded
from saltag.datasets.model import Skipped
from saltag.datasets.splits import Splits, is_split_name

_NO_LABEL_FOLDER = (
    "It is not in a label's folder. Move it into one, list it in a labels.csv, or give a label."
)


def labels_from_folders(
    pictures: Sequence[File],
    top_name: str | None,
    splits: Splits,
    label_level: int,
    skipped: list[Skipped],
) -> dict[File, list[str]]:
    """The label of each picture that has one. The others join `skipped`."""
    label_folders = {
        folder: _above(splits.without_splits(folder), label_level - 1)
        for folder in {picture.folder for picture in pictures}
    }
    candidates = {folder for folder in label_folders.values() if folder is not None}
    wrappers = _wrappers(candidates)

    def label_of(folder: Parts) -> str | None:
        label_folder = label_folders[folder]
        if label_folder is None or label_folder in wrappers:
            return None
        # In data/train/1.jpg, `data` wraps a split; only cats/train beside dogs/train is a label.
        if len(candidates) == 1 and _above(folder, label_level - 1) in splits.kinds:
            return None
        if label_folder:
            return label_folder[-1]
        return None if top_name is None or is_split_name(top_name) else top_name

    names = {folder: label_of(folder) for folder in label_folders}
    labels = {}
    for picture in pictures:
        if (name := names[picture.folder]) is None:
            skipped.append(Skipped(picture.path, _NO_LABEL_FOLDER))
        else:
            require_decoded((name,))
            labels[picture] = [name]
    return labels


def _above(folder: Parts, steps: int) -> Parts | None:
    return folder[: len(folder) - steps] if steps <= len(folder) else None


def _wrappers(folders: Collection[Parts]) -> set[Parts]:
    """The folders that hold all the others. A picture right inside one is a cover or a stray."""
    remaining = sorted(folders, reverse=True)
    wrappers = set()
    # What lies below a folder sorts next to it, so the two ends of the list decide.
    while len(remaining) > 1 and remaining[0][: len(remaining[-1])] == remaining[-1]:
        wrappers.add(remaining.pop())
    return wrappers
