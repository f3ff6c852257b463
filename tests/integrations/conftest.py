import pytest

from tests.support.hosts import Host, StudioHost
from tests.support.label_studio import Project
from tests.support.server import Server


@pytest.fixture(scope="package")
def studio():
    with StudioHost() as host:
        yield host


@pytest.fixture(scope="package")
def listed():
    with Host() as host:
        yield host


@pytest.fixture
def unlisted():
    with Host() as host:
        yield host


@pytest.fixture(scope="package")
def settings(studio, listed):
    return {
        "fetch_hosts": listed.name,
        "label_studio_url": studio.url,
        "label_studio_token": studio.PERSONAL_TOKEN,
        "max_upload_bytes": 4 * 1024**2,
        "log_level": "debug",
    }


@pytest.fixture(scope="package")
def server(tmp_path_factory, model_dir, settings):
    data_dir = tmp_path_factory.mktemp("integrations") / "data"
    with Server(data_dir, model_dir, workers=2, **settings) as server:
        yield server


@pytest.fixture(scope="package")
def postgres_server(tmp_path_factory, model_dir, settings, postgres):
    data_dir, url = tmp_path_factory.mktemp("integrations") / "data", postgres.new_database()
    with Server(data_dir, model_dir, workers=2, database_url=url, **settings) as server:
        yield server


@pytest.fixture
def project(database, request, studio):
    """A test that uses this runs on both databases."""
    server = request.getfixturevalue("server" if database == "sqlite" else "postgres_server")
    return Project(server, studio)
