"""The report as HTML. The file and the web page share the templates and the page's styles."""

import base64
from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from saltag.report import figures
from saltag.report.plots import plots
from saltag.schemas import Evaluation
from saltag.wording import counted

_TEMPLATES = Environment(
    loader=PackageLoader("saltag", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(figures=figures, plots=plots, counted=counted)


def render_file(report: Evaluation, thumbnails: Mapping[str, bytes]) -> str:
    """A whole document. `thumbnails` are JPEGs, by the names that the report gives."""
    encoded = {name: base64.b64encode(jpeg).decode() for name, jpeg in thumbnails.items()}
    template = _TEMPLATES.get_template("report/templates/file.html")
    return template.render(report=report, thumbnails=encoded, in_page=False)


def render_for_page(report: Evaluation) -> str:
    """The sections alone. The web page adds pictures and links to them."""
    template = _TEMPLATES.get_template("report/templates/sections.html")
    return template.render(report=report, in_page=True)
