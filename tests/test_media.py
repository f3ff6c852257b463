import base64

import pytest

from saltag import media
from tests.support.files import PICTURE


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"", "empty"),
        (b"%PDF-1.7\n", "PDF"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n", "PostScript"),
        (b'<?xml version="1.0"?>\n<svg width="9"/>', "SVG"),
        (b"\n<!DOCTYPE html><html><svg/></html>", "HTML"),
        (b'{"image": "cat.jpg"}', "JSON"),
        (base64.b64encode(PICTURE), "base64"),
        (b"data:image/png;base64,AAAA", "base64"),
        (b"https://example.org/cat.jpg", "web address"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0isom", "video"),
        (b"II*\0\x10\0\0\0CR\x02\0", "RAW"),
        (b"\0\0\0\x18ftypcrx \0\0\0\x01", "RAW"),
        (b"PK\x03\x04\x14\0", "zip"),
        (b"BMW parts, sorted by the year they were made", "text"),
        (b"\x01\x02\x03", "unknown format"),
    ],
)
def test_other_files_are_named_for_what_they_are(data, kind):
    assert media.picture_type(data) is None
    assert kind in media.why_not_a_picture(data).partition("Saltag needs")[0]


def test_a_general_brand_is_avif_only_if_it_lists_that():
    assert media.picture_type(b"\0\0\0\x18ftypmif1\0\0\0\0mif1avif") == "image/avif"
    assert media.picture_type(b"\0\0\0\x18ftypmif1\0\0\0\0mif1heic") == "image/heic"
