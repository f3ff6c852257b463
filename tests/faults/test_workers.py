from concurrent.futures import ThreadPoolExecutor

import pytest

from saltag.errors import WorkerFailed
from tests.support.photos import photo, teach
from tests.support.server import have_ended, wait_for


def test_a_killed_worker_costs_at_most_its_own_request(start_server):
    server = start_server()
    collection = server.new_collection()
    teach(collection, "cat", each=1)

    (idle,) = server.workers
    idle.kill()
    # Dying takes a moment, and a request that came meanwhile would be the worker's own.
    wait_for(lambda: server.metric("saltag_worker_replacements_total"))
    assert collection.classify(photo("cat")).label == "cat"

    with ThreadPoolExecutor() as threads, server.workers_frozen():
        started = server.jobs_started()
        doomed = threads.submit(collection.classify, photo("cat"))
        wait_for(lambda: server.jobs_started() > started)
        queued = threads.submit(collection.classify, photo("cat"))
        wait_for(server.jobs_queued)
        server.workers[0].kill()

    with pytest.raises(WorkerFailed, match="ended"):
        doomed.result()
    assert queued.result().label == "cat"
    assert len(server.workers) == 1
    assert server.metric("saltag_worker_replacements_total") == 2


def test_a_hung_worker_is_replaced(start_server):
    server = start_server(job_timeout=3)
    collection = server.new_collection()
    collection.create()
    hung = server.workers
    # Larger than the pipe's buffer, so that even handing it over blocks.
    large = photo("cat").ljust(4_000_000)
    with server.workers_frozen(), pytest.raises(WorkerFailed, match="SALTAG_JOB_TIMEOUT"):
        collection.add(large, "cat")
    assert have_ended(hung)
    assert collection.add(large, "cat").outcome == "added"


def test_sigterm_finishes_requests_in_flight_and_leaves_no_process(start_server):
    server = start_server()
    collection = server.new_collection()
    teach(collection, "cat", each=1)
    family = server.process.children(recursive=True)

    with ThreadPoolExecutor() as threads, server.workers_frozen():
        in_flight = [threads.submit(collection.classify, photo("cat")) for _ in range(3)]
        wait_for(lambda: server.jobs_queued() == 2)
        # As systemd does it: to the workers too.
        for process in (server.process, *server.workers):
            process.terminate()

    assert [answer.result().label for answer in in_flight] == ["cat"] * 3
    assert server.process.wait(60) == 0
    wait_for(lambda: have_ended(family))
    assert "Traceback" not in server.output
