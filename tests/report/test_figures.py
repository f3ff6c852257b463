import pytest

from saltag.report.figures import percent


@pytest.mark.parametrize(
    ("share", "decimals", "text"),
    [(0.75, 1, "75.0%"), (0.996, 0, "99%"), (0.9999, 1, "99.9%"), (1, 0, "100%"), (None, 0, "-")],
)
def test_a_share_is_never_rounded_up_to_certainty(share, decimals, text):
    assert percent(share, decimals) == text
