"""A project that sends Saltag what Label Studio 1.23 sends."""

import itertools
from datetime import UTC, datetime, timedelta

from tests.support.photos import photo
from tests.support.server import wait_for

CHOICES = """<View><Image name="picture" value="$file"/>
  <Choices name="kind" toName="picture">
    <Choice value="cat"/><Choice value="coffee"/><Choice value="rocket"/>
  </Choices></View>"""
RECTANGLES = CHOICES.replace("Choices", "RectangleLabels").replace("Choice", "Label")
# Too long to ask Label Studio for, which the HTTP client finds out with an error of its own.
UNUSABLE_ADDRESS = "s3://" + "x" * 70_000

_numbers = itertools.count(1)


def chosen(*labels, control="kind"):
    return {"from_name": control, "type": "choices", "value": {"choices": list(labels)}}


def drawn(label, x, y, width, height):
    box = {"x": x, "y": y, "width": width, "height": height, "rotation": 0}
    value = box | {"rectanglelabels": [label]}
    return {"from_name": "kind", "type": "rectanglelabels", "value": value}


class Project:
    def __init__(self, server, studio, config=CHOICES):
        self.server, self.studio, self.config = server, studio, config
        self.id, self.created_at = next(_numbers), "2026-01-02T03:04:05.678901Z"
        self.collection = server.new_collection()
        self.url = f"/v1/integrations/label-studio/{self.collection.name}"
        self.tasks = studio.tasks[self.id] = []
        self.sends_webhooks = True

    def task(self, picture):
        """`picture` is an upload's bytes, or an address."""
        number = next(_numbers)
        if isinstance(picture, bytes):
            self.studio.serve(f"/data/upload/{self.id}/{number}.jpg", picture)
            picture = f"/data/upload/{self.id}/{number}.jpg"
        self.tasks.append({"id": number, "data": {"file": picture}, "annotations": []})
        return self.tasks[-1]

    def annotate(self, task, *result, **fields):
        task["annotations"].append({"id": next(_numbers), "was_cancelled": False})
        return self.edit(
            task, task["annotations"][-1], *result, action="ANNOTATION_CREATED", **fields
        )

    def edit(self, task, annotation, *result, action="ANNOTATION_UPDATED", **fields):
        saved_at = datetime(2026, 2, 1, tzinfo=UTC) + timedelta(seconds=next(_numbers))
        annotation.update(result=result, updated_at=saved_at.isoformat(), **fields)
        self.notify(action, annotation=annotation, task=task)
        return annotation

    def delete_annotation(self, task, annotation):
        task["annotations"].remove(annotation)
        self.notify("ANNOTATIONS_DELETED", annotations=[{"id": annotation["id"]}])

    def delete_task(self, task):
        self.tasks.remove(task)
        self.notify("TASKS_DELETED", tasks=[{"id": task["id"]}])

    def train(self):
        self._send("START_TRAINING")

    def notify(self, action, **payload):
        if self.sends_webhooks:
            self._send(action, **payload)

    def event(self, action, **payload):
        project = {"id": self.id, "label_config": self.config, "created_at": self.created_at}
        return {"action": action, "project": project, **payload}

    def predict(self, *tasks):
        body = {"tasks": tasks, "project": f"{self.id}.1767323045", "label_config": self.config}
        response = self.server.http.post(f"{self.url}/predict", json=body)
        return response.raise_for_status().json()["results"]

    def model_version(self):
        return self.server.http.post(f"{self.url}/setup", json={}).json()["model_version"]

    def examples(self):
        """Once all webhooks so far are learned: they go in order, so a last one is awaited."""
        path = f"/data/upload/{self.id}/last-{next(_numbers)}.jpg"
        self.studio.serve(path, b"no picture")
        task = {"id": next(_numbers), "data": {"file": path}}
        annotation = {"id": next(_numbers), "result": [chosen("cat"), drawn("cat", 0, 0, 9, 9)]}
        self._send("ANNOTATION_CREATED", annotation=annotation, task=task)
        wait_for(lambda: any(request.path == path for request in self.studio.seen), pause=0.01)
        listing = self.server.http.get(f"/v1/admin/collections/{self.collection.name}/examples")
        return listing.json().get("items", [])

    def labels(self):
        return sorted(example["labels"] for example in self.examples())

    def teach(self, *subjects):
        for subject, number in itertools.product(subjects, range(3)):
            self.annotate(self.task(photo(subject, number)), chosen(subject))
        self.examples()

    def _send(self, action, **payload):
        body = self.event(action, **payload)
        self.server.http.post(f"{self.url}/webhook", json=body).raise_for_status()
