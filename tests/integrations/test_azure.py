import io
import json
import shutil
import subprocess
import uuid

import pytest
from azure.cognitiveservices.vision.customvision.prediction import CustomVisionPredictionClient
from azure.cognitiveservices.vision.customvision.prediction.models import CustomVisionErrorException
from msrest.authentication import ApiKeyCredentials
from PIL import Image

from tests.support.data import skip_or_fail
from tests.support.photos import encoded, photo, teach

CAT = photo("cat", 9)


def client_for(server, key):
    client = CustomVisionPredictionClient(server.url, ApiKeyCredentials({"Prediction-key": key}))
    client.config.proxies.use_env_settings = False
    return client


def path(project, ending="image", task="classify"):
    return f"/customvision/v3.0/Prediction/{project}/{task}/iterations/Iteration%201/{ending}"


def post(server, address, key=None, **options):
    with server.http_with(None) as http:
        return http.post(address, headers={"Prediction-Key": key or server.key}, **options)


def chances(answer):
    return {prediction.tag_name: prediction.probability for prediction in answer.predictions}


@pytest.fixture(scope="module")
def azure(server):
    return client_for(server, server.key)


@pytest.fixture(scope="module")
def pets(server):
    collection = server.client.collection(str(uuid.uuid4()))
    teach(collection, "cat", "coffee", "rocket", each=3)
    return collection


@pytest.mark.parametrize("call", ["classify_image", "classify_image_with_no_store"])
@pytest.mark.parametrize("wrap", [bytes, io.BytesIO])
def test_microsofts_client_classifies_a_picture_over_a_mebibyte(azure, pets, call, wrap):
    large = encoded(Image.open(io.BytesIO(CAT)).resize((800, 600)), "BMP")
    assert len(large) > 1024**2
    answer = getattr(azure, call)(pets.name, "any name", wrap(large), application="shop")

    assert answer.project == pets.name
    assert answer.created.tzinfo
    best, *others = answer.predictions
    assert (best.tag_name, best.tag_type) == ("cat", "Regular")
    assert best.probability > 0.7
    assert {other.tag_name for other in others} == {"coffee", "rocket"}
    assert 0.2 > others[0].probability >= others[1].probability


def test_ids_are_uuids_and_a_tags_is_stable(server, azure, collection):
    teach(collection, "cat", each=1)
    before = azure.classify_image(collection.name, "live", CAT)
    teach(collection, "coffee", each=1)
    after = azure.classify_image(collection.name, "live", CAT)
    ids = [after.id, after.project, after.iteration, *(p.tag_id for p in after.predictions)]
    assert len(set(map(uuid.UUID, ids))) == 5
    assert after.predictions[0].tag_id == before.predictions[0].tag_id
    assert after.iteration != before.iteration


def test_an_unknown_picture_scores_near_zero_and_has_no_objects(azure, pets):
    scores = chances(azure.classify_image(pets.name, "live", photo("brick")))
    assert len(scores) == 3
    assert max(scores.values()) <= 0.01
    assert azure.detect_image(pets.name, "live", photo("brick")).predictions == []


def test_several_labels_can_each_score_high(azure, collection):
    for number in range(3):
        collection.add(photo("cat", number), ["cat", "indoors"])
    teach(collection, "rocket", each=3)
    scores = chances(azure.classify_image(collection.name, "live", CAT))
    assert min(scores["cat"], scores["indoors"]) > 0.5 > scores["rocket"]


@pytest.mark.slow
def test_detect_gives_what_annotate_finds_from_boxes(azure, collection):
    cup = {"label": "cup", "box": {"x": 60, "y": 9, "width": 120, "height": 135}}
    for number in range(3):
        collection.add(photo("coffee", number), objects=[cup])
    collection.wait_until_settled()
    answer = collection.annotate(photo("coffee", 9))
    predictions = azure.detect_image(collection.name, "live", photo("coffee", 9)).predictions
    assert answer.objects_from == "boxes"
    assert answer.objects
    for prediction, found in zip(predictions, answer.objects, strict=True):
        assert (prediction.tag_name, prediction.probability) == ("cup", found.confidence)
        assert prediction.bounding_box.left * 240 == pytest.approx(found.box.x)


def test_boxes_are_the_objects_in_fractions(server, azure, collection):
    teach(collection, "cat", "coffee")
    server.http.patch(f"/v1/admin/collections/{collection.name}", json={"strictness": 0})
    best = azure.detect_image(collection.name, "live", photo("coffee", 9)).predictions[0]
    found = max(collection.annotate(photo("coffee", 9)).objects, key=lambda x: x.confidence)
    box = best.bounding_box
    assert (best.tag_name, best.probability) == ("coffee", found.confidence)
    assert [box.left * 240, box.top * 180, box.width * 240, box.height * 180] == pytest.approx(
        list(found.box.model_dump().values())
    )


