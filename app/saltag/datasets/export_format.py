"""The records inside an export. docs/files.md describes the format."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from saltag.datasets.model import State
from saltag.labels import is_plain_text

FORMAT = "saltag-export"
VERSION = 1
HEADER_FILE = "saltag-export.json"
EXAMPLES_FILE = "examples.jsonl"


def _plain(text: str) -> str:
    if not is_plain_text(text):
        raise ValueError("it holds a control character")
    return text


class Stamp(BaseModel):
    """The part of the header that every version shares."""

    format: str = Field(pattern=f"^{FORMAT}$")
    version: int = Field(ge=1)


class LabelRecord(BaseModel):
    name: str
    description: str | None = Field(default=None, pattern=r"^[^\x00]*$")


class HeaderRecord(Stamp):
    name: str
    pipeline: str
    settings: dict[str, Any]
    labels: list[LabelRecord]


class ExampleRecord(BaseModel):
    id: str = Field(pattern=r"^[0-9a-f]{64}$")
    file: str
    state: State
    labels: list[str]
    refs: list[Annotated[str, AfterValidator(_plain)]]

    @model_validator(mode="after")
    def _labels_fit_state(self) -> Self:
        if bool(self.labels) != (self.state == "labelled"):
            raise ValueError("an example has labels if, and only if, its state is 'labelled'")
        return self
