"""Iterating over a list that the server returns a page at a time."""

import functools
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import replace
from inspect import iscoroutinefunction
from typing import Any, Concatenate, Generic, Protocol, overload

from saltag.client.call import Awaiting, Blocking, Call, P, T, T_co


class Page(Protocol[T_co]):
    @property
    def items(self) -> Sequence[T_co]: ...
    @property
    def next(self) -> str | None: ...


class paged(Generic[P, T]):
    """Turns a method that describes the call for a first page into one that yields every item."""

    def __init__(self, describe: Callable[Concatenate[Any, P], Call[Page[T]]]) -> None:
        self._describe = describe

    @overload
    def __get__(self, owner: Awaiting, kind: type) -> Callable[P, AsyncIterator[T]]: ...
    @overload
    def __get__(self, owner: Blocking, kind: type) -> Callable[P, Iterator[T]]: ...
    def __get__(self, owner: Any, kind: type) -> Any:
        if owner is None:
            return self._describe
        describe = self._describe.__get__(owner)
        items = _items_async if iscoroutinefunction(owner._send) else _items
        return functools.wraps(describe)(lambda *args, **kw: items(owner, describe(*args, **kw)))


def _items(owner: Blocking, call: Call[Page[T]] | None) -> Iterator[T]:
    while call:
        yield from (page := owner._send(call)).items
        call = _following(call, page)


async def _items_async(owner: Awaiting, call: Call[Page[T]] | None) -> AsyncIterator[T]:
    while call:
        for item in (page := await owner._send(call)).items:
            yield item
        call = _following(call, page)


def _following(call: Call[Page[T]], page: Page[T]) -> Call[Page[T]] | None:
    return replace(call, parameters={**call.parameters, "cursor": page.next}) if page.next else None
