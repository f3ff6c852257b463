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


def drawn(label, x, y, width, height, control="kind"):
    box = {"x": x, "y": y, "width": width, "height": height, "rotation": 0}
    value = box | {"rectanglelabels": [label]}
    return {"from_name": control, "type": "rectanglelabels", "value": value}


class Project:
    def __init__(self, server, studio, config=CHOICES):
        self.server, self.studio, self.config = server, studio, config
        self.id, self.created_at = next(_numbers), "2026-01-02T03:04:05.678901Z"
        self.collection = server.new_collection()
        self.url = f"/v1/integrations/label-studio/{self.collection.name}"
        self.tasks = studio.tasks[self.id] = []
        studio.projects[self.id] = lambda: self.event("")["project"]
        self.sends_webhooks = True
        self.key = None
        """The one that Label Studio was given, if not the server's own."""

    def use_key(self, role="admin", *, tied=True):
        issued = self.server.client.create_key(
            role, collection=self.collection.name if tied else None
        )
        self.key = issued.key
        return issued

    def task(self, picture, **data):
        """`picture` is an upload's bytes, or an address."""
        number = next(_numbers)
        if isinstance(picture, bytes):
            self.studio.serve(f"/data/upload/{self.id}/{number}.jpg", picture)
            picture = f"/data/upload/{self.id}/{number}.jpg"
        self.tasks.append({"id": number, "data": {"file": picture, **data}, "annotations": []})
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

    def delete(self):
        del self.studio.tasks[self.id], self.studio.projects[self.id]

    def train(self):
        self._send("START_TRAINING")

    def notify(self, action, **payload):
        if self.sends_webhooks:
            self._send(action, **payload)

    def event(self, action, **payload):
        project = {"id": self.id, "label_config": self.config, "created_at": self.created_at}
        return {"action": action, "project": project, **payload}

    def post(self, route, body):
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        return self.server.http.post(f"{self.url}/{route}", json=body, headers=headers)

    def prediction_request(self, *tasks):
        return {"tasks": tasks, "project": f"{self.id}.1767323045", "label_config": self.config}

    def predict(self, *tasks):
        response = self.post("predict", self.prediction_request(*tasks))
        return response.raise_for_status().json()["results"]

    def model_version(self):
        response = self.post("setup", {"project": f"{self.id}.1767323045"})
        return response.raise_for_status().json()["model_version"]

    def status(self):
        """None if the project is not bound."""
        bound = (item for item in self._listing("label-studio") if item["id"] == self.id)
        return next(bound, None)

    def examples(self):
        """Once all webhooks so far have been tried."""
        wait_for(lambda: not (self.status() or {}).get("waiting"), pause=0.02)
        return self._listing("examples")

    def labels(self):
        return sorted(example["labels"] for example in self.examples())

    def teach(self, *subjects):
        for subject, number in itertools.product(subjects, range(3)):
            self.annotate(self.task(photo(subject, number)), chosen(subject))
        self.examples()

    def _listing(self, what):
        listing = self.server.http.get(f"/v1/admin/collections/{self.collection.name}/{what}")
        assert listing.status_code in (200, 404), listing.text
        return listing.json().get("items", [])

    def _send(self, action, **payload):
        self.post("webhook", self.event(action, **payload)).raise_for_status()
