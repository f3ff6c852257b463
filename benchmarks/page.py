"""How the web page copes with 10,000 examples and with a large folder, in Chromium.

python -m benchmarks.page
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from benchmarks.harness import MEGABYTE, default_server
from tests.support.browser import Tab, chromium, find_chromium
from tests.support.crowd import crowded_collection
from tests.support.server import Server

EXAMPLES = 10_000
FILE_BYTES = 50_000
PIXELS_A_FRAME = 200

_SCROLL_TO_THE_END = """async (step) => {
    const frame = () => new Promise(requestAnimationFrame);
    const times = [await frame()];
    let tiles = 0;
    while (scrollY + innerHeight < document.documentElement.scrollHeight - 1) {
        scrollBy(0, step);
        times.push(await frame());
        tiles = Math.max(tiles, document.querySelector(".grid").childElementCount);
    }
    return { times, tiles };
}"""

_PACK = """async () => {
    const { chosenFiles } = await import("./web/lib/files.js");
    const { zip } = await import("./web/lib/zip.js");
    const files = chosenFiles(document.querySelector("#folder").files);
    return (await zip(files, { signal: new AbortController().signal, onProgress() {} })).size;
}"""


class Meter:
    """Chromium's own counters for the page's main thread."""

    def __init__(self, tab: Tab) -> None:
        self._session = tab.context.new_cdp_session(tab.page)
        self._session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def read(self, name: str) -> float:
        metrics = self._session.send("Performance.getMetrics")["metrics"]
        return next(float(metric["value"]) for metric in metrics if metric["name"] == name)

    def heap_megabytes(self) -> float:
        self._session.send("HeapProfiler.collectGarbage")
        return self.read("JSHeapUsedSize") / MEGABYTE


def browse(tab: Tab, server: Server) -> None:
    collection, _ = crowded_collection(server, EXAMPLES)
    collection.wait_until_settled()
    meter = Meter(tab)

    started = time.perf_counter()
    tab.visit(collection, "examples")
    expect(tab.page.locator(".grid img").first).to_be_visible()
    print(f"First pictures of {EXAMPLES:,}: {time.perf_counter() - started:.2f} s")

    busy_before = meter.read("TaskDuration")
    scrolled = tab.page.evaluate(_SCROLL_TO_THE_END, PIXELS_A_FRAME)
    frames = np.diff(scrolled["times"])
    work = 1000 * (meter.read("TaskDuration") - busy_before) / len(frames)
    median, slow = np.percentile(frames, [50, 95])
    print(
        f"Scrolling to the end, {len(frames):,} frames: median {median:.1f} ms, p95 {slow:.1f} ms"
    )
    print(f"Main thread's processor time a frame: {work:.1f} ms")
    heap, nodes = meter.heap_megabytes(), meter.read("Nodes")
    print(f"At most {scrolled['tiles']} tiles; then {heap:.0f} MB of heap and {nodes:,.0f} nodes")


def pack(tab: Tab, folder: Path) -> None:
    for number in range(EXAMPLES):
        (folder / f"{number}.jpg").write_bytes(os.urandom(FILE_BYTES))
    tab.page.evaluate(
        """document.body.append(Object.assign(document.createElement("input"),
            { id: "folder", type: "file", webkitdirectory: true }))"""
    )
    tab.page.locator("#folder").set_input_files(folder, timeout=0)

    started = time.perf_counter()
    size = tab.page.evaluate(_PACK) / MEGABYTE
    print(f"Packing {EXAMPLES:,} files, {size:.0f} MB: {time.perf_counter() - started:.1f} s")


def main() -> None:
    program = find_chromium()
    if program is None:
        raise SystemExit("This needs `chromium` on the PATH.")
    with default_server() as server, chromium(program) as browser:
        browse(Tab(browser, server.url).sign_in(server.key), server)
        with tempfile.TemporaryDirectory() as folder:
            pack(Tab(browser, server.url).sign_in(server.key), Path(folder))


if __name__ == "__main__":
    main()
