"""Records what a release stores. Run it once, with the Python in which that release is installed:

    python -m tests.upgrades.record MODEL_DIR tests/upgrades/0.1.0

The folder 0.1.0 was made by commit ac16aab. Never record it again with later code.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from saltag.schemas import ImportOptions
from tests.support.hosts import StudioHost
from tests.support.label_studio import CHOICES, Project, chosen
from tests.support.photos import zipped
from tests.support.postgres import Postgres, find_programs
from tests.support.server import Server
from tests.upgrades.contents import server_contents
from tests.upgrades.pictures import drawing


def fill_shapes(shapes):
    shapes.create(strictness=0.35, review_limit=7)
    files = {f"{s}/{n}.png": drawing(s, n) for s in ("disc", "square") for n in range(4)}
    shapes.import_archive(zipped(files), ImportOptions(batch="first"))
    shapes.add(drawing("disc and square"), ["square", "disc"], refs=["both.png", "sku-17"])
    shapes.add(drawing("disc", 5, "JPEG"), "disc", refs="sku-17")
    shapes.add(drawing("triangle", 0, "WEBP"), "Dreieck/größer 三角")
    shapes.add(drawing("stripes"), negative=True, refs="stripes.png")
    shapes.add(drawing("triangle", 1), review=True, refs="waits.png")
    shapes.add(drawing("triangle", 2), review=True, refs="waited.png")
    shapes.declare_label("disc", "a round, red patch")
    shapes.declare_label("hexagon")
    shapes.delete_example(shapes.add(drawing("square", 6), "square", refs="deleted.png").id)
    shapes.add(drawing("disc", 0), "ring", replace=True, batch="second")
    shapes.add(drawing("triangle", 2), "ring", batch="second")
    shapes.add(drawing("disc", 1), "disc", refs="again.png", batch="second")
    shapes.add(drawing("disc", 6), "ring", refs="ring.png", batch="second")


def fill_paper(paper):
    paper.create(pipeline="asaltag", strictness=0.8)
    for subject in ("disc", "triangle"):
        for number in range(2):
            paper.add(drawing(subject, number), subject, refs=f"{subject}/{number}.png")


def fill_from_label_studio(server, studio):
    project = Project(server, studio, CHOICES.replace("cat", "disc").replace("coffee", "square"))
    project.collection = server.client.collection("studio")
    project.url = "/v1/integrations/label-studio/studio"
    project.collection.add(drawing("square"), review=True, refs="waited.png")
    project.annotate(project.task(drawing("square")), chosen("square"))
    disputed = project.task(drawing("disc"))
    project.annotate(disputed, chosen("square"))
    annotation = project.annotate(disputed, chosen("disc"))
    project.examples()
    return project.event("ANNOTATIONS_DELETED", annotations=[{"id": annotation["id"]}])


def fill(server, studio):
    client = server.client
    fill_shapes(client.collection("shapes"))
    fill_paper(client.collection("paper"))
    webhook = fill_from_label_studio(server, studio)
    secrets = {
        name: client.create_key(role, name=name, collection=collection).key
        for name, role, collection in [
            ("query", "query", None),
            ("admin", "admin", None),
            ("tied query", "query", "shapes"),
            ("tied admin", "admin", "shapes"),
        ]
    }
    revoked = client.create_key("admin")
    client.revoke_key(revoked.id)
    for collection in client.collections().items:
        client.collection(collection.name).wait_until_settled()
    secrets["revoked"] = revoked.key
    return {"contents": server_contents(server.http), "secrets": secrets, "webhook": webhook}


def plain_sql(database_url):
    """Statements that any driver can run: no COPY, no command of psql's, no version's settings."""
    dump = subprocess.check_output(
        [find_programs() / "pg_dump", "--inserts", "--no-owner", "--no-privileges", database_url]
    )
    lines = dump.splitlines(keepends=True)
    return b"".join(line for line in lines if not line.startswith((b"--", b"\\", b"SET ")))


def record(model_dir, target, database, database_url=None):
    with tempfile.TemporaryDirectory() as scratch, StudioHost() as studio:
        data_dir = Path(scratch, "data")
        settings = {"label_studio_url": studio.url, "label_studio_token": studio.PERSONAL_TOKEN}
        with Server(data_dir, model_dir, database_url=database_url, **settings) as server:
            facts = fill(server, studio)
            export = server.http.get("/v1/admin/collections/shapes/export").raise_for_status()
        if database_url:
            (target / "postgres.sql.gz").write_bytes(gzip.compress(plain_sql(database_url)))
        else:
            stored = (data_dir / "saltag.db").read_bytes()
            (target / "saltag.db.gz").write_bytes(gzip.compress(stored))
            (target / "shapes.zip").write_bytes(export.content)
    (target / f"{database}.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    folders = [Path(argument) for argument in sys.argv[1:]]
    record(*folders, "sqlite")
    postgres = Postgres(find_programs())
    postgres.start()
    try:
        record(*folders, "postgres", postgres.new_database())
    finally:
        postgres.remove()
