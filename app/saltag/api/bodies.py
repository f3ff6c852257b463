"""Reading a request's body within limits on its size and its pauses."""

import asyncio
from collections.abc import AsyncIterator
from typing import TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.datastructures import MutableHeaders
from starlette.types import Message

from saltag.api.dependencies import service_of
from saltag.errors import Problem, RequestTimeout, UploadTooLarge

MAX_JSON_BYTES = 4 * 1024**2

Model = TypeVar("Model", bound=BaseModel)


async def limited_stream(request: Request, limit: int, refusal: Problem) -> AsyncIterator[bytes]:
    """Refuses from the declared length if it can, and else as soon as the limit is passed."""
    if int(request.headers.get("Content-Length", 0)) > limit:
        raise refusal
    patience = service_of(request).settings.upload_timeout
    chunks, received = request.stream(), 0
    while True:
        try:
            async with asyncio.timeout(patience):
                chunk = await anext(chunks, None)
        except TimeoutError:
            raise RequestTimeout(
                f"The upload paused for more than {patience:g} seconds (SALTAG_UPLOAD_TIMEOUT)."
            ) from None
        if chunk is None:
            return
        received += len(chunk)
        if received > limit:
            raise refusal
        yield chunk


async def with_json_body(request: Request, limit: int = MAX_JSON_BYTES) -> Request:
    """The same request with its body read, and taken as JSON even from a bare `curl -d`."""
    body = await _json_bytes(request, limit)
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    MutableHeaders(scope=request.scope)["Content-Type"] = "application/json"
    return Request(request.scope, receive)


async def read_json(request: Request, model: type[Model], limit: int) -> tuple[Model, int]:
    """The body and its size in bytes, for a route that needs another limit than the usual."""
    body = await _json_bytes(request, limit)
    try:
        return model.model_validate_json(body), len(body)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error


async def _json_bytes(request: Request, limit: int) -> bytes:
    refusal = UploadTooLarge(f"A JSON body may have at most {limit:,} bytes.")
    return b"".join([chunk async for chunk in limited_stream(request, limit, refusal)])
