"""The public image sets that some tests read. They are not part of the project."""

import os
from pathlib import Path

import pytest

DATA_DIR = Path(os.environ.get("SALTAG_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))


def skip_or_fail(reason):
    """Skip a test whose parts are missing, except in CI, where every test must run."""
    if os.environ.get("SALTAG_TEST_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def data_set(name):
    folder = DATA_DIR / name
    if not folder.is_dir():
        skip_or_fail(f"needs the {name} image set; point SALTAG_TEST_DATA at its parent folder")
    return folder
