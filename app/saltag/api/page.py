"""Serves the web page: static files that talk to the public API like any other client."""

import hashlib
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from saltag.schemas.pipelines import PIPELINE_DESCRIPTIONS

_FOLDER = Path(__file__).parents[1] / "web"

# Not `mimetypes`: on Windows that reads the registry, which may call a script plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FILES = {
    path.relative_to(_FOLDER).as_posix(): path
    for path in _FOLDER.rglob("*")
    if path.suffix in _MEDIA_TYPES
}

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)

_router = APIRouter(include_in_schema=False)


def add_to(app: FastAPI) -> None:
    app.include_router(_router)
    if app.root_path:
        app.add_api_route("", add_final_slash, include_in_schema=False)


@_router.api_route("/", methods=["GET", "HEAD"])
def page(request: Request) -> Response:
    return page_file("index.html", request)


@_router.get("/web/pipelines.json")
async def pipelines() -> dict[str, str]:
    return PIPELINE_DESCRIPTIONS


@_router.api_route("/web/{name:path}", methods=["GET", "HEAD"])
def page_file(name: str, request: Request) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    content = _FILES[name].read_bytes()
    # From the content, since an upgrade may leave a file's time and size as they were.
    etag = f'"{hashlib.sha256(content).hexdigest()[:32]}"'
    headers = {"ETag": etag, "Cache-Control": "no-cache", "Content-Security-Policy": _POLICY}
    if etag in request.headers.get("If-None-Match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[_FILES[name].suffix])


def add_final_slash(request: Request) -> Response:
    """The page's addresses are relative, so under a path prefix it must be opened as a folder."""
    return RedirectResponse(f"{request.app.root_path}/")
