"""`saltag label-studio`."""

import time
from typing import Annotated

import typer

from saltag.cli.terminal import (
    DEFAULT_COLLECTION,
    CollectionOption,
    JsonOption,
    progress_bar,
    say,
    show,
)
from saltag.client import Client, Collection
from saltag.errors import SaltagError
from saltag.schemas import LabelStudioProject
from saltag.wording import counted

app = typer.Typer(
    name="label-studio", help="Manage a collection's Label Studio projects.", no_args_is_help=True
)

ProjectArgument = Annotated[
    int, typer.Argument(min=0, help="The number in its address: 3 for /projects/3/data.")
]

_POLL_SECONDS = 0.5


@app.command()
def bind(project: ProjectArgument, collection: CollectionOption = DEFAULT_COLLECTION) -> None:
    """Let a collection serve a project. Needs an admin key that is tied to no collection."""
    with Client() as client:
        client.collection(collection).bind_label_studio(project)
    say(f"{collection!r} serves project {project}.")


@app.command()
def unbind(project: ProjectArgument, collection: CollectionOption = DEFAULT_COLLECTION) -> None:
    """Stop serving a project. The examples that it taught stay."""
    with Client() as client:
        client.collection(collection).unbind_label_studio(project)
    say(f"{collection!r} does not serve project {project}.")


@app.command("list")
def list_projects(
    collection: CollectionOption = DEFAULT_COLLECTION, as_json: JsonOption = False
) -> None:
    """Show the bound projects, and what waits to be learned from each."""
    with Client() as client:
        found = client.collection(collection).label_studio_projects()
    rows = [(p.id, p.waiting, p.retrying, p.last_error or "") for p in found.items]
    show(found, as_json, ["Project", "Waiting", "Retrying", "Last error"], rows)


@app.command()
def sync(project: ProjectArgument, collection: CollectionOption = DEFAULT_COLLECTION) -> None:
    """Learn all of a project's annotations, and take back those that are gone.

    If the project was deleted, that is all that it taught.
    """
    with Client() as client, progress_bar("Syncing"):
        target = client.collection(collection)
        target.sync_label_studio(project)
        while (status := _status(target, project)).waiting:
            time.sleep(_POLL_SECONDS)
        examples = target.info().examples
    if status.last_error:
        raise SaltagError(f"{status.last_error} The server's log names every failure.")
    say(f"{collection!r} matches project {project}, and has {counted(examples, 'example')}.")


def _status(collection: Collection, project: int) -> LabelStudioProject:
    for bound in collection.label_studio_projects().items:
        if bound.id == project:
            return bound
    raise SaltagError(f"Project {project} was unbound meanwhile.")
