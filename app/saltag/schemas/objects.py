"""Boxes that a person drew. Coordinates are pixels of the upright picture."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

MAX_OBJECTS = 1000

_Pixels = Annotated[float, Field(allow_inf_nan=False, ge=-1e6, le=1e6)]


class DrawnBox(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    x: _Pixels = Field(examples=[61])
    y: _Pixels = Field(examples=[40])
    width: _Pixels = Field(gt=0, examples=[210])
    height: _Pixels = Field(gt=0, examples=[160])


class DrawnObject(BaseModel):
    """Other fields are ignored, so that an answer's objects can be sent back as they are."""

    model_config = ConfigDict(frozen=True, from_attributes=True)

    label: str = Field(examples=["horse"])
    box: DrawnBox
