"""Going through a list that the server hands out a page at a time."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from typing import Protocol, TypeVar

T_co = TypeVar("T_co", covariant=True)


class Page(Protocol[T_co]):
    @property
    def items(self) -> Sequence[T_co]: ...

    @property
    def next(self) -> str | None: ...


def all_items(fetch: Callable[..., Page[T_co]]) -> Iterator[T_co]:
    """`fetch` takes a `cursor`."""
    cursor = None
    while True:
        page = fetch(cursor=cursor)
        yield from page.items
        if (cursor := page.next) is None:
            return


async def all_items_async(fetch: Callable[..., Awaitable[Page[T_co]]]) -> AsyncIterator[T_co]:
    cursor = None
    while True:
        page = await fetch(cursor=cursor)
        for item in page.items:
            yield item
        if (cursor := page.next) is None:
            return
