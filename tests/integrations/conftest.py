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
def server(tmp_path_factory, model_dir, studio, listed):
    with Server(
        tmp_path_factory.mktemp("integrations") / "data",
        model_dir,
        workers=2,
        fetch_hosts=listed.name,
        label_studio_url=studio.url,
        label_studio_token=studio.PERSONAL_TOKEN,
        max_upload_bytes=4 * 1024**2,
        log_level="debug",
    ) as server:
        yield server


@pytest.fixture
def project(server, studio):
    return Project(server, studio)
