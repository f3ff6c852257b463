"""`saltag preview`: see a picture as the server reads it."""

from pathlib import Path
from typing import Annotated

import typer

from saltag.client import Client


def preview(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A picture.")],
) -> None:
    """Save a picture as Saltag reads it, upright and in sRGB, as NAME-preview.jpg here."""
    out = Path(f"{file.stem}-preview.jpg")
    with Client() as client:
        out.write_bytes(client.preview(file))
    typer.echo(out)
