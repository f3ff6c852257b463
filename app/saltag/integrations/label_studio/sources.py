"""How refs and boxes name the annotation that they came from."""

import re
from typing import NamedTuple, Self

BATCH = "label-studio"
PREFIX = "label-studio:"

_SOURCE = re.compile(
    PREFIX + r"([\d.-]+)/task/([0-9]{1,19})/annotation/([0-9]{1,19})/([^/]+)/(\w+)"
)


class Source(NamedTuple):
    """An annotation, as it was saved at one time. Later ones sort last."""

    saved_at: str
    project: str
    """Its uid."""
    task: int
    annotation: int
    digest: str
    """Of its labels. Renaming one in Label Studio changes annotations without saving them anew."""

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Reads the start of `text`."""
        if match := _SOURCE.match(text):
            project, task, annotation, saved_at, digest = match.groups()
            return cls(saved_at, project, int(task), int(annotation), digest)
        return None

    def __str__(self) -> str:
        task = task_ref(self.project, self.task)
        return f"{task}/annotation/{self.annotation}/{self.saved_at}/{self.digest}"

    @property
    def project_id(self) -> str:
        return self.project.partition(".")[0]

    @property
    def annotation_ref(self) -> str:
        return annotation_ref(self.project, self.annotation)

    @property
    def lookup_refs(self) -> set[str]:
        """Every example that it taught has these, since a deletion's webhook gives only an id."""
        return {task_ref(self.project, self.task), self.annotation_ref}


def task_ref(project: str, task: int) -> str:
    return f"{PREFIX}{project}/task/{task}"


def annotation_ref(project: str, annotation: int) -> str:
    return f"{PREFIX}{project}/annotation/{annotation}"
