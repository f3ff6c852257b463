"""`saltag classify` and `saltag annotate`."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from saltag.cli.box_folder import BoxFolder
from saltag.cli.collections import ObjectSource, Strictness
from saltag.cli.outputs import Output, counts_text, write_annotations, write_classifications
from saltag.cli.terminal import DEFAULT_COLLECTION, CollectionOption, progress_bar, say
from saltag.client import Client, Collection
from saltag.client.parallel import DEFAULT_PARALLEL, in_parallel
from saltag.datasets.folders import picture_files
from saltag.errors import NoPicture, Problem, SaltagError
from saltag.schemas import Annotation, Answer
from saltag.schemas.objects import MAX_OBJECTS
from saltag.wording import counted

A = TypeVar("A", bound=Answer)

Paths = Annotated[list[Path], typer.Argument(exists=True, metavar="FILE_OR_FOLDER...")]
AsJsonLines = Annotated[bool, typer.Option("--json", help="A line of JSON for each file.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="A table for spreadsheets.")]
_OUT_HELP = "Write here; .csv or .jsonl also chooses the format."
Parallel = Annotated[int, typer.Option(min=1, help="Requests at a time.")]


def classify(
    paths: Paths,
    collection: CollectionOption = DEFAULT_COLLECTION,
    strictness: Strictness = None,
    as_json: AsJsonLines = False,
    as_csv: AsCsv = False,
    out: Annotated[Path | None, typer.Option(help=_OUT_HELP)] = None,
    parallel: Parallel = DEFAULT_PARALLEL,
) -> None:
    """Give each picture one label, or say that it is unknown. Exits with 1 if a file failed."""
    output = Output.choose(out, json=as_json, csv=as_csv)
    with Client() as client:
        target = client.collection(collection)
        _answer_all(
            _find_pictures(paths),
            lambda file: target.classify(file, strictness=strictness),
            partial(write_classifications, output),
            output,
            parallel,
        )


def annotate(
    paths: Paths,
    collection: CollectionOption = DEFAULT_COLLECTION,
    top: Annotated[
        int | None, typer.Option(min=1, max=1000, help="This many tags, however unsure.")
    ] = None,
    objects_from: ObjectSource = None,
    min_confidence: Annotated[
        float | None, typer.Option(min=0, max=1, help="Leave out objects that are less sure.")
    ] = None,
    max_objects: Annotated[
        int | None, typer.Option(min=1, max=MAX_OBJECTS, help="For each picture; by default, 100.")
    ] = None,
    strictness: Strictness = None,
    draw: Annotated[
        Path | None, typer.Option(file_okay=False, help="Draw the objects, into this folder.")
    ] = None,
    as_json: AsJsonLines = False,
    as_csv: AsCsv = False,
    as_coco: Annotated[bool, typer.Option("--coco", help="One COCO document.")] = False,
    as_voc: Annotated[
        bool, typer.Option("--voc", help="A Pascal VOC file for each picture.")
    ] = False,
    as_yolo: Annotated[bool, typer.Option("--yolo", help="A YOLO file for each picture.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(help=f"{_OUT_HELP} For VOC and YOLO, a folder: saltag-voc or saltag-yolo."),
    ] = None,
    parallel: Parallel = DEFAULT_PARALLEL,
) -> None:
    """Tag each picture, and find, label and count its objects. Exits with 1 if a file failed."""
    output = Output.choose(out, json=as_json, csv=as_csv, coco=as_coco, voc=as_voc, yolo=as_yolo)
    files = _find_pictures(paths)
    drawings = None
    if draw:
        from saltag.cli.drawing import Drawings

        drawings = Drawings(draw, files)
        files = drawings.sources

    def annotate_one(file: Path) -> Annotation:
        annotation = target.annotate(
            file,
            top=top,
            objects_from=objects_from,
            min_confidence=min_confidence,
            max_objects=max_objects,
            strictness=strictness,
        )
        if drawings:
            drawings.save(file, annotation, categories)
        return annotation

    with Client() as client:
        target = client.collection(collection)
        categories = _LabelNumbers(target)
        write: Callable[..., None] = partial(write_annotations, output)
        if output.file and output.is_folder:
            write = BoxFolder(output.file, files, is_yolo=as_yolo).write
        _answer_all(files, annotate_one, partial(write, categories=categories), output, parallel)


class _LabelNumbers(dict[str, int]):
    """Asks the server again for a label that was added meanwhile."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._fetch()

    def _fetch(self) -> None:
        self.update(self._collection.categories().numbers)

    def __missing__(self, label: str) -> int:
        self._fetch()
        if label not in self:
            raise SaltagError(f"The label {label!r} was renamed or removed. Run this again.")
        return self[label]


def _find_pictures(paths: Sequence[Path]) -> list[Path]:
    files = list(picture_files(paths))
    if not files:
        raise NoPicture(f"There is no picture in {', '.join(map(str, paths))}.")
    return files


def _answer_all(
    files: Sequence[Path],
    ask: Callable[[Path], A],
    write: Callable[[Iterable[tuple[str, A | str]]], None],
    output: Output,
    parallel: int,
) -> None:
    tally: Counter[str] = Counter()
    objects: Counter[str] = Counter()

    def attempt(file: Path) -> tuple[str, A | str]:
        try:
            return str(file), ask(file)
        except OSError as error:
            return str(file), str(error)
        except Problem as problem:
            if not problem.blames_picture:
                raise
            return str(file), problem.detail

    def outcomes() -> Iterator[tuple[str, A | str]]:
        lines_would_cross_bar = output.streams_to_stdout and sys.stdout.isatty()
        with progress_bar("Asking", hidden=lines_would_cross_bar) as update:
            for file, result in in_parallel(attempt, files, parallel):
                if isinstance(result, str):
                    tally["failed"] += 1
                else:
                    tally["unknown" if result.unknown else "labelled"] += 1
                if isinstance(result, Annotation):
                    objects.update(result.counts)
                update(completed=tally.total(), total=len(files))
                yield file, result

    write(outcomes())
    if len(files) > 1 or output.file:
        counts = ", ".join(f"{number:,} {what}" for what, number in sorted(tally.items()))
        say(f"{counted(len(files), 'picture')}: {counts}.", stderr=True)
        if objects:
            say(f"Objects: {counts_text(objects)}.", stderr=True)
    if tally["failed"]:
        raise typer.Exit(1)
