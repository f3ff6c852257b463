"""Time and memory over long jobs: imports and exports of two sizes, and 20,000 mixed requests."""

import io
import itertools
import random
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image

from benchmarks.harness import (
    MEGABYTE,
    as_phone_photo,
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
from tests.support.server import Server

REQUESTS = 20_000
STRETCHES = 5


def cost(server: Server, work: Callable[[], object]) -> list[str]:
    """Seconds, and how far the service's memory rose at its peak."""
    started = time.perf_counter()
    with watching_peak(lambda: resident_bytes(server.process)) as memory:
        work()
    return [f"{time.perf_counter() - started:.1f}", f"{(max(memory) - memory[0]) // MEGABYTE}"]


def import_and_export(files: list[Path], size: int) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch, default_server() as server:
        archive, collection = Path(scratch) / "pictures.zip", server.new_collection()
        with zipfile.ZipFile(archive, "w") as writing:
            for number, file in zip(range(size), itertools.cycle(files)):
                writing.writestr(f"{file.parent.name}/{number}.jpg", unseen(file.read_bytes()))
        importing = cost(server, lambda: collection.import_archive(archive))
        collection.wait_until_settled()
        exporting = cost(server, lambda: collection.export(archive))
        index = int(server.metric("saltag_index_bytes")) // MEGABYTE
        return [*importing, *exporting, f"{index}"]


def show_transfers(data: Path) -> None:
    columns = ["Pictures", "Import, s", "Rise, MB", "Export, s", "Rise, MB", "Index, MB"]
    print_heading("Import and export", columns)
    files = pictures_in(data / "corel1k" / "train") + pictures_in(data / "corel1k" / "test")
    for size in (1000, 10_000):
        print_row(f"{size:,}", *import_and_export(files, size))


def mixed_pictures(files: list[Path]) -> list[bytes]:
    """Mostly small JPEGs, with PNGs of many shapes and photos of up to 12 megapixels."""
    chance = random.Random(0)
    pictures = [file.read_bytes() for file in files]
    for file in chance.sample(files, 20):
        size, stream = (chance.randint(20, 900), chance.randint(20, 900)), io.BytesIO()
        Image.open(file).resize(size).save(stream, "PNG")
        pictures.append(stream.getvalue())
    for file, width in zip(files, (1200, 1600, 2000, 2400, 3200, 4000), strict=False):
        pictures.append(as_phone_photo(file, (width, width * 3 // 4)))
    chance.shuffle(pictures)
    return pictures


def show_requests(data: Path) -> None:
    print_heading("Memory under mixed requests", ["Requests", "Memory, MB"])
    pictures = itertools.cycle(mixed_pictures(pictures_in(data / "corel1k" / "test")))
    stretch = REQUESTS // STRETCHES
    with default_server() as server:
        server.client.collection("corel").learn(data / "corel1k" / "train")
        for done in range(stretch, REQUESTS + 1, stretch):
            for route, count in (("classify", stretch * 19 // 20), ("annotate", stretch // 20)):
                url = f"{server.url}/v1/collections/corel/{route}"
                post_all(url, itertools.islice(pictures, count), clients=8)
            print_row(f"{done:,}", resident_bytes(server.process) // MEGABYTE)


PARTS = {"transfers": show_transfers, "requests": show_requests}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    for part in options.only:
        PARTS[part](options.data)


if __name__ == "__main__":
    main()
