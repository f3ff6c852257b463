"""The whole schema, for Alembic: the core's tables and those that the integrations add."""

from saltag.integrations.label_studio import tables

metadata = tables.bindings.metadata
