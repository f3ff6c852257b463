"""The Label Studio projects that a collection serves."""

from pydantic import Field

from saltag.schemas.base import Output


class LabelStudioProject(Output):
    id: int
    waiting: int = Field(description="Webhooks and syncs that are stored and not yet learned.")
    retrying: int = Field(description="Annotations and syncs that failed and will be tried again.")
    last_error: str | None = Field(description="The latest failure since the last sync began.")


class LabelStudioProjectList(Output):
    items: list[LabelStudioProject]
