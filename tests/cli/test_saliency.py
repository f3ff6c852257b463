from pathlib import Path
from typing import get_args, get_type_hints

import numpy as np
import pytest
import typer
from PIL import Image
from skimage.data import astronaut
from typer.testing import CliRunner

from saltag.cli.saliency import saliency
from saltag.errors import NotAPicture
from saltag.vision.saliency.registry import METHODS
from saltag.vision.stage_figures import PANELS
from tests.support.shapes import AWKWARD, disc, overlap


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SALTAG_MODEL_DIR", str(tmp_path / "models"))
    app = typer.Typer()
    app.command()(saliency)

    def run(pixels, *arguments):
        if pixels is not None:
            Image.fromarray(pixels).save("photo.png")
        return CliRunner().invoke(app, ["photo.png", *arguments], catch_exceptions=False)

    return run


def test_every_method_is_offered_and_can_be_drawn():
    assert set(get_args(get_type_hints(saliency)["method"])) == set(METHODS) == set(PANELS)


@pytest.mark.parametrize("method", ["mbplus", "lps"])
def test_it_saves_a_mask_of_the_pictures_size_without_a_model(run, method):
    picture, mask = disc()
    result = run(picture, "--method", method, "--output", "mask")
    assert result.stdout.split() == [f"photo-{method}-mask.png"]
    assert overlap(np.asarray(Image.open(result.stdout.strip())) > 0, mask) > 0.85
    assert not Path("models").exists()


def test_a_cutout_goes_where_it_is_told(run):
    run(disc()[0], "--method", "mbplus", "--output", "cutout", "--out", "new/cut.png")
    alpha = np.asarray(Image.open("new/cut.png"))[..., 3]
    assert (alpha[48, 64], alpha[5, 5]) == (255, 0)


@pytest.mark.parametrize(
    ("method", "drawn"),
    [
        ("tokens", ["01-picture", "02-map"]),
        ("mbplus", ["02-barrier", "03-backgroundness", "07-masked"]),
        ("lps", ["02-smoothed", "05-inner", "07-objectness", "09-inter", "10-map"]),
    ],
)
def test_stages_are_drawn_singly_and_on_a_sheet(run, method, drawn, model_dir, monkeypatch):
    monkeypatch.setenv("SALTAG_MODEL_DIR", str(model_dir))
    result = run(astronaut()[::4, ::4], "--method", method, "--stages", "figures")
    assert result.stdout.split()[-1] == str(Path("figures", f"photo-{method}-stages.png"))
    for name in [*drawn, "map", "stages"]:
        assert np.ptp(Image.open(f"figures/photo-{method}-{name}.png")) > 100


@pytest.mark.parametrize("method", ["mbplus", "lps"])
@pytest.mark.parametrize("kind", ["one pixel", "one column", "stripes"])
def test_stages_of_awkward_pictures_are_drawn(run, method, kind):
    assert run(AWKWARD[kind], "--method", method, "--stages", "figures").exit_code == 0
    assert Image.open(f"figures/photo-{method}-stages.png").width > 1000


@pytest.mark.parametrize("out", ["photo.png", "map.jpg"])
def test_it_writes_neither_over_the_picture_nor_under_a_false_name(run, out):
    picture, _ = disc()
    assert run(picture, "--method", "lps", "--out", out).exit_code == 2
    assert np.array_equal(Image.open("photo.png"), picture)
    assert not Path("map.jpg").exists()


def test_a_file_that_is_no_picture_is_refused_before_any_download(run):
    Path("photo.png").write_text("shopping list")
    with pytest.raises(NotAPicture):
        run(None)
    assert not Path("models").exists()
