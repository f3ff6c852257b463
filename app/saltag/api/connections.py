"""Limits on a connection that uvicorn does not set: it would wait and buffer without end."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from saltag.settings import MEBIBYTE

_MAX_HEADER_BYTES = MEBIBYTE // 4
_MAX_PIPELINED_REQUESTS = 32


class BoundedProtocol(HttpToolsProtocol):
    """Drops a peer that takes over `timeout` seconds to send its headers or to read on.

    Pauses in a body are for `bodies.limited_stream`, which can answer with a problem document.
    """

    def __init__(self, *args: Any, timeout: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._timeout = timeout
        self._deadlines: dict[str, asyncio.TimerHandle] = {}
        self._header_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Any unsent byte pauses writing, so the deadline also covers the end of an answer.
        transport.set_write_buffer_limits(high=0)
        self._expect("request")

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        for deadline in self._deadlines.values():
            deadline.cancel()

    def data_received(self, data: bytes) -> None:
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > _MAX_HEADER_BYTES or len(self.pipeline) > _MAX_PIPELINED_REQUESTS:
            self.send_400_response("The headers are too long, or too many requests are pipelined.")
        elif self.cycle is None or self.cycle.response_complete:
            # Part of the headers, or of a body that was refused. Either stops uvicorn's idle timer.
            self._expect("request")

    def on_headers_complete(self) -> None:
        self._header_bytes = 0
        self._stop_expecting("request")
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._expect("reading")

    def resume_writing(self) -> None:
        super().resume_writing()
        self._stop_expecting("reading")

    def _expect(self, event: str) -> None:
        if event not in self._deadlines:
            self._deadlines[event] = self.loop.call_later(self._timeout, self.transport.abort)

    def _stop_expecting(self, event: str) -> None:
        if deadline := self._deadlines.pop(event, None):
            deadline.cancel()
