"""Pictures a second over HTTP, against the usual Python stack and against the bare network.

python -m benchmarks.speed --python OTHER    # has torch, transformers, fastapi, uvicorn, sklearn
"""

import itertools
import multiprocessing
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

import joblib
import numpy as np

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
)
from saltag.settings import Settings
from saltag.vision.networks import dinov2
from saltag.vision.networks.runtime import Networks
from tests.support.photos import zipped
from tests.support.postgres import free_port
from tests.support.server import Server

CORES = joblib.cpu_count()
CLIENTS = 4 * CORES
SECONDS = 8
ROUNDS = 3


def for_a_while(pictures: Sequence[bytes], seconds: float = SECONDS) -> Iterator[bytes]:
    deadline = time.monotonic() + seconds
    return itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.cycle(pictures))


class Recording(Networks):
    """Keeps the inputs of a pass, so that it can be repeated with nothing around it."""

    def run(self, model: Any, **inputs: Any) -> Any:
        self.inputs = inputs
        return super().run(model, **inputs)


def bare_passes_a_second(start: Barrier) -> float:
    networks = Recording(Settings().model_dir)
    dinov2.embed(np.random.default_rng(0).integers(0, 256, (256, 384, 3), np.uint8), networks)
    start.wait()
    started, passes = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < SECONDS:
        networks.run(dinov2.DINOV2, **networks.inputs)
        passes += 1
    return passes / elapsed


def limit() -> float:
    """The bare int8 network, in a process on every core."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(CORES) as pool:
        return sum(pool.map(bare_passes_a_second, [manager.Barrier(CORES)] * CORES, chunksize=1))


@contextmanager
def baseline(
    python: str, module: str, processes: int, threads: int, **settings: str
) -> Iterator[str]:
    """Serves a module of this folder with that Python, and gives its address."""
    port = free_port()
    command = [python, "-m", "uvicorn", f"benchmarks.{module}:app", "--no-access-log"]
    command += ["--port", str(port), "--workers", str(processes)]
    command += ["--timeout-worker-healthcheck", "120"]
    settings["BASELINE_THREADS"] = str(threads)
    with subprocess.Popen(
        command, env=os.environ | settings, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            ready = (line for line in server.stderr if "startup complete" in line)
            if len(list(itertools.islice(ready, processes))) < processes:
                raise SystemExit("The baseline did not start. Has that Python all its libraries?")
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def best_baseline(python: str, examples: Path, uploads: dict[str, list[bytes]]) -> dict[str, float]:
    print_heading("The baseline, pictures a second", ["Processes", "Threads", *uploads])
    runs = []
    for processes, threads in ((1, CORES), (1, 1), (CORES, 1)):
        with baseline(
            python, "baseline", processes, threads, BASELINE_EXAMPLES=str(examples)
        ) as root:
            url = f"{root}/classify"
            post_all(url, for_a_while(uploads["corel1k"], 1), clients=CLIENTS)
            runs.append(
                [
                    post_all(url, for_a_while(sent), clients=CLIENTS).rate
                    for sent in uploads.values()
                ]
            )
        print_row(processes, threads, *(f"{rate:.1f}" for rate in runs[-1]))
    return dict(zip(uploads, np.max(runs, axis=0), strict=True))


def show_throughput(
    server: Server, train: Path, uploads: dict[str, list[bytes]], usual: dict[str, float]
) -> None:
    """The machine's speed drifts, so each round measures the limit again; medians are shown."""
    url = f"{server.url}/v1/collections/corel/classify"
    rates: dict[str, list[float]] = {}
    limits = []
    archive = zipped({f"{f.parent.name}/{f.name}": f.read_bytes() for f in pictures_in(train)})
    ways_to_learn = {
        "learn corel1k from a folder": lambda collection: collection.learn(train),
        "import corel1k as a zip": lambda collection: collection.import_archive(archive),
    }
    for _ in range(ROUNDS):
        limits.append(limit())
        for name, learn in ways_to_learn.items():
            collection, started = server.new_collection(), time.perf_counter()
            learned = learn(collection).added / (time.perf_counter() - started)
            rates.setdefault(name, []).append(learned)
            collection.wait_until_settled()
        for name, sent in uploads.items():
            rate = post_all(url, for_a_while(sent), clients=CLIENTS).rate
            rates.setdefault(name, []).append(rate)
    print_heading("Saltag", ["Work", "Pictures a second", "Times the baseline", "Of the limit"])
    print_row("the bare network", f"{np.median(limits):.1f}", "", "100%")
    for name, measured in rates.items():
        times = f"{np.median(measured) / usual[name]:.1f}" if name in usual else ""
        share = np.median(np.divide(measured, limits))
        work = f"classify {name}" if name in uploads else name
        print_row(work, f"{np.median(measured):.1f}", times, f"{share:.0%}")


def show_latency(server: Server, train: Path, uploads: dict[str, list[bytes]]) -> None:
    print_heading(
        "A lone request, ms", ["Request", "Median", "95th percentile", "Memory after, MB"]
    )

    def show(title: str, path: str, pictures: list[bytes]) -> None:
        url = f"{server.url}/v1/collections/{path}"
        post_all(url, pictures[: 2 * CORES], clients=CORES)
        load = post_all(url, for_a_while(pictures, 4), clients=1)
        memory = resident_bytes(server.process) // MEGABYTE
        print_row(title, f"{load.percentile(50):.0f}", f"{load.percentile(95):.0f}", memory)

    for name, pictures in uploads.items():
        show(f"classify {name}", "corel/classify", pictures)
    show("annotate corel1k", "corel/annotate", uploads["corel1k"])
    siglip = server.client.collection("siglip")
    siglip.create(pipeline="siglip2")
    for file in pictures_in(train)[::20]:
        siglip.add(file, file.parent.name)
    siglip.wait_until_settled()
    show("classify corel1k with siglip2", "siglip/classify", uploads["corel1k"])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--python", help="Without it, the baseline is left out.")
    options = parser.parse_args()
    train, test = options.data / "corel1k" / "train", pictures_in(options.data / "corel1k" / "test")
    uploads = {
        "corel1k": [file.read_bytes() for file in test],
        "12 megapixels": [as_phone_photo(file) for file in test[::66]],
    }
    print(f"A 12-megapixel JPEG has {np.mean([*map(len, uploads['12 megapixels'])]) / 1e6:.1f} MB.")
    usual = best_baseline(options.python, train, uploads) if options.python else {}

    started = time.perf_counter()
    with default_server() as server:
        server.client.ready()
        print(f"\nReady after {time.perf_counter() - started:.1f} s.")
        corel = server.client.collection("corel")
        corel.learn(train)
        corel.wait_until_settled()
        show_throughput(server, train, uploads, usual)
        show_latency(server, train, uploads)


if __name__ == "__main__":
    main()
