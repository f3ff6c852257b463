"""The steps of the Dockerfile that can run without Docker."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import environment_with

DOCKERFILE = Path(__file__).parents[1] / "Dockerfile"


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
def test_a_pipeline_without_a_model_leaves_the_folder_that_is_copied(tmp_path):
    [step] = re.findall(r"^RUN (.* models fetch .*)", DOCKERFILE.read_text(), re.MULTILINE)
    step = step.replace("/opt/saltag/bin/saltag", '"$PYTHON" -m saltag').replace(
        "/models", "models"
    )
    environment = environment_with() | {"PIPELINES": "lps", "PYTHON": sys.executable}
    subprocess.run(["sh", "-c", step], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "models").is_dir()
