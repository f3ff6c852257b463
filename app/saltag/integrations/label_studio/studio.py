"""Calling Label Studio back, for a task's picture or a project's annotations."""

import base64
import re
from collections.abc import AsyncIterator
from itertools import count
from typing import TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from saltag.errors import FetchFailed, FetchRefused
from saltag.integrations.fetching import Fetcher, HostDeclined, parse_address, same_origin
from saltag.integrations.label_studio.messages import AccessToken, TaskPage
from saltag.settings import Settings

Message = TypeVar("Message", bound=BaseModel)

_PAGE_SIZE = 100
_CLOUD_ADDRESS = re.compile(r"(s3|gs|azure-blob)://")
# Whoever may ask for a prediction chooses the address, so the token opens only these routes.
_PICTURE_ROUTE = re.compile(
    r"/(data/upload/|data/local-files/|storage-data/uploaded/|tasks/\d+/(presign|resolve)/)"
)


class Studio:
    def __init__(self, settings: Settings) -> None:
        url, token = settings.label_studio_url, settings.label_studio_token
        self._url = httpx.URL(str(url).rstrip("/") + "/") if url else None
        self._token = token.get_secret_value() if token else None
        self._access_token: str | None = None
        self._fetcher = Fetcher(settings, also=self._url)

    def require_address(self) -> httpx.URL:
        if self._url is None:
            raise FetchRefused(
                "Saltag does not know where Label Studio is. "
                "Set SALTAG_LABEL_STUDIO_URL and SALTAG_LABEL_STUDIO_TOKEN."
            )
        return self._url

    async def picture(self, task_id: int, address: str) -> bytes:
        if _CLOUD_ADDRESS.match(address):
            uri = base64.urlsafe_b64encode(address.encode()).decode()
            return await self._get(self._at(f"tasks/{task_id}/presign/", fileuri=uri))
        url = parse_address(f"/data/{address}" if address.startswith("upload/") else address)
        route = self._picture_route(url)
        return await (self._get(self._at(route)) if route else self._fetcher.fetch(url))

    async def task_pages(self, project_id: int) -> AsyncIterator[TaskPage]:
        seen = 0
        for number in count(1):
            url = self._at(
                "api/tasks/",
                project=project_id,
                fields="all",
                resolve_uri="false",
                page=number,
                page_size=_PAGE_SIZE,
            )
            page = _parsed(TaskPage, await self._get(url))
            yield page
            seen += len(page.tasks)
            if seen >= page.total or not page.tasks:
                return

    def _picture_route(self, url: httpx.URL) -> str | None:
        """Label Studio writes its public address into tasks, which need not be the one we use."""
        is_ours = self._url is not None and same_origin(url, self._url)
        if self._fetcher.is_listed(url) and not is_ours:
            return None
        path, mark, query = url.raw_path.decode().partition("?")
        found = _PICTURE_ROUTE.search(path)
        if found is None or ".." in re.split(r"[/\\]", url.path):
            return None
        return path[found.start() + 1 :] + mark + query

    def _at(self, route: str, **query: str | int) -> httpx.URL:
        url = self.require_address().join(route)
        return url.copy_with(params=query) if query else url

    async def _get(self, url: httpx.URL) -> bytes:
        try:
            return await self._get_with_token(url)
        except HostDeclined as error:
            if error.host_status != httpx.codes.UNAUTHORIZED:
                raise
            raise FetchFailed(
                "Label Studio wants a valid token. Check SALTAG_LABEL_STUDIO_TOKEN, "
                "and that its kind is enabled in the organisation's settings."
            ) from error

    async def _get_with_token(self, url: httpx.URL) -> bytes:
        fetch = self._fetcher.fetch
        if self._token is None:
            return await fetch(url)
        # A personal access token is a JWT, good only for getting short-lived access tokens.
        if self._token.count(".") != 2:
            return await fetch(url, headers={"Authorization": f"Token {self._token}"})
        if self._access_token:
            try:
                return await fetch(url, headers={"Authorization": f"Bearer {self._access_token}"})
            except HostDeclined as error:
                if error.host_status != httpx.codes.UNAUTHORIZED:
                    raise
        answer = await fetch(self._at("api/token/refresh/"), json={"refresh": self._token})
        self._access_token = _parsed(AccessToken, answer).access
        return await fetch(url, headers={"Authorization": f"Bearer {self._access_token}"})


def _parsed(kind: type[Message], answer: bytes) -> Message:
    try:
        return kind.model_validate_json(answer)
    except ValidationError:
        # The error quotes the answer, which may hold a token.
        raise FetchFailed(
            "The answer is not Label Studio's. Check SALTAG_LABEL_STUDIO_URL."
        ) from None
