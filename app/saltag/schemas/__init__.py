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
from saltag.schemas.queries import (
    AddOptions,
    AnnotateOptions,
    ClassifyOptions,
    ExampleFilter,
    SaliencyOptions,
)

__all__ = [
    "AddOptions",
    "AddedExample",
    "AnnotateOptions",
    "Annotation",
    "Answer",
    "BatchInfo",
    "BatchList",
    "Box",
    "Classification",
    "ClassifyOptions",
    "CollectionInfo",
    "CollectionList",
    "CollectionSettings",
    "Deletion",
    "ExampleFilter",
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
    "SaliencyOptions",
    "ScoredLabel",
    "SkippedFile",
]
