"""The shapes on the wire, shared by the API and the SDK."""

from saltag.schemas.answers import (
    Annotation,
    Answer,
    Box,
    Classification,
    FoundObject,
    ImageSize,
    Neighbor,
    ScoredLabel,
)
from saltag.schemas.base import Health, ProblemDocument
from saltag.schemas.collections import (
    CollectionInfo,
    CollectionList,
    CollectionSettings,
    LabelDeclaration,
    LabelInfo,
    LabelList,
    LabelRename,
    Recomputation,
)
from saltag.schemas.examples import (
    AddedExample,
    BatchInfo,
    BatchList,
    Deletion,
    ExampleIds,
    ExampleInfo,
    ExamplePage,
    Relabelling,
)
from saltag.schemas.imports import ImportOptions, ImportProgress, ImportReport, SkippedFile
from saltag.schemas.keys import KeyInfo, KeyList, KeyRequest, NewKey

__all__ = [
    "AddedExample",
    "Annotation",
    "Answer",
    "BatchInfo",
    "BatchList",
    "Box",
    "Classification",
    "CollectionInfo",
    "CollectionList",
    "CollectionSettings",
    "Deletion",
    "ExampleIds",
    "ExampleInfo",
    "ExamplePage",
    "FoundObject",
    "Health",
    "ImageSize",
    "ImportOptions",
    "ImportProgress",
    "ImportReport",
    "KeyInfo",
    "KeyList",
    "KeyRequest",
    "LabelDeclaration",
    "LabelInfo",
    "LabelList",
    "LabelRename",
    "Neighbor",
    "NewKey",
    "ProblemDocument",
    "Recomputation",
    "Relabelling",
    "ScoredLabel",
    "SkippedFile",
]
