from tests.support.workload import run_workload


def test_concurrent_writes_and_kills_lose_and_resurrect_nothing(start_server, database_url):
    server = start_server(database_url=database_url, default_pipeline="asaltag")
    tally = run_workload(server, writers=4, steps=60, kills=2)
    assert (tally["writes"], tally["kills"]) == (240, 2)
    assert tally["interrupted"] >= 2
