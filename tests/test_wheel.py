import shutil
import subprocess
import zipfile
from pathlib import Path

from tests.support.data import skip_or_fail
from tests.support.photos import photo, teach

ROOT = Path(__file__).parents[1]


def test_the_wheel_carries_all_that_the_server_needs(start_server, tmp_path):
    if not shutil.which("uv"):
        skip_or_fail("needs uv")
    subprocess.run(["uv", "build", "--quiet", "--out-dir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "installed")

    # Ahead of the checkout on the path, and with no checkout around it to fall back on.
    server = start_server(environment={"PYTHONPATH": str(tmp_path / "installed")})
    collection = server.new_collection()
    teach(collection, "cat", "coffee")
    assert collection.annotate(photo("cat", 9)).tags[0].label == "cat"
    assert server.http.get("/").headers["Content-Type"].startswith("text/html")
