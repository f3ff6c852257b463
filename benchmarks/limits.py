"""One key sends the worst that it can, while another classifies: python -m benchmarks.limits

On Linux, each of the server's processes may grow by at most 1 GiB.
"""

import argparse
import random
import resource
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import httpx
from PIL import Image

from benchmarks.harness import (
    MEGABYTE,
    default_server,
    print_heading,
    print_row,
    resident_bytes,
    watching_peak,
)
from tests.support.photos import encoded, photo, teach, zipped
from tests.support.server import Server

_HEADROOM_BYTES = 1024**3
_ADMIN = "/v1/admin/collections/busy"
_PREDICT = "/v1/integrations/label-studio/busy/predict"

Flood = Callable[[str], Iterable[int]]
"""Takes a key, and gives the answers' statuses."""


def post(server: Server, path: str, body: bytes, times: int, key: str) -> list[int]:
    with server.http_with(key) as http, ThreadPoolExecutor(times) as threads:
        http.timeout = httpx.Timeout(600)
        return list(threads.map(lambda _: http.post(path, content=body).status_code, range(times)))


def leave_unread(server: Server, path: str, times: int, key: str) -> Iterator[int]:
    with ExitStack() as sockets:
        for _ in range(times):
            connection, status = server.start_download(path, key)
            sockets.enter_context(connection)
            yield status
        time.sleep(2)


def floods(server: Server) -> Iterator[tuple[str, Flood]]:
    large = photo("cat") + random.Random(0).randbytes(50 * MEGABYTE)
    example = server.client.collection("busy").add(large, "cat")
    unread, send = partial(leave_unread, server), partial(post, server)
    yield (
        "50 unread pictures of 50 MB",
        partial(unread, f"{_ADMIN}/examples/{example.id}/image", 50),
    )
    yield "50 unread exports", partial(unread, f"{_ADMIN}/export", 50)

    def tasks(task: bytes, count: int) -> bytes:
        return b'{"tasks":[%b]}' % b",".join([task] * count)

    yield "3.4 million tasks", partial(send, _PREDICT, tasks(b'{"id":1}', 3_400_000), 1)
    yield "10 times 250,000 tasks", partial(send, _PREDICT, tasks(b'{"id":1}', 250_000), 10)
    yield "10 times a million wrong values", partial(send, _PREDICT, tasks(b"1", 1_000_000), 10)

    rows = "".join(f"{number}.jpg,cat\n" for number in range(40_000))
    archive = zipped({"labels.csv": f"file,label\n{rows}", "0.jpg": photo("cat")})
    yield "50 imports of a 40,000-row table", partial(send, f"{_ADMIN}/import", archive, 50)

    for output, size in [
        ("cutout", (20000, 13000)),
        ("mask", (20000, 13000)),
        ("cutout", (8000, 8000)),
    ]:
        png = encoded(Image.new("1", size, 1), "PNG")
        yield (
            f"A {output} of {size[0]} x {size[1]}",
            partial(send, f"/v1/saliency?output={output}", png, 1),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", default=[""], help="Words of the floods to run.")
    only = parser.parse_args().only
    with default_server() as server, ThreadPoolExecutor(1) as thread:
        quiet = server.client.collection("quiet")
        teach(quiet, "cat", "coffee")
        for process in (server.process, *server.workers):
            cap = process.memory_info().data + _HEADROOM_BYTES
            process.rlimit(resource.RLIMIT_DATA, (cap, cap))

        print_heading(
            "Under a flood",
            ["Sent", "Statuses", "Seconds", "Added MB", "Other key's slowest answer, s"],
        )
        for name, flood in floods(server):
            if not any(word in name for word in only):
                continue
            key, slowest, started = server.client.create_key("admin").key, 0.0, time.monotonic()
            with watching_peak(partial(resident_bytes, server.process)) as memory:
                statuses = thread.submit(lambda flood=flood, key=key: Counter(flood(key)))
                while not statuses.done():
                    asked = time.monotonic()
                    quiet.classify(photo("cat", 9))
                    slowest = max(slowest, time.monotonic() - asked)
                    time.sleep(0.1)
            seconds, added = time.monotonic() - started, (max(memory) - memory[0]) // MEGABYTE
            print_row(name, dict(statuses.result()), f"{seconds:.1f}", added, f"{slowest:.2f}")


if __name__ == "__main__":
    main()
