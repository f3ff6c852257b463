"""The whole service on large collections: loading, memory, adding, and answers during an import.

The examples are written straight into SQLite, with vectors mixed from real ones and no picture.
"""

import itertools
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from sqlalchemy import insert

from benchmarks.harness import (
    MEGABYTE,
    default_server,
    parser_for,
    pictures_in,
    post_all,
    print_heading,
    print_row,
    resident_bytes,
    unseen,
    watching_peak,
)
from benchmarks.scale import MIN_PER_LABEL, Mixture, pages, real_vectors
from saltag.pipelines.dinov2 import PIPELINE
from saltag.settings import Settings
from saltag.storage import collections, labels, tables
from saltag.storage.database import open_database
from saltag.storage.migrate import migrate
from tests.support.photos import zipped

NAME = "large"
MAX_LABELS = 10_000
IMPORTED = 1500
COLUMNS = [
    "Examples",
    "Labels",
    "Load and fit, s",
    "Add one, ms",
    "Classify, ms: median, p95",
    "p95 during an import",
    "Memory, MB: quiet, peak",
]


def fill(data_dir: Path, mixture: Mixture, size: int) -> None:
    data_dir.mkdir()
    with closing(open_database(Settings(data_dir=data_dir, database_url=None))) as database:
        migrate(database)
        with database.write() as connection:
            collection, _ = collections.lock_or_create(
                connection, NAME, pipeline=PIPELINE.name, recipe=PIPELINE.recipe, strictness=0.5
            )
            label_pks = {
                name: labels.find_or_create(connection, collection, name).pk
                for (name,) in set(mixture.labels(range(size)))
            }
        alike = {"collection_id": collection.id, "state": "labelled", "media_type": "image/jpeg"}
        alike |= {"width": 1, "height": 1}
        for rows in pages(size):
            page = list(enumerate(mixture.examples(rows), rows.start + 1))
            records = {
                tables.examples: [{"pk": pk, "id": e.id, **alike} for pk, e in page],
                tables.vectors: [
                    {"example_pk": pk, "recipe": PIPELINE.recipe, "data": e.packed}
                    for pk, e in page
                ],
                tables.example_labels: [
                    {"example_pk": pk, "label_pk": label_pks[e.labels[0]], "position": 0}
                    for pk, e in page
                ],
            }
            with database.write() as connection:
                for table, values in records.items():
                    connection.execute(insert(table), values)


def measure(data_dir: Path, pictures: list[bytes]) -> list[str]:
    archive = zipped(
        {f"new/{n}.jpg": unseen(p) for n, p in zip(range(IMPORTED), itertools.cycle(pictures))}
    )
    with (
        default_server(data_dir) as server,
        watching_peak(lambda: resident_bytes(server.process)) as memory,
        ThreadPoolExecutor(1) as importer,
    ):
        classify = f"{server.url}/v1/collections/{NAME}/classify"
        loading = post_all(classify, pictures[:1], clients=1)
        quiet = post_all(classify, pictures[:200], clients=1, pause=0.02)
        quiet_memory = resident_bytes(server.process)
        add = f"{server.url}/v1/admin/collections/{NAME}/examples?label=new"
        adding = post_all(add, pictures[:50], clients=1)

        importing = importer.submit(server.client.collection(NAME).import_archive, archive)
        meanwhile = itertools.takewhile(lambda _: not importing.done(), itertools.cycle(pictures))
        busy = post_all(classify, meanwhile, clients=1, pause=0.1)
        importing.result()
        server.client.collection(NAME).wait_until_settled()
    return [
        f"{loading.seconds:.1f}",
        f"{adding.percentile(50):.0f}",
        f"{quiet.percentile(50):.0f}, {quiet.percentile(95):.0f}",
        f"{busy.percentile(95):.0f} ({busy.percentile(95) / quiet.percentile(95):.1f} times)",
        f"{quiet_memory // MEGABYTE}, {max(memory) // MEGABYTE}",
    ]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    options = parser.parse_args()
    real, classes = real_vectors(options.data)
    pictures = [file.read_bytes() for file in pictures_in(options.data / "corel1k" / "test")]
    print_heading("Large collections", COLUMNS)
    for size in options.sizes:
        label_count = min(MAX_LABELS, size // (10 * MIN_PER_LABEL))
        with tempfile.TemporaryDirectory() as scratch:
            fill(Path(scratch) / "data", Mixture(real, classes, label_count, size), size)
            print_row(f"{size:,}", f"{label_count:,}", *measure(Path(scratch) / "data", pictures))


if __name__ == "__main__":
    main()
