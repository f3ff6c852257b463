"""`saltag undo`."""

import sys
from typing import Annotated

import typer

from saltag.cli.terminal import (
    DEFAULT_COLLECTION,
    CollectionOption,
    JsonOption,
    YesOption,
    print_json,
    say,
    show,
)
from saltag.client import Client, Collection
from saltag.errors import SaltagError
from saltag.schemas import Deletion
from saltag.wording import counted


def undo(
    batch: Annotated[
        str | None, typer.Argument(help="As `learn` printed it. Without it, list the batches.")
    ] = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would do.")] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
) -> None:
    """Take an import back. Pictures that were edited or added again since then stay."""
    with Client() as client:
        target = client.collection(collection)
        if batch is None:
            _list_batches(target, as_json)
            return
        result = target.preview_undo(batch)
        if not (result.deleted or result.restored or result.kept or result.unchanged):
            raise SaltagError(f"Nothing in {collection!r} is from the batch {batch!r}.")
        plan = _effects(result, "remove", "restore", "keep")
        say(f"Undoing {batch} will {plan}.", stderr=as_json or not dry_run)
        if not dry_run:
            # A script has nobody to ask.
            if sys.stdin.isatty() and not yes:
                typer.confirm("Go on?", abort=True, err=True)
            result = target.undo(batch)
    if as_json:
        print_json(result)
    elif not dry_run:
        say(f"Undid {batch}: {_effects(result, 'removed', 'restored', 'kept')}.")


def _effects(result: Deletion, remove: str, restore: str, keep: str) -> str:
    parts = [f"{remove} {counted(result.deleted, 'example')}"]
    if result.restored:
        parts.append(f"{restore} the earlier labels of {result.restored:,}")
    if result.kept:
        parts.append(f"{keep} {result.kept:,} edited or added again since")
    return "; ".join(parts)


def _list_batches(collection: Collection, as_json: bool) -> None:
    batches = collection.batches()
    rows = [
        (b.batch, f"{b.started_at:%Y-%m-%d %H:%M} UTC", b.added, b.relabelled, b.repeated)
        for b in batches.items
    ]
    show(batches, as_json, ["Batch", "Started", "Added", "Relabelled", "Repeated"], rows)
