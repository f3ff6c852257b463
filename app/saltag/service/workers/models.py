"""Fetches a model the first time that a request needs it."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import structlog

from saltag.vision.networks.models import Model
from saltag.vision.networks.store import ModelStore

log = structlog.get_logger()


class Models:
    def __init__(self, directory: Path) -> None:
        self._store = ModelStore(directory)
        self._ready: set[str] = set()
        self._fetching: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def ensure(self, models: Iterable[Model]) -> None:
        for model in models:
            if model.name not in self._ready:
                async with self._fetching[model.name]:
                    await asyncio.to_thread(self._fetch, model)
                self._ready.add(model.name)

    def _fetch(self, model: Model) -> None:
        if not self._store.has(model):
            log.info("fetching a model", model=model.name)
            self._store.fetch(model)
            log.info("model ready", model=model.name)