@pytest.mark.parametrize("task", ["classify", "detect"])
@pytest.mark.parametrize("form", ["", "_with_no_store"])
def test_an_address_gives_what_its_picture_gives(azure, pets, listed, task, form):
    by_address = getattr(azure, f"{task}_image_url{form}")
    direct = getattr(azure, f"{task}_image{form}")
    answer = by_address(pets.name, "live", listed.serve("/cat.jpg", CAT))
    assert answer.predictions == direct(pets.name, "live", CAT).predictions


def test_only_listed_hosts_are_fetched_from(server, azure, pets, listed, unlisted, studio):
    studio.seen.clear()
    for host in (unlisted, studio):
        with pytest.raises(CustomVisionErrorException, match="SALTAG_FETCH_HOSTS") as refusal:
            azure.classify_image_url(pets.name, "live", host.serve("/data/upload/cat.jpg", CAT))
        assert refusal.value.error.code == "BadRequestImageUrl"
        assert host.seen == []
    assert post(server, path(pets.name, "url"), json={"Url": listed.serve("/a", CAT)}).is_success


def test_nostore_keeps_nothing_for_review(server, azure, collection):
    teach(collection, "cat", each=1)
    admin = f"/v1/admin/collections/{collection.name}"
    server.http.patch(admin, json={"review_limit": 9})
    azure.classify_image_with_no_store(collection.name, "live", photo("brick"))
    azure.detect_image_with_no_store(collection.name, "live", photo("brick"))
    assert server.http.get(admin).json()["waiting"] == 0
    azure.classify_image(collection.name, "live", photo("brick"))
    assert server.http.get(admin).json()["waiting"] == 1


def test_curl_with_any_letter_case(server, pets):
    if not shutil.which("curl"):
        skip_or_fail("needs curl")
    command = [
        *("curl", "--silent", "--fail", "--noproxy", "*", "--data-binary", "@-"),
        *("-H", f"Prediction-Key: {server.key}", "-H", "Content-Type: application/octet-stream"),
        server.url + path(pets.name, "image/nostore").upper(),
    ]
    answer = json.loads(subprocess.run(command, input=CAT, capture_output=True, check=True).stdout)
    assert (answer["project"], answer["predictions"][0]["tagName"]) == (pets.name, "cat")


@pytest.mark.parametrize("role", ["query", "admin"])
@pytest.mark.parametrize("task", ["classify", "detect"])
def test_a_tied_key_reaches_only_its_project(server, pets, role, task):
    def status(tie, project, ending="image"):
        key = server.http.post("/v1/admin/keys", json={"role": role, "collection": tie}).json()
        return post(server, path(project, ending, task), key["key"], content=CAT).status_code

    assert status(None, pets.name) == 200
    assert status(pets.name, pets.name.upper()) == 200
    assert status("other", pets.name) == status("other", pets.name, "url") == 403
    assert status("other", "missing") == status("other", "OTHER") == 403


def test_errors_have_azures_shape(server, pets):
    here = path(pets.name)
    answers = [
        (401, "Unauthorized", server.http.post(here, content=CAT)),
        (401, "Unauthorized", post(server, path(pets.name, "url"), "wrong", content=b"{")),
        (404, "NotFoundProject", post(server, path(uuid.uuid4()), content=CAT)),
        (404, "NotFoundProject", post(server, path("%00"), content=CAT)),
        (404, "NotFound", post(server, "/customvision")),
        (404, "NotFound", server.http.get("/customvision/v3.3/Training/projects")),
        (405, "BadRequestNotSupported", server.http.get(here)),
        (400, "BadRequestImageStream", post(server, here)),
        (400, "BadRequestImageFormat", post(server, here, content=b"%PDF-1.7")),
        (400, "BadRequestImageSizeBytes", post(server, here, content=bytes(4 * 1024**2 + 1))),
        (400, "BadRequest", post(server, path(pets.name, "url"), content=b"{")),
        (400, "BadRequest", post(server, path(pets.name, "url"), json={"url": 7})),
    ]
    for status, code, answer in answers:
        assert (answer.status_code, answer.json()["code"]) == (status, code)
        assert answer.json().keys() == {"code", "message"}
        assert answer.headers["Content-Type"] == "application/json"
