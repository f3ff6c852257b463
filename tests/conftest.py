import os
from pathlib import Path

import platformdirs
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model_dir():
    """Kept between runs, so that each model is downloaded once."""
    return Path(
        os.environ.get("SALTAG_MODEL_DIR")
        or platformdirs.user_cache_path("saltag-tests") / "models"
    )
