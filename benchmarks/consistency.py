"""10,000 concurrent adds, relabels, undos, deletes and imports, with kills, against a model."""

import argparse
import tempfile
import time
from pathlib import Path

from tests.support.postgres import Postgres, find_programs
from tests.support.server import Server
from tests.support.workload import run_workload

WRITERS = 8


def measure(database_url: str | None, writes: int, kills: int, seed: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        settings = {"database_url": database_url, "default_pipeline": "asaltag"}
        with Server(Path(folder, "data"), Path(folder, "models"), **settings) as server:
            started = time.perf_counter()
            tally = run_workload(
                server, writers=WRITERS, steps=writes // WRITERS, kills=kills, seed=seed
            )
    print(f"Nothing lost or resurrected in {time.perf_counter() - started:.0f} s: {dict(tally)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="in a throwaway server")
    parser.add_argument("--writes", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    sizes = (arguments.writes, arguments.kills, arguments.seed)
    if not arguments.postgres:
        measure(None, *sizes)
        return
    cluster = Postgres(find_programs())
    cluster.start()
    try:
        measure(cluster.new_database(), *sizes)
    finally:
        cluster.remove()


if __name__ == "__main__":
    main()
