from PIL import ExifTags, Image


def test_a_preview_is_an_upright_jpeg_of_bounded_size(sqlite_server, tmp_path):
    sideways = Image.new("L", (5000, 100))
    sideways.paste(255, (0, 0, 2500, 100))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    sideways.save(tmp_path / "scan.png", exif=exif)

    result = sqlite_server.run("preview", "scan.png", cwd=tmp_path)

    assert result.stdout.strip() == "scan-preview.jpg", result.stderr
    with Image.open(tmp_path / "scan-preview.jpg") as preview:
        assert (preview.format, preview.size) == ("JPEG", (82, 4096))
        assert [preview.getpixel((40, y)) for y in (9, 4000)] == [(255,) * 3, (0,) * 3]
