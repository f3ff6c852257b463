from concurrent.futures import ThreadPoolExecutor

from saltag import Client
from tests.support.photos import photo, teach
from tests.support.server import wait_for

QUEUE = 4
CLASSIFY = "/v1/collections/pets/classify"
REFUSED = 'saltag_request_seconds_count{operation="classify",status="503"}'


def test_ten_times_the_capacity_is_refused_fairly(start_server):
    server = start_server(queue_per_worker=QUEUE)
    pets = server.client.collection("pets")
    teach(pets, "cat", each=1)
    flood, capacity = 10 * (QUEUE + 1), QUEUE + 1

    with (
        Client(server.url, key=server.client.create_key().key, patience=0) as quiet,
        ThreadPoolExecutor(flood + 2) as threads,
    ):
        with server.workers_frozen():
            started = server.jobs_started()
            busy = [threads.submit(server.http.post, CLASSIFY, content=photo("cat"))]
            wait_for(lambda: server.jobs_started() > started)
            busy += [
                threads.submit(server.http.post, CLASSIFY, content=photo("cat"))
                for _ in range(flood - 1)
            ]
            wait_for(lambda: server.metric(REFUSED) == flood - capacity)
            assert server.jobs_queued() == QUEUE
            assert server.http.get("/healthz").is_success
            assert server.http.get("/readyz").is_success

            # Another key takes a place from the busy one; the busy key's own SDK must retry.
            other = threads.submit(quiet.collection("pets").classify, photo("cat"))
            retrying = threads.submit(pets.classify, photo("cat"))
            wait_for(lambda: server.metric(REFUSED) >= flood - capacity + 2)
            wait_for(lambda: sum(request.done() for request in busy) == flood - capacity + 1)
        assert other.result().label == retrying.result().label == "cat"

    refusals = [request.result() for request in busy if not request.result().is_success]
    assert {(r.status_code, r.json()["code"], r.headers["Retry-After"]) for r in refusals} == {
        (503, "overloaded", "1")
    }


def test_slow_and_vanished_clients_hold_no_worker(start_server):
    server = start_server()
    pets = server.client.collection("pets")
    teach(pets, "cat", each=1)
    cat = photo("cat")

    slow = [server.start_upload(CLASSIFY, len(cat), body=cat[:100]) for _ in range(50)]
    assert pets.classify(cat).label == "cat"
    for connection in slow:
        connection.close()

    started = server.jobs_started()
    with server.workers_frozen():
        vanishing = [server.start_upload(CLASSIFY, len(cat), body=cat) for _ in range(6)]
        wait_for(lambda: server.jobs_queued() == 5)
        for connection in vanishing:
            connection.close()
        server.client.ready()
    assert pets.classify(cat).label == "cat"
    # The one that had already reached the worker, and this last one.
    assert server.jobs_started() == started + 2
    assert "unexpected error" not in server.output
