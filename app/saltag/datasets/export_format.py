"""The records inside an export. docs/files.md describes the format."""

from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from saltag.schemas.base import ExampleId, ExampleState, Ref

FORMAT = "saltag-export"
VERSION = 2
HEADER_FILE = "saltag-export.json"
EXAMPLES_FILE = "examples.jsonl"


class Stamp(BaseModel):
    """The part of the header that every version shares."""

    format: str = Field(pattern=f"^{FORMAT}$")
    version: int = Field(ge=1)


class LabelRecord(BaseModel):
    name: str
    description: str | None = Field(default=None, max_length=1000, pattern=r"^[^\x00]*$")


class HeaderRecord(Stamp):
    name: str
    pipeline: str
    settings: dict[str, Any]
    labels: list[LabelRecord]


class ExampleRecord(BaseModel):
    id: ExampleId
    file: str
    state: ExampleState
    labels: list[str]
    refs: list[Ref]
    paths: list[str] | None = None
    """Those of the refs that an import made from file paths. Version 1 does not say."""
    keep: bool = False
    stored: bool = False
    """In a zip from the SDK: the file is left out, because the server has the picture."""

    @model_validator(mode="after")
    def _labels_fit_state(self) -> Self:
        if bool(self.labels) != (self.state == "labelled"):
            raise ValueError("an example has labels if, and only if, its state is 'labelled'")
        if self.keep and self.state == "review":
            raise ValueError("a picture that waits for review has no labels to keep")
        return self
