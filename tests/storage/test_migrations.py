from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from saltag.errors import SetupError
from saltag.integrations.schema import metadata
from saltag.settings import Settings
from saltag.storage.database import open_database
from saltag.storage.migrate import migrate


@pytest.fixture
def store(tmp_path, database_url):
    with closing(open_database(Settings(data_dir=tmp_path, database_url=database_url))) as opened:
        migrate(opened)
        yield opened


def test_migrations_give_the_declared_schema_and_can_run_again(store):
    migrate(store)
    with store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_newer_releases_database_is_refused(store):
    with store.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SetupError, match="newer Saltag"):
        migrate(store)


@pytest.mark.parametrize("url", ["mysql://user:secret@db/x", "secret"])
def test_another_kind_of_url_is_refused_without_showing_it(tmp_path, url):
    with pytest.raises(SetupError, match="postgresql://") as refusal:
        open_database(Settings(data_dir=tmp_path, database_url=url))
    assert "secret" not in str(refusal.value)
