"""Files of boxes that cannot be read, beside which folder names are hardly meant as labels."""

import re
from collections.abc import Iterable, Sequence

from saltag.datasets.boxes.model import read_start
from saltag.datasets.listing import File
from saltag.errors import InvalidDataset

_SIGNS = {
    "CVAT's own XML": re.compile(r"<annotations>\s*<version>"),
    "LabelMe's JSON": re.compile(r'"shapes"\s*:\s*\['),
    "Label Studio's JSON": re.compile(r'"(rectangle|polygon)labels"\s*:'),
    "CreateML's JSON": re.compile(r'"coordinates"\s*:\s*\{\s*"x"'),
    "FiftyOne's JSON": re.compile(r'"bounding_box"\s*:\s*\['),
    "VIA's JSON": re.compile(r'"shape_attributes"\s*:'),
    "COCO's panoptic JSON": re.compile(r'"segments_info"\s*:'),
}
_NAME_FOR_A_SET = re.compile(r"_?(annotations?|instances)([_.-]|$)", re.I)


def refuse_unread_boxes(files: Iterable[File], pictures: Sequence[File]) -> None:
    """For a source in which no COCO, Pascal VOC or YOLO file was found."""
    names = {name for picture in pictures for name in (picture.stem, picture.name)}
    sidecars: dict[File, bool] = {}
    for file in files:
        if file.suffix not in (".json", ".xml", ".txt"):
            continue
        start = read_start(file, 1 << 14)
        if file.suffix != ".txt":
            for format_name, sign in _SIGNS.items():
                if sign.search(start):
                    raise _refusal(file, f"is {format_name}")
        is_empty = not start.strip()
        if file.stem in names:
            sidecars[file] = is_empty
        elif _NAME_FOR_A_SET.match(file.stem):
            raise _refusal(file, "is empty" if is_empty else "may hold boxes")
    # If some have text, they are captions.
    if sidecars and all(sidecars.values()):
        raise _refusal(next(iter(sidecars)), "is empty")


def _refusal(file: File, finding: str) -> InvalidDataset:
    return InvalidDataset(
        f"{file.path} {finding}. To learn boxes, save them as COCO, Pascal VOC or YOLO. "
        "To label by folder instead, give --label-level 1."
    )
