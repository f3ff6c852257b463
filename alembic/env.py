"""Runs migrations on the server's connection or, from the command line, on the set database."""

from alembic import context
from sqlalchemy import Connection

from saltag.integrations.schema import metadata
from saltag.settings import Settings
from saltag.storage.database import open_database


def run_migrations(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=metadata, transactional_ddl=True)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    run_migrations(given)
else:
    with open_database(Settings()).write() as opened:
        run_migrations(opened)
